"""The terms of a score that is a mean over folds."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from striate.metrics.brain import Brain
from striate.metrics.layer_scores import HeldOut, Share
from striate.metrics.terms import Terms
from striate.metrics.test_sets import LEAST_FOR_INFLUENCES


class TestFold(NamedTuple):
    """One subject in one fold."""

    score: float
    influence: np.ndarray  # the score's derivative by the weight of each of the fold's images
    # What each training image adds to each test image's part of the score, if that is known:
    # the fold's bundles, in rising order × all bundles.
    training: np.ndarray | None = None
    images: float | None = None  # as how many the fold's count; by default one for each group


Tested = Callable[[int, int], TestFold]  # from the numbers of a subject and of a fold


def over_folds(
    brain: Brain, validation: np.ndarray, tested: Tested, between_groups: Tested | None = None
) -> HeldOut:
    """`validation` is folds × subjects."""
    if min(brain.fold_clusters) < LEAST_FOR_INFLUENCES:
        terms, sizes = partial(by_folds, brain), np.array(list(map(len, brain.test_folds)))
    else:
        terms, sizes = partial(by_images, brain), np.bincount(brain.bundle)

    def share(subject: int, folds: Sequence[int]) -> Share:
        between = between_groups and terms({f: between_groups(subject, f) for f in folds})
        return Share(terms({f: tested(subject, f) for f in folds}), between or None)

    return HeldOut(validation, share, sizes, len(brain.test_folds))


def by_images(brain: Brain, folds: dict[int, TestFold]) -> Terms:
    """These folds' share of the mean over all folds."""
    count, bundles = len(brain.test_folds), brain.bundle.max() + 1
    score = sum(test.score for test in folds.values()) / count
    single, entries = np.zeros(bundles), np.zeros((bundles, bundles))
    for fold, test in folds.items():
        bundle = brain.bundle[brain.test_folds[fold]]
        influence = (
            test.influence * small_fold_factor(brain.fold_clusters[fold], test.images) / count
        )
        if test.training is None:
            single += np.bincount(bundle, influence * shared_training_factor(count), bundles)
        else:
            entries[np.unique(bundle)] += test.training / count
            single += np.bincount(bundle, influence, bundles)
    if all(test.training is None for test in folds.values()):
        return Terms(score, single)
    # A test image's influence has its pairs in it already.
    entries[np.diag_indices(bundles)] += single - entries.sum(axis=1)
    return Terms.of(score, entries)


def small_fold_factor(groups: int, images: float | None = None) -> float:
    """By how much the influences on a correlation fall short of its standard deviation.

    An image draws the means and the slope towards itself. For n pairs of independent normal
    values, r has the variance 1 / (n − 1), and its squared influences sum to (n − 2) / (n + 1)².
    Of that shortfall, n / (n − 1) comes from their summing to 0, and so depends on the groups.
    """
    n = max(images or groups, groups)
    return (groups / (groups - 1) * (n + 1) ** 2 / (n * (n - 2))) ** 0.5


def effective_images(columns: np.ndarray, cluster: np.ndarray) -> float:
    """As how many independent images a fold's count, by Satterthwaite's rule.

    `columns` (images × any) are centred. If only the groups differ, there is one for each group.
    """
    members = np.unique(cluster)[:, None] == cluster
    groups, total = len(members), np.square(columns).sum()
    if groups in (1, len(cluster)) or not total:
        return groups
    between = (np.square(members @ columns).sum(axis=1) / members.sum(axis=1)).sum() / total
    return 1 + 1 / (between**2 / (groups - 1) + (1 - between) ** 2 / (len(cluster) - groups))


def shared_training_factor(folds: int) -> float:
    """By how much test scores alone understate a standard error, as each fold trains the others.

    Nadeau and Bengio (2003) correct the variance of the folds' mean from 1 / folds of one fold's
    to 1 / folds + test images / training images.
    """
    return (1 + folds / (folds - 1)) ** 0.5


def by_folds(brain: Brain, folds: dict[int, TestFold]) -> Terms:
    """As `by_images`, with each fold as one bundle: the variance is that of the folds' scores."""
    count = len(brain.test_folds)
    shares = np.zeros(count)
    shares[list(folds)] = [test.score / count for test in folds.values()]
    return Terms(shares.sum(), shares * shared_training_factor(count))
