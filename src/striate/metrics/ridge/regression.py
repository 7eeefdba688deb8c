"""What `ridge` and `rsa_ridge` are. For each fold and subject:

1. The units are standardised.
2. α is the one of `ALPHAS` with the least leave-one-out squared error on the training images.
3. Ridge regression with an intercept is fitted to these, and predicts the test images.
4. `ridge` is the mean over voxels of the r between predictions and responses. `rsa_ridge` is
   Kendall's τ-b between their RDMs.

A score is the mean over folds. Throughout, the images are sorted by test fold.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from striate.compute.constancy import is_constant
from striate.metrics.fold_moments import FoldMoments
from striate.metrics.ridge.solver import KernelRidge
from striate.metrics.rsa.matrices import Matrix
from striate.metrics.rsa.rdm import matrices

ALPHAS = np.logspace(-8, 8, 17)


class Fit(NamedTuple):
    """Of one subject in one fold."""

    alpha: float
    hat: Tensor  # test images × images: the weight of each image's response in each prediction
    predicted: Tensor  # test images × voxels, less the training mean


class Normalized(NamedTuple):
    """Columns with mean 0 and length 1, so that r is a sum of products. A constant one is all 0."""

    values: Tensor  # images × columns
    scale: Tensor  # what each centred column was multiplied by


def standardize(units: FoldMoments, fold: int, rule: str, out: Tensor) -> Tensor:
    """Fills `out` (images × units) with z-scores by the training images' mean and deviation.

    By the rule `train`, the test images are clipped to the ±√n that n training images can reach.
    By `per_fold`, they get their own z-scores.
    """
    test = out.split(units.sizes)[fold]
    root_n = (len(out) - len(test)) ** 0.5
    scale = units.scale[fold] * root_n  # 1 / deviation, or 0 for a constant unit
    torch.addcmul(-units.mean[fold] * scale, units.values, scale, out=out)
    if rule == "per_fold":
        test.copy_(units.test(fold) * len(test) ** 0.5)
    elif len(units.sizes) > 2:
        test.clamp_(-root_n, root_n)
    else:  # the same, but the `values` of two folds are not shifted alike
        test.copy_(units.test(fold, as_training=True).clamp_(-1, 1).mul_(root_n))
    return out


def best_alphas(solver: KernelRidge, grams: Sequence[Tensor]) -> list[tuple[float, float]]:
    """Each subject's α and its error, from Y Yᵀ of the responses Y. Groups are left out whole."""
    alphas = solver.distinct(ALPHAS)
    errors = torch.stack([solver.leave_one_out_errors(alpha, grams) for alpha in alphas])
    least, places = errors.min(dim=0)
    return [(alphas[place], error) for place, error in zip(places, least.tolist(), strict=True)]


def fit_subjects(
    solver: KernelRidge, responses: Sequence[Tensor], alphas: Sequence[float]
) -> Iterator[tuple[int, Fit]]:
    """Each subject's number and fit, α by α. Its `responses` are images × voxels."""
    for alpha in set(alphas):
        hat = solver.hat(alpha)
        for subject in np.flatnonzero(np.equal(alphas, alpha)).tolist():
            yield subject, Fit(alpha, hat, hat @ responses[subject])


def normalized(columns: Tensor) -> Normalized:
    constant = is_constant(columns.amin(dim=0), columns.amax(dim=0))
    centred = columns - columns.mean(dim=0)
    scale = centred.square().sum(dim=0).rsqrt().nan_to_num(posinf=0).masked_fill(constant, 0)
    return Normalized(centred.mul_(scale), scale)


def correlations(predicted: Tensor, measured: Tensor) -> Tensor:
    """Each voxel's Pearson r. Both are images × voxels, and normalised."""
    return (predicted * measured).sum(dim=0)


def rdms_of_test_images(fit: Fit, responses: Tensor, training: Tensor) -> tuple[Matrix, Matrix]:
    """Of the predictions and of the responses (images × voxels), both less the training mean."""
    return rdm(fit.predicted), rdm(responses[~training] - responses[training].mean(dim=0))


def rdm(patterns: Tensor) -> Matrix:
    return matrices(patterns.numpy(), ["rdm"], patterns.device)["rdm"]
