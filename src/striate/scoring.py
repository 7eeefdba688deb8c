"""Layers against subjects: the table of scores."""

import warnings
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import pandas as pd

from striate.devices import full_precision
from striate.errors import InputError, first_few, suggest
from striate.evidence import Choice, Evidence
from striate.metrics import METRICS, NO_RDM
from striate.metrics.blocks import Layer, NotFinite
from striate.metrics.brain import Brain
from striate.metrics.folds import LEAST_IMAGES
from striate.metrics.result import Result
from striate.progress import progress
from striate.resampling import DRAWS, bootstrap


class Scoring:
    """The subjects, prepared once for any number of models."""

    def __init__(self, brain: Brain, metrics: Sequence[str], draws: int = DRAWS) -> None:
        families: dict[str, list[str]] = {}
        self.brain, self.metrics, self.draws = brain, list(dict.fromkeys(metrics)), draws
        for metric in self.metrics:
            if metric not in METRICS:
                raise InputError(f"There is no metric '{metric}'. {suggest(metric, METRICS)}")
            families.setdefault(METRICS[metric].family, []).append(metric)
        if brain.images < LEAST_IMAGES:
            raise InputError(f"Scoring needs {LEAST_IMAGES} images or more, not {brain.images}.")
        with full_precision():
            self.scorers = [
                import_module(f"striate.metrics.{family}").Scorer(brain, own)
                for family, own in families.items()
            ]

    def __call__(
        self,
        layers: Mapping[str, Layer],
        model: str = "The model",
        stimuli: Sequence[str] | None = None,
    ) -> tuple[pd.DataFrame, dict[str, Evidence]]:
        """The table of scores and, if the brain asks for `intervals`, each metric's evidence."""
        rows, choices = [], {metric: Choice() for metric in self.metrics}
        units = sum(layer.shape[1] for layer in layers.values())
        with full_precision(), progress("Scoring", units, "units") as bar:
            for name, layer in layers.items():
                try:
                    results = {
                        k: each for score in self.scorers for k, each in score(layer).items()
                    }
                except NotFinite as error:
                    image = f"row {error.row}" if stimuli is None else stimuli[error.row]
                    raise InputError(
                        f"{model} gives NaN or infinity in layer '{name}', first for {image}. "
                        "Check its weights and input range, or leave the layer out."
                    ) from None
                rows += self.rows(name, results)
                for metric, choice in choices.items():
                    choice.meet(name, results[metric])
                bar.update(layer.shape[1])
        table = pd.DataFrame(rows)
        warn_of_missing(table)
        if not self.brain.intervals:
            return table, {}
        cluster = self.brain.cluster
        sample = bootstrap(cluster, self.brain.seed, self.draws), len(set(cluster))
        return table, {name: each.evidence(*sample) for name, each in choices.items()}

    def rows(self, layer: str, results: Mapping[str, Result]) -> list[dict[str, Any]]:
        return [
            {"layer": layer, "subject": subject, "metric": metric}
            | {"score": float(results[metric].scores[index])}
            | {name: float(values[index]) for name, values in results[metric].details.items()}
            for index, subject in enumerate(self.brain.subjects)
            for metric in self.metrics
        ]


def warn_of_missing(table: pd.DataFrame) -> None:
    missing = table[table["score"].isna()].drop_duplicates(["layer", "subject"])
    if pairs := [f"{row.layer} with {row.subject}" for row in missing.itertuples()]:
        warnings.warn(f"RSA is missing for {first_few(pairs)}. {NO_RDM}", stacklevel=2)
