"""How good a layer is without a fold, and how much each test image sways the score.

The outer rounds each leave out one fold, and give the scores. The inner rounds leave out two, and
so tell how good a layer is without either. For that, samples of the units and voxels will do.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
import torch
from torch import Tensor

from striate.metrics.brain import Brain

SAMPLED_VOXELS = 512  # of all subjects together


def inner_rounds(folds: int) -> list[tuple[int, ...]]:
    """The folds that each leaves out: each fold with each of its four nearest."""
    if folds == 2:  # none would be left to train on
        return []
    return [(a, b) for a, b in combinations(range(folds), 2) if min(b - a, folds + a - b) <= 2]


def sampled_voxels(brain: Brain) -> np.ndarray:
    """Images × voxels: equally many of each subject."""
    each, random = (
        math.ceil(SAMPLED_VOXELS / len(brain.subjects)),
        np.random.default_rng(brain.seed),
    )
    return np.hstack([random.permutation(y, axis=1)[:, :each] for y in brain.responses.values()])


def validation_scores(tests: Iterable[tuple[Sequence[int], float]], folds: int) -> list[float]:
    """For each fold, the mean r of the tests that neither trained nor tested on it.

    A test is given as the folds that it did not touch, and its r.
    """
    without: list[list[float]] = [[] for _ in range(folds)]
    for untouched, r in tests:
        for fold in untouched:
            without[fold].append(r)
    return [float(np.mean(r)) if r else np.nan for r in without]


def influences(a: Tensor, b: Tensor, products: Tensor, weights: Tensor, r: Tensor) -> Tensor:
    """For each test image, the derivative by its weight of the pairs' weighted sum of r.

    For one pair, that is a b − r (a² + b²) / 2. `a` and `b` are pairs × test images, normalised.
    `r` is weighted already. `products` is a b, and is overwritten.
    """
    cross = weights @ products
    squares = torch.mul(a, a, out=products).addcmul_(b, b)
    return cross - r @ squares / 2


def widening(brain: Brain, fold: int) -> float:
    """A factor for what the influence on a test correlation misses.

    An image draws the means and the slope towards itself. It also helps to choose the other
    folds' pairs, which at most doubles the variance. That shows between subjects, if any.
    """
    count = brain.fold_clusters[fold]
    return count / (count - 2) * (1 if len(brain.subjects) > 1 else 2**0.5)
