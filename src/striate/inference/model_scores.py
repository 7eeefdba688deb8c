"""One model's scores in every layer, and the evidence that its intervals are made from."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from striate.inference.bootstrap import DRAWS, bootstrap
from striate.inference.evidence import Choice, Evidence
from striate.metrics.blocks import Layer
from striate.metrics.result import Result
from striate.metrics.scoring import Scoring

FIRST_COLUMNS = ["model", "layer", "metric", "subject", "score"]


class ModelScores(NamedTuple):
    table: pd.DataFrame  # a row for each layer, subject and metric
    evidence: dict[str, Evidence]  # for each metric


def score_model(
    scoring: Scoring,
    layers: Mapping[str, Layer],
    model: str = "model",
    stimuli: Sequence[str] | None = None,
    draws: int = DRAWS,
) -> ModelScores:
    """`layers` are images × units, by depth. The brain of `scoring` must ask for `intervals`."""
    choices = {metric: Choice() for metric in scoring.metrics}

    def scored_layers() -> Iterator[tuple[str, dict[str, Result]]]:
        for layer, results in scoring.each_layer(layers, f"Model '{model}'", stimuli):
            for metric, result in results.items():
                choices[metric].meet(layer, result)
            yield layer, results

    table = scoring.table(scored_layers()).assign(model=model)
    cluster = scoring.brain.cluster
    counts = bootstrap(cluster, scoring.brain.seed, draws)
    return ModelScores(
        table[[*FIRST_COLUMNS, *table.columns.difference(FIRST_COLUMNS)]],
        {name: choice.evidence(counts, len(set(cluster))) for name, choice in choices.items()},
    )
