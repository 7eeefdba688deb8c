"""Compares a layer's matrix of images × images with each subject's, under each metric."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from striate.compute.devices import parallel_map
from striate.metrics import LEAST_FOR_AN_RDM, Metric
from striate.metrics.brain import Brain
from striate.metrics.comparisons import Comparator, built_in
from striate.metrics.layer_scores import HeldOut, LayerScores, with_missing
from striate.metrics.own import OwnMetric
from striate.metrics.rsa.intervals import OnTestSets, SplitMatrix, validation_scores
from striate.metrics.rsa.matrices import Matrix
from striate.metrics.rsa.rdm import matrices
from striate.metrics.stored_matrices import Layer
from striate.metrics.test_sets import PARTS, test_sets


class Scorer:
    def __init__(self, brain: Brain, metrics: Mapping[str, Metric]) -> None:
        self.brain, self.metrics = brain, metrics
        self.comparators = {name: comparator_of(name, each) for name, each in metrics.items()}
        self.kinds = {metric.matrix for metric in metrics.values()}
        self.sets = test_sets(brain.images, brain.groups, brain.seed) if brain.intervals else []
        self.subjects = {
            kind: {name: self.split(x) for name, x in subject_matrices(brain, kind).items()}
            for kind in set(map(counterpart, self.kinds))
        }

    def __call__(self, layer: Layer) -> dict[str, LayerScores]:
        own = {k: self.split(x) for k, x in matrices(layer, self.kinds, self.brain.device).items()}
        return {
            name: self.layer_scores(self.comparators[name], metric.matrix, own[metric.matrix])
            if self.subjects[counterpart(metric.matrix)] and has_matrix(layer, metric.matrix)
            else LayerScores(np.full(len(self.brain.subjects), np.nan))
            for name, metric in self.metrics.items()
        }

    def layer_scores(self, comparator: Comparator, kind: str, layer: SplitMatrix) -> LayerScores:
        subjects = self.subjects[counterpart(kind)]
        wholes = [subject.whole for subject in subjects.values()]
        scores = np.array(list(parallel_map(partial(comparator.score, layer.whole), wholes)), float)
        everyone = with_missing(scores, [name in subjects for name in self.brain.subjects])
        rdm = layer.whole.square if kind == "rdm" and self.brain.intervals else None
        if not self.sets:
            return LayerScores(everyone, rdm=rdm)
        validation = validation_scores(comparator.score, layer, [*subjects.values()])
        tested = OnTestSets(self.brain, comparator, layer.whole, wholes, scores)
        held_out = HeldOut(validation, tested.share, np.bincount(tested.bundle), PARTS / 2)
        return LayerScores(everyone, held_out, rdm=rdm)

    def split(self, matrix: Matrix) -> SplitMatrix:
        return SplitMatrix(matrix, [matrix.of(images) for images in self.sets])


def comparator_of(name: str, metric: Metric) -> Comparator:
    if metric.is_users:
        return OwnMetric(name, metric).comparator()
    return built_in(metric)


def subject_matrices(brain: Brain, kind: str) -> dict[str, Matrix]:
    """Of the subjects that have one."""
    if brain.rdms:
        return {name: Matrix(rdm) for name, rdm in brain.rdms.items()}
    voxels = {name: y for name, y in brain.responses.items() if has_matrix(y, kind)}
    found = parallel_map(lambda y: matrices(y, [kind], brain.device)[kind], voxels.values())
    return dict(zip(voxels, found, strict=True))


def has_matrix(patterns: Layer, kind: str) -> bool:
    return kind == "gram" or patterns.shape[1] >= LEAST_FOR_AN_RDM


def counterpart(kind: str) -> str:
    """Centring is a control on the layer, so the subject's RDM stays as it is."""
    return kind.removeprefix("centered_")
