"""What each training image's prediction from the others tells: how good a layer is without the
test images, and how much each image sways the score.
"""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from striate.compute.products import inner_products
from striate.metrics.comparisons import tau_b
from striate.metrics.ridge.regression import Normalized, correlations, normalized, rdm
from striate.metrics.test_sets import shown


class LeaveOneOut(NamedTuple):
    """Both are training images × voxels, less the training mean."""

    predicted: Tensor
    measured: Tensor


def leave_one_out(hat: Tensor, responses: Tensor, training: Tensor) -> LeaveOneOut:
    """`hat` is the solver's `leave_one_out_hat`, and `responses` are all images × voxels."""
    measured = responses[training]
    measured -= measured.mean(dim=0)
    return LeaveOneOut(inner_products(hat, measured.T.float()), measured)


def mean_correlation(left_out: LeaveOneOut) -> float:
    """The validation score of `ridge`."""
    predicted, measured = normalized(left_out.predicted), normalized(left_out.measured.float())
    return correlations(predicted.values, measured.values).mean().item()


def rdm_similarity(left_out: LeaveOneOut) -> float:
    """The validation score of `rsa_ridge`. Of 600 images or more, every so many will do."""
    some = shown(len(left_out.measured) + 1)
    return tau_b.score(rdm(left_out.predicted[some]), rdm(left_out.measured[some]))


def influences(
    r: Tensor,
    predicted: Normalized,
    measured: Tensor,
    hat: Tensor,
    left_out: LeaveOneOut,
    training: Tensor,
) -> tuple[np.ndarray, np.ndarray]:
    """What each test image adds to the mean of `r` over the voxels, and what each training image
    adds through each test image's prediction: test images × training images.

    `r` correlates `predicted` with `measured`: test images × voxels, normalised. `hat` (test
    images × images) made the predictions, and `training` marks the images that it was fitted to.
    """
    x, y = predicted.values, measured
    # A test image acts on the correlation itself.
    influence = (x * y - r * (x.square() + y.square()) / 2).mean(dim=1)
    # A training image moves each prediction by its residual, times its weight in that prediction.
    slope = (y - r * x).mul_(predicted.scale / len(r)).float()  # of the mean r, by each prediction
    residuals = (left_out.measured - left_out.predicted).float()
    return influence.numpy(), (inner_products(slope, residuals) * hat[:, training]).numpy()
