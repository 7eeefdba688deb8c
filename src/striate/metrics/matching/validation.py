"""How good a layer is without a fold, and how much each test image sways the score.

The outer rounds each leave out one fold, and give the scores. The inner rounds leave out two, and
so tell how good a layer is without either. For that, samples of the units and voxels will do.
"""

import math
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


def sampled_voxels(brain: Brain) -> list[np.ndarray]:
    """For each subject, images × equally many voxels."""
    each = math.ceil(SAMPLED_VOXELS / len(brain.subjects))
    random = np.random.default_rng(brain.seed)
    return [random.permutation(y, axis=1)[:, :each] for y in brain.responses.values()]


def validation_scores(r: np.ndarray, untouched: list[list[int]], folds: int) -> np.ndarray:
    """Folds × subjects: the mean r of the tests that neither trained nor tested on a fold.

    `r` is tests × subjects, and `untouched` has the folds that each test did not touch.
    """
    uses = np.array([[fold in each for each in untouched] for fold in range(folds)], float)
    return uses @ r / np.where(uses.any(axis=1), uses.sum(axis=1), np.nan)[:, None]


def influences(a: Tensor, b: Tensor, products: Tensor, weights: Tensor, r: Tensor) -> Tensor:
    """For each test image, the derivative by its weight of the pairs' weighted sum of r.

    For one pair, that is a b − r (a² + b²) / 2. `a` and `b` are pairs × test images, normalised.
    `r` is weighted already. `products` is a b, and is overwritten.
    """
    cross = weights @ products
    squares = torch.mul(a, a, out=products).addcmul_(b, b)
    return cross - r @ squares / 2
