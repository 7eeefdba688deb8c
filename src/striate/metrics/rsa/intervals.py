"""A comparison of matrices on sets of test images, for the choice of layers and the intervals.

What a `HeldOut` refers to stays in memory while its layer waits to be chosen. So it is given only
the matrices of all images, and does its work only if it is called.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from striate.compute.devices import parallel_map
from striate.metrics.brain import Brain
from striate.metrics.comparisons import Comparator, Score
from striate.metrics.layer_scores import Share
from striate.metrics.rsa.matrices import Matrix
from striate.metrics.terms import Bundling, Terms
from striate.metrics.test_sets import PARTS, SETS

APART = np.array([[not set(a) & set(b) for b in SETS] for a in SETS])  # sets that share no image
FEW_BUNDLES = 5 * PARTS  # for a score that must be computed anew without every two of them
SHUFFLES = 20  # for a chance level, over all subjects together


class SplitMatrix(NamedTuple):
    whole: Matrix
    of_sets: list[Matrix]  # of the images of each of the `SETS`, batch after batch


def validation_scores(score: Score, layer: SplitMatrix, subjects: list[SplitMatrix]) -> np.ndarray:
    """Sets × subjects: the mean score on the three sets that share no image with a set."""

    def on_set(index: int) -> list[float]:
        return [score(layer.of_sets[index], subject.of_sets[index]) for subject in subjects]

    scores = list(parallel_map(on_set, range(len(layer.of_sets))))
    return APART @ np.reshape(scores, (-1, len(SETS), len(subjects))).mean(axis=0) / APART[0].sum()


@dataclass(frozen=True)
class OnTestSets:
    """One layer against the subjects that have a matrix."""

    brain: Brain
    comparator: Comparator
    layer: Matrix
    subjects: list[Matrix]
    scores: np.ndarray  # each subject's, on all images

    @property
    def bundle(self) -> np.ndarray:
        return bundles_for(self.comparator, self.brain.bundle)

    def share(self, subject: int, sets: Sequence[int]) -> Share:
        own, comparator = self.subjects[subject], self.comparator
        whole = terms_of(comparator, self.layer, own, self.bundle, self.scores[subject])
        between = None
        if self.brain.groups is not None and comparator.reads_only_pairs:
            both = self.layer.between(self.brain.cluster), own.between(self.brain.cluster)
            terms = terms_of(comparator, *both, self.bundle, comparator.score(*both))
            between = share_of_sets(terms, sets)
        chance = 0.0 if comparator.chance_is_zero else self.chance(subject)
        return Share(share_of_sets(whole, sets), between, chance * len(sets) / len(SETS))

    def chance(self, subject: int) -> float:
        """The mean score with the images shuffled, and any groups moved whole.

        Where the test is on the pairs from different groups, those pairs are shuffled.
        """
        brain, own = self.brain, self.subjects[subject]
        random = np.random.default_rng([brain.seed, 3, subject])
        shuffles = range(math.ceil(SHUFFLES / len(self.subjects)))
        if brain.groups is not None and self.comparator.reads_only_pairs:
            layer, own = self.layer.between(brain.cluster), own.between(brain.cluster)
            layers = (layer.with_pairs(random.permutation(layer.pairs)) for _ in shuffles)
        else:
            layers = (self.layer.reordered(shuffled(brain.cluster, random)) for _ in shuffles)
        return float(np.mean([self.comparator.score(each, own) for each in layers]))


def shuffled(cluster: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """An order of the images in which each group takes the place of one of its size."""
    sizes, order = np.bincount(cluster), np.empty_like(cluster)
    drawn = random.permutation(len(sizes))[cluster]
    order[np.lexsort((cluster, sizes[cluster]))] = np.lexsort((drawn, sizes[cluster]))
    return order


def share_of_sets(terms: Terms, sets: Sequence[int]) -> Terms:
    """These sets' tenths of the score, moved by what their own bundles and pairs add to it.

    What lies within one part belongs to four sets, a quarter to each. The luck of the other images,
    which chose the layer, is in the score and, with the opposite sign, in these terms, and cancels.
    """
    if len(sets) == len(SETS):
        return terms
    of_parts = np.zeros((PARTS, PARTS))
    for first, second in (SETS[index] for index in sets):
        of_parts[[first, second], [second, first]] = 1
        of_parts[[first, second], [first, second]] += 1 / (PARTS - 1)
    part = np.arange(len(terms.single)) % PARTS
    single, pairs = terms.single * of_parts[part, part], terms.pairs * of_parts[part][:, part]
    score = terms.score * len(sets) / len(SETS) + single.sum() + pairs.sum() / 2
    return Terms(score, single, pairs)


def bundles_for(comparator: Comparator, bundle: np.ndarray) -> np.ndarray:
    return bundle if comparator.influence else bundle % FEW_BUNDLES


def terms_of(
    comparator: Comparator, layer: Matrix, subject: Matrix, bundle: np.ndarray, score: float
) -> Terms:
    """`bundle` is from `bundles_for`, and `score` is that of the two matrices."""
    if comparator.influence:
        bundling = Bundling(bundle, bundle, bundle.max() + 1)
        return Terms.of(score, bundling.summed(comparator.influence(layer, subject)))
    return Terms(score, *by_leaving_out(comparator.score, layer, subject, bundle))


def by_leaving_out(
    score: Score, layer: Matrix, subject: Matrix, bundle: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The terms of any score, from its values without every two bundles.

    These are all of about as many images, so what their number does to a score cancels.
    """
    n = bundle.max() + 1
    rests = (np.flatnonzero((bundle != a) & (bundle != b)) for a, b in combinations(range(n), 2))
    without = np.array([score(layer.of(rest), subject.of(rest)) for rest in rests])
    lost = np.zeros((n, n))  # the terms of all pairs that have one of the two bundles
    lost[np.triu_indices(n, 1)] = (without.mean() - without) * math.comb(n - 2, 2) / math.comb(n, 2)
    lost += lost.T
    total = lost.sum(axis=1) / (n - 3)  # of one bundle's pairs
    return np.zeros(n), (total[:, None] + total - lost) * (1 - np.eye(n))
