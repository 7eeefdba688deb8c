"""Representational similarity: a layer's matrix of images × images against each subject's."""

from collections.abc import Mapping
from functools import cache, partial

import numpy as np

from striate.compute.devices import parallel_map
from striate.metrics import LEAST_FOR_AN_RDM, Metric
from striate.metrics.blocks import Layer
from striate.metrics.brain import Brain
from striate.metrics.comparisons import Comparator, built_in, draw_by_draw
from striate.metrics.own import OwnMetric
from striate.metrics.result import HeldOut, Rescore, Result, with_missing
from striate.metrics.rsa.matrices import Matrix
from striate.metrics.rsa.rdm import matrices
from striate.metrics.test_sets import MOST_AT_ONCE, SETS, own_pairs, test_sets

APART = np.array([[not set(a) & set(b) for b in SETS] for a in SETS])  # sets that share no image


class Scorer:
    def __init__(self, brain: Brain, metrics: Mapping[str, Metric]) -> None:
        self.brain, self.metrics = brain, metrics
        self.comparators = {name: comparator_of(name, each) for name, each in metrics.items()}
        self.kinds = {metric.matrix for metric in self.metrics.values()}
        self.subjects = {
            kind: subject_matrices(brain, kind) for kind in set(map(counterpart, self.kinds))
        }
        self.sets = test_sets(brain.images, brain.groups, brain.seed) if brain.intervals else []
        self.parts = {
            kind: [[subject.of(images) for subject in subjects.values()] for images in self.sets]
            for kind, subjects in self.subjects.items()
        }

    def __call__(self, layer: Layer) -> dict[str, Result]:
        own = matrices(layer, self.kinds, self.brain.device)
        parts = {kind: [matrix.of(images) for images in self.sets] for kind, matrix in own.items()}
        return {
            name: self.result(
                self.comparators[name], metric.matrix, own[metric.matrix], parts[metric.matrix]
            )
            if self.subjects[counterpart(metric.matrix)] and has_matrix(layer, metric.matrix)
            else Result(np.full(len(self.brain.subjects), np.nan))
            for name, metric in self.metrics.items()
        }

    def result(self, way: Comparator, kind: str, layer: Matrix, parts: list[Matrix]) -> Result:
        named = self.subjects[counterpart(kind)]
        subjects = list(named.values())
        scores = scores_against(way, layer, subjects)
        everyone = with_missing(scores, [name in named for name in self.brain.subjects])
        rdm = layer.square if kind == "rdm" and self.brain.intervals else None
        if not self.sets:
            return Result(everyone, rdm=rdm)
        tests = list(zip(parts, self.parts[counterpart(kind)], strict=True))
        means = list(parallel_map(lambda x: scores_against(way, *x).mean(), tests))
        by_set = np.reshape(means, (-1, len(SETS))).mean(axis=0)
        merits = [float(by_set[apart].mean()) for apart in APART]
        if way.influence:
            rescores = self.linearized(way, layer, subjects, scores)
            return Result(everyone, list(map(HeldOut, merits, rescores)), rdm=rdm)

        batches = [rescoring(way, *test, x) for test, x in zip(tests, self.sets, strict=True)]
        # A new Matrix, so that a layer that waits to be chosen does not hold on to its ranking.
        pseudo_values = cache(
            partial(self.pseudo_values, way, Matrix(layer.square, layer.size), subjects, scores)
        )

        def held_out(index: int) -> HeldOut:
            own = batches[index :: len(SETS)]
            return HeldOut(
                merits[index],
                lambda counts: np.mean([rescore(counts) for rescore in own], axis=0),
                lambda: pseudo_values()[index],
            )

        is_small = self.brain.images <= MOST_AT_ONCE
        whole = rescoring(way, layer, subjects, np.arange(self.brain.images)) if is_small else None
        return Result(everyone, list(map(held_out, range(len(SETS)))), whole, rdm=rdm)

    def pseudo_values(
        self, way: Comparator, layer: Matrix, subjects: list[Matrix], scores: np.ndarray
    ) -> np.ndarray:
        """Sets × subjects: the score on all images, moved by how far each set's own pairs score
        above the average set's.

        Every pair belongs to one set, so the luck of the images that chose the layer is as much
        in that average as in the score, and cancels.
        """

        def on(images: np.ndarray, kept: np.ndarray) -> list[float]:
            part = layer.of(images, kept)
            return [way.score(part, subject.of(images, kept)) for subject in subjects]

        dealt = own_pairs(self.brain.cluster, self.brain.seed)
        own = np.array(list(parallel_map(lambda each: on(*each), dealt)))
        return scores + own - own.mean(axis=0)

    def linearized(
        self, way: Comparator, layer: Matrix, subjects: list[Matrix], scores: np.ndarray
    ) -> list[Rescore]:
        """On a test set alone, such a score would be on another scale. So each set gives the
        score of as many images as there are, had they all been like its own: its pseudo-value.
        """
        derivative = way.influence
        assert derivative
        influence = cache(lambda: np.array([derivative(layer, each) for each in subjects]).T)
        sets = [np.concatenate(self.sets[index :: len(SETS)]) for index in range(len(SETS))]
        gain = len(sets) * self.brain.images / sum(map(len, sets))

        def rescore(images: np.ndarray, counts: np.ndarray) -> np.ndarray:
            return scores + gain * counts[:, images] @ influence()[images]

        return [partial(rescore, images) for images in sets]


def scores_against(way: Comparator, layer: Matrix, subjects: list[Matrix]) -> np.ndarray:
    return np.array(list(parallel_map(partial(way.score, layer), subjects)), dtype=float)


def has_matrix(patterns: Layer, kind: str) -> bool:
    return kind == "gram" or patterns.shape[1] >= LEAST_FOR_AN_RDM


def counterpart(kind: str) -> str:
    """Centring is a control on the layer, so the subject's RDM stays as it is."""
    return kind.removeprefix("centered_")


def comparator_of(name: str, metric: Metric) -> Comparator:
    if metric.is_users:
        return OwnMetric(name, metric).comparator()
    return built_in(str(metric.comparison))


def subject_matrices(brain: Brain, kind: str) -> dict[str, Matrix]:
    """Of the subjects that have one."""
    if brain.rdms:
        return {name: Matrix(rdm) for name, rdm in brain.rdms.items()}
    voxels = {name: y for name, y in brain.responses.items() if has_matrix(y, kind)}
    found = parallel_map(lambda y: matrices(y, [kind], brain.device)[kind], voxels.values())
    return dict(zip(voxels, found, strict=True))


def rescoring(
    way: Comparator, layer: Matrix | list[Matrix], subjects: list[Matrix], images: np.ndarray
) -> Rescore:
    """The matrices are of these images. The layer may have one for each subject."""
    layers = layer if isinstance(layer, list) else [layer] * len(subjects)
    resampled = way.resampled or partial(draw_by_draw, way.score)

    def rescore(counts: np.ndarray) -> np.ndarray:
        pairs = zip(layers, subjects, strict=True)
        return np.array(list(parallel_map(lambda x: resampled(*x, counts[:, images]), pairs))).T

    return rescore
