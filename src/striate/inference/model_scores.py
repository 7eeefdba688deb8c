"""One model's scores in every layer, and the evidence that its intervals are made from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from striate.inference.bootstrap import DRAWS, bootstrap
from striate.inference.evidence import FIRST_COLUMNS, Evidence, ModelScores
from striate.inference.layer_choice import LayerChoice
from striate.metrics.blocks import LayerArray
from striate.metrics.layer_scores import LayerScores
from striate.metrics.scoring import Scoring
from striate.metrics.test_sets import shown


def score_model(
    scoring: Scoring,
    layers: Mapping[str, LayerArray],
    model: str = "model",
    stimuli: Sequence[str] | None = None,
    draws: int = DRAWS,
) -> ModelScores:
    """`layers` are images × units, by depth. The brain of `scoring` must ask for `intervals`."""
    choices = {metric: LayerChoice() for metric in scoring.metrics}

    def scored_layers() -> Iterator[tuple[str, dict[str, LayerScores]]]:
        for layer, results in scoring.each_layer(layers, f"Model '{model}'", stimuli):
            for metric, result in results.items():
                choices[metric].meet(layer, result)
            yield layer, results

    table = scoring.table(scored_layers()).assign(model=model)
    cluster = scoring.brain.cluster
    counts = bootstrap(cluster, scoring.brain.seed, draws)
    return ModelScores(
        table[[*FIRST_COLUMNS, *table.columns.difference(FIRST_COLUMNS)]],
        {name: evidence_of(choice, counts, len(set(cluster))) for name, choice in choices.items()},
    )


def evidence_of(choice: LayerChoice, counts: np.ndarray, clusters: int) -> Evidence:
    """`counts` (1 + draws × images) were drawn from so many `clusters`."""
    if choice.best is None:
        return Evidence([], clusters, is_missing=True)
    best, some = choice.best.scores, shown(counts.shape[1])
    rdm = None if best.rdm is None else best.rdm[some, some].astype(np.float32)
    evidence = Evidence([], clusters, voxels=best.voxels, rdm=rdm)
    if not choice.can_cross_fit:
        return evidence
    layers = [layer.name for layer in choice.chosen]
    crossfit, whole = choice.cross_fitted(counts), choice.on_all_images(counts)
    return replace(evidence, layers=layers, crossfit=crossfit, whole=whole)
