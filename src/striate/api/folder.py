"""Reading what the workflow stored for one ROI."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from striate.config.study import Study
from striate.datasets.rdms.stored import load_rdms
from striate.datasets.recordings import Recordings
from striate.inference import evidence, stored_gains
from striate.inference.beyond import no_gains
from striate.inference.evidence import Evidence, ModelScores
from striate.inference.stored_gains import ModelGains
from striate.inference.summary import no_pairs
from striate.io import tsv
from striate.io.files import read_record
from striate.report.findings import TABLES, Findings


@dataclass(frozen=True)
class RoiFolder:
    path: Path  # such as results/nsd/V1
    study: Study

    def table(self, name: str) -> pd.DataFrame:
        path = self.path / f"{name}.tsv"
        if name == "pairs" and not path.exists() and "among_best" not in self.table("summary"):
            return no_pairs()  # of a release that compared no pairs
        if name == "beyond" and "controls" not in self.study.config:
            return no_gains()  # of a release that had no controls
        return tsv.read(path)

    def findings(self) -> Findings:
        return Findings(*map(self.table, TABLES))

    def recordings(self) -> Recordings:
        if not self.study.dataset.has_voxels:
            return Recordings.load({}, self.path / "rdms.h5")
        return Recordings.load({x: self.path / f"responses/{x}.h5" for x in self.study.subjects})

    def extractions(self) -> dict[str, dict[str, Any]]:
        """How each model's activations were made, as it was noted beside its matching scores."""
        if "matching" not in self.study.metric_batches:
            return {model: {} for model in self.study.models}
        return {x: read_record(self.path / f"scores/{x}/matching.json") for x in self.study.models}

    def mean_rdm(self) -> np.ndarray | None:
        if "rsa" not in self.study.metrics:
            return None
        return load_rdms(self.path / "mean_rdm.h5")[1]["mean"]

    @cached_property
    def evidence(self) -> dict[str, dict[str, Evidence]]:
        """By model, then by metric."""
        return {x: self.evidence_of(x, self.study.metric_batches) for x in self.study.models}

    def evidence_of(self, model: str, batches: Iterable[str]) -> dict[str, Evidence]:
        paths = (self.path / "scores" / model / f"{batch}.h5" for batch in batches)
        loaded = (evidence.load(path, self.study.subjects) for path in paths)
        return {metric: found for each in loaded for metric, found in each.items()}

    def model_scores(self) -> dict[str, ModelScores]:
        return {
            model: ModelScores(pd.concat(map(tsv.read, self.score_tables(model))), found)
            for model, found in self.evidence.items()
        }

    def gains(self) -> dict[str, ModelGains]:
        models = filter(self.study.controls_of, self.study.models)
        return {model: stored_gains.load(self.path / f"gains/{model}.h5") for model in models}

    def score_tables(self, model: str) -> list[Path]:
        return [self.path / "scores" / model / f"{x}.tsv" for x in self.study.metric_batches]

    def matrices(self, model: str, method: str) -> Path:
        """They serve all ROIs, and so lie beside them."""
        return self.path.parent / "matrices" / model / f"{method}.h5"
