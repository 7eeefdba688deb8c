"""Scoring layers against subjects, under any metrics."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import pandas as pd
import torch

from striate.compute.devices import WhileItFits, full_precision
from striate.datasets.recordings import LEAST_IMAGES
from striate.errors import InputError, first_few
from striate.metrics import NO_RDM, Metric, MetricEntry, chosen_metrics
from striate.metrics.blocks import about_layer
from striate.metrics.brain import Brain
from striate.metrics.layer_scores import LayerScores
from striate.metrics.stored_matrices import Layer
from striate.progress import progress


class Scoring:
    """The subjects, prepared once for any number of models."""

    def __init__(self, brain: Brain, metrics: Iterable[MetricEntry] | Mapping[str, Metric]) -> None:
        self.brain, self.metrics = brain, chosen_metrics(metrics)
        if brain.images < LEAST_IMAGES:
            raise InputError(f"Scoring needs {LEAST_IMAGES} images or more, not {brain.images}.")
        self.scorers: list[Any] = []
        self.prepared_on: torch.device | None = None
        self.while_it_fits = WhileItFits(brain.device)
        with full_precision():
            self.while_it_fits.run(self.prepare)

    def prepare(self, device: torch.device) -> None:
        """A scorer for each method, which may keep the subjects on the device."""
        by_method: dict[str, dict[str, Metric]] = {}
        for name, metric in self.metrics.items():
            by_method.setdefault(metric.method, {})[name] = metric
        brain = replace(self.brain, device=device)
        self.scorers = [
            import_module(f"striate.metrics.{method}.scorer").Scorer(brain, own)
            for method, own in by_method.items()
        ]
        self.prepared_on = device

    def score(self, layer: Layer, device: torch.device) -> dict[str, LayerScores]:
        if device != self.prepared_on:
            self.prepare(device)
        return {name: result for scorer in self.scorers for name, result in scorer(layer).items()}

    def each_layer(
        self,
        layers: Mapping[str, Layer],
        model: str = "The model",
        stimuli: Sequence[str] | None = None,
    ) -> Iterator[tuple[str, dict[str, LayerScores]]]:
        """Each layer's name, and its scores under each metric. Errors name the `model`."""
        with progress("Scoring", sum(x.shape[1] for x in layers.values()), "units") as bar:
            for name, layer in layers.items():
                with full_precision(), about_layer(model, name, stimuli):
                    results = self.while_it_fits.run(partial(self.score, layer))
                yield name, {metric: results[metric] for metric in self.metrics}
                bar.update(layer.shape[1])

    def table(self, layers: Iterable[tuple[str, Mapping[str, LayerScores]]]) -> pd.DataFrame:
        """From `each_layer`: a row for each layer, subject and metric."""
        table = pd.DataFrame(
            {"layer": layer, "subject": subject, "metric": metric}
            | {"score": float(result.scores[index])}
            | {name: float(values[index]) for name, values in result.details.items()}
            for layer, results in layers
            for index, subject in enumerate(self.brain.subjects)
            for metric, result in results.items()
        )
        missing = table[table["score"].isna()].drop_duplicates(["layer", "subject"])
        if pairs := [f"{row.layer} with {row.subject}" for row in missing.itertuples()]:
            warnings.warn(f"RSA is missing for {first_few(pairs)}. {NO_RDM}", stacklevel=2)
        return table
