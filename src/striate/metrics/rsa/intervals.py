"""A comparison of matrices on sets of test images, for the choice of layers and the intervals.

What a `HeldOut` refers to stays in memory while its layer waits to be chosen. So its functions
are given the few matrices that they need, and do their work only if they are called.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from striate.compute.devices import parallel_map
from striate.metrics.brain import Brain
from striate.metrics.comparisons import Comparator, draw_by_draw
from striate.metrics.layer_scores import HeldOut, Rescore
from striate.metrics.rsa.matrices import Matrix
from striate.metrics.test_sets import MOST_AT_ONCE, SETS, own_pairs

APART = np.array([[not set(a) & set(b) for b in SETS] for a in SETS])  # sets that share no image


class SplitMatrix(NamedTuple):
    whole: Matrix
    of_sets: list[Matrix]  # of the images of each test set


@dataclass(frozen=True)
class OnTestSets:
    """One layer against the subjects that have a matrix."""

    brain: Brain
    sets: list[np.ndarray]  # the images of each of the `SETS`, batch after batch
    comparator: Comparator
    layer: SplitMatrix
    subjects: list[SplitMatrix]
    scores: np.ndarray  # each subject's, on all images

    def held_out(self) -> list[HeldOut]:
        """For each of the `SETS`."""
        validation = self.validation_scores()
        if self.comparator.influence:
            return list(map(HeldOut, validation, self.linearized(self.comparator.influence)))
        return list(map(HeldOut, validation, self.resampled(), self.pseudo_values()))

    def whole(self) -> Rescore | None:
        """The bootstrap of all images at once, where they are few enough and may be drawn twice."""
        if self.comparator.influence or self.brain.images > MOST_AT_ONCE:
            return None
        pairs = [(self.layer.whole, subject.whole) for subject in self.subjects]
        return rescoring(self.comparator, pairs, np.arange(self.brain.images))

    def validation_scores(self) -> list[float]:
        """For each set, the mean score on the three sets that share no image with it."""

        def mean_score(index: int) -> float:
            subjects = [subject.of_sets[index] for subject in self.subjects]
            return scores_against(self.comparator, self.layer.of_sets[index], subjects).mean()

        means = list(parallel_map(mean_score, range(len(self.sets))))
        by_set = np.reshape(means, (-1, len(SETS))).mean(axis=0)
        return [float(by_set[apart].mean()) for apart in APART]

    def resampled(self) -> list[Rescore]:
        """For each set, its score computed anew for every draw: the mean over its batches."""
        batches = []
        for index, images in enumerate(self.sets):
            pairs = [(self.layer.of_sets[index], each.of_sets[index]) for each in self.subjects]
            batches.append(rescoring(self.comparator, pairs, images))

        def rescore(own: list[Rescore], counts: np.ndarray) -> np.ndarray:
            return np.mean([batch(counts) for batch in own], axis=0)

        return [partial(rescore, batches[index :: len(SETS)]) for index in range(len(SETS))]

    def pseudo_values(self) -> list[Callable[[], np.ndarray]]:
        """For each set: the score on all images, moved by how far the set's own pairs score above
        the average set's.

        Every pair belongs to one set, so the luck of the images that chose the layer is as much
        in that average as in the score, and cancels.
        """
        brain, score, scores = self.brain, self.comparator.score, self.scores
        layer = Matrix(self.layer.whole.square, self.layer.whole.size)  # without its ranking
        subjects = [subject.whole for subject in self.subjects]

        def on(images: np.ndarray, kept: np.ndarray) -> list[float]:
            part = layer.of(images, kept)
            return [score(part, subject.of(images, kept)) for subject in subjects]

        @cache
        def of_all_sets() -> np.ndarray:
            dealt = own_pairs(brain.cluster, brain.seed)
            own = np.array(list(parallel_map(lambda each: on(*each), dealt)))  # sets × subjects
            return scores + own - own.mean(axis=0)

        return [partial(lambda index: of_all_sets()[index], index) for index in range(len(SETS))]

    def linearized(self, derivative: Callable[[Matrix, Matrix], np.ndarray]) -> list[Rescore]:
        """For a score that depends on the number of images, and so on a test set alone would be on
        another scale. Each set gives the score of as many images as there are, had they all been
        like its own: its pseudo-value, to first order.
        """
        layer, scores = self.layer.whole, self.scores
        subjects = [subject.whole for subject in self.subjects]
        sets = [np.concatenate(self.sets[index :: len(SETS)]) for index in range(len(SETS))]
        gain = len(sets) * self.brain.images / sum(map(len, sets))

        @cache
        def influence() -> np.ndarray:
            return np.array([derivative(layer, each) for each in subjects]).T  # images × subjects

        def rescore(images: np.ndarray, counts: np.ndarray) -> np.ndarray:
            return scores + gain * counts[:, images] @ influence()[images]

        return [partial(rescore, images) for images in sets]


def scores_against(comparator: Comparator, layer: Matrix, subjects: list[Matrix]) -> np.ndarray:
    return np.array(list(parallel_map(partial(comparator.score, layer), subjects)), dtype=float)


def rescoring(
    comparator: Comparator, pairs: Sequence[tuple[Matrix, Matrix]], images: np.ndarray
) -> Rescore:
    """`pairs` has, for each subject, the layer's matrix and its own. Both are of these images."""
    resampled = comparator.resampled or partial(draw_by_draw, comparator.score)

    def rescore(counts: np.ndarray) -> np.ndarray:
        return np.array(list(parallel_map(lambda x: resampled(*x, counts[:, images]), pairs))).T

    return rescore
