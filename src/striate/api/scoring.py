"""Scoring the models of `compare` one after another, by the same steps as the workflow."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from striate.api.data import PairedData
from striate.api.gains import gains_of
from striate.compute.devices import choose_device
from striate.config.study import Study
from striate.errors import about
from striate.extraction import store
from striate.inference.evidence import ModelScores
from striate.inference.gains import Gains
from striate.inference.model_scores import score_model
from striate.inference.stored_gains import ModelGains
from striate.metrics import MATRIX_MAKERS, stored_matrices
from striate.metrics.blocks import LayerArray
from striate.metrics.brain import Brain
from striate.metrics.scoring import Scoring


class StudyScoring:
    """`folder` is a temporary one, for the activations and their matrices."""

    def __init__(self, study: Study, data: PairedData, folder: Path) -> None:
        self.study, self.data, self.folder = study, data, folder
        self.stimuli, groups = data.recordings.stimuli, data.groups.labels
        settings = study.scoring_settings()
        self.brain = Brain.of(data.recordings, "cpu", groups=groups, intervals=True, **settings)
        self.scorings: dict[tuple[str, torch.device], Scoring] = {}
        # What is wrong with the device or the metrics shows before any model runs.
        choose_device(study.config["device"])
        for model in study.zoo:
            for batch in study.batches_of(model):
                self.scoring(model, batch)

    def all_models(
        self, score: Callable[[str], ModelScores]
    ) -> tuple[dict[str, ModelScores], dict[str, ModelGains]]:
        """The controls go first, so that only their matrices need stay on the disk."""
        study, gains = self.study, {}
        scored = {control: score(control) for control in study.controls}
        prepared = Gains(self.brain, study.gain_metrics if study.controls else {})
        for model in study.models:
            if model not in study.controls:
                scored[model] = score(model)
            if study.controls_of(model):
                evidence = {name: own.evidence for name, own in scored.items()}
                gains[model] = gains_of(model, study, prepared, evidence, self.matrices)
            if model not in study.controls:
                for method in MATRIX_MAKERS:
                    self.matrices(model, method).unlink(missing_ok=True)
        return {model: scored[model] for model in study.models}, gains

    def scoring(self, model: str, batch: str) -> Scoring:
        """Models that are scored on the same device share one."""
        device = choose_device(self.study.scoring_device(model, batch))
        if (batch, device) not in self.scorings:
            brain = replace(self.brain, device=device)
            self.scorings[batch, device] = Scoring(brain, self.study.metric_batches[batch])
        return self.scorings[batch, device]

    def network(self, model: str, network: Any, record: dict[str, Any]) -> ModelScores:
        """Adds to the `record` how the network was run."""
        images, file = self.data.images, self.folder / f"{model}.h5"
        paths = {x: Path(images[x]["path"]) if images else None for x in self.stimuli}
        with about(f"Model '{model}'"):
            network.extract(paths, file, record, **self.study.extraction_settings(model))
        with store.read(file) as activations:
            record.update(activations.record)
            scores = self.layers(model, activations.layers)
        file.unlink()
        return scores

    def layers(self, model: str, layers: Mapping[str, LayerArray]) -> ModelScores:
        study, scores = self.study, []
        methods = {batch: study.method_of(batch) for batch in study.batches_of(model)}
        with ExitStack() as files:
            stored = {
                method: files.enter_context(
                    stored_matrices.read(self.stored(model, method, layers))
                )
                for method in MATRIX_MAKERS
                if method in methods.values()
            }
            for batch, method in methods.items():
                own = stored[method].layers if method in stored else layers
                scores.append(score_model(self.scoring(model, batch), own, model, self.stimuli))
        evidence = {metric: each for own in scores for metric, each in own.evidence.items()}
        return ModelScores(pd.concat(own.table for own in scores), evidence)

    def stored(self, model: str, method: str, layers: Mapping[str, LayerArray]) -> Path:
        path, settings = self.matrices(model, method), self.study.matrix_settings(model, method)
        # Nothing is scored later, so those of other metrics would be wasted.
        kinds = {metric.matrix for metric in self.study.metrics.values() if metric.matrix}
        settings |= {"groups": self.brain.groups, "kinds": kinds}
        path.parent.mkdir(parents=True, exist_ok=True)
        stored_matrices.write(path, method, model, self.stimuli, layers, {}, **settings)
        return path

    def matrices(self, model: str, method: str) -> Path:
        return self.folder / "matrices" / model / f"{method}.h5"
