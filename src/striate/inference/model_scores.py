"""One model's scores in every layer, and the evidence that its intervals are made from."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from striate.compute.devices import parallel_map
from striate.inference.evidence import FIRST_COLUMNS, Evidence, ModelScores
from striate.inference.layer_choice import LayerChoice
from striate.inference.uncertainty import Sample, sample_of
from striate.metrics.layer_scores import LayerScores
from striate.metrics.scoring import Scoring
from striate.metrics.stored_matrices import Layer
from striate.metrics.terms import Terms
from striate.metrics.test_sets import shown


def score_model(
    scoring: Scoring,
    layers: Mapping[str, Layer],
    model: str = "model",
    stimuli: Sequence[str] | None = None,
) -> ModelScores:
    """`layers` are images × units, by depth. The brain of `scoring` must ask for `intervals`."""
    choices = {metric: LayerChoice() for metric in scoring.metrics}

    def scored_layers() -> Iterator[tuple[str, dict[str, LayerScores]]]:
        for layer, results in scoring.each_layer(layers, f"Model '{model}'", stimuli):
            for metric, result in results.items():
                choices[metric].meet(layer, result)
            yield layer, results

    table = scoring.table(scored_layers()).assign(model=model)
    return ModelScores(
        table[[*FIRST_COLUMNS, *table.columns.difference(FIRST_COLUMNS)]],
        {name: evidence_of(choice) for name, choice in choices.items()},
    )


def evidence_of(choice: LayerChoice) -> Evidence:
    if choice.best is None:
        return Evidence([], 0, is_missing=True)
    best, rdm = choice.best.scores, None
    if best.rdm is not None:
        some = shown(len(best.rdm))
        rdm = best.rdm[some, some].astype(np.float32)
    evidence = Evidence(
        [], 0, best_layer=str(choice.best.name), matched=best.matched, voxels=best.voxels, rdm=rdm
    )
    if best.held_out is None or not choice.can_cross_fit:
        return evidence
    sizes, of_choice = best.held_out.sizes, choice.deviations(best.held_out.parts)
    shares = list(parallel_map(choice.cross_fitted, range(len(best.known))))

    def sample(subjects: list[Terms]) -> Sample:
        return sample_of(subjects, sizes)._replace(choice=of_choice)

    between = [share.between_groups for share in shares if share.between_groups]
    return replace(
        evidence,
        layers=[layer for layer, _ in Counter(choice.chosen.ravel()).most_common()],
        chosen=choice.chosen,
        clusters=float(sizes.sum() ** 2 / np.square(sizes).sum()),  # unequal ones count for less
        crossfit=sample([share.terms for share in shares]),
        between_groups=sample(between) if between else None,
        chance=float(np.mean([share.chance for share in shares])),
    )
