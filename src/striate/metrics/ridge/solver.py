"""Ridge regression with an intercept, solved in the space of the images.

With the kernel K = Z Zᵀ of the centred units Z, the prediction for test images is
K_test (K + αI)⁻¹ Y. One eigendecomposition of K serves every α and every subject.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from striate.compute.products import WELL_CONDITIONED, lower_gram, mirror

# Below this share of the least eigenvalue, every α gives the same fit, so one stands for all.
NEGLIGIBLE = 1e-5


class KernelRidge:
    """From a kernel (images × images), a mask of the training images, and each image's cluster.

    A cluster is a group of images, or a single one. Leave-one-out leaves out one cluster at a time.
    """

    def __init__(self, kernel: Tensor, training: Tensor, cluster: np.ndarray) -> None:
        self.training, self.cluster = training, cluster[training.numpy()]
        self.sizes = np.bincount(self.cluster)[self.cluster]  # of each training image's cluster
        self.groups = groups_by_size(self.cluster, self.sizes)
        centred, trace = centred_kernel(kernel, training)
        values, vectors = torch.linalg.eigh(centred)
        values, self.vectors = values[:-1], vectors[:, :-1].contiguous()
        self.conditioning = (values[0] / values.mean()).item() if trace else 1
        self.rounding = 64 * torch.finfo(values.dtype).eps * trace  # of an eigenvalue
        signal = values > self.rounding
        self.values = values * signal
        self.test_coordinates = kernel[~training][:, training] @ self.vectors * signal

    def distinct(self, alphas: np.ndarray) -> list[float]:
        """Of these, in rising order, the ones that give different fits."""
        negligible = (NEGLIGIBLE * self.values[0].item() > alphas).sum()
        return [alphas[0], *alphas[max(negligible, 1) :]]

    def leave_one_out_errors(self, alpha: float, grams: Sequence[Tensor]) -> Tensor:
        """Each subject's squared error, summed over voxels, from its Y Yᵀ: images × images.

        The residuals are R Y, and their squares sum to Σ (Rᵀ R) ∘ (Y Yᵀ), whatever the voxels.
        """
        # Solving for a group magnifies rounding by up to its size.
        is_safe = self.conditioning >= WELL_CONDITIONED * self.sizes.max()
        dtype = torch.float32 if is_safe else torch.float64
        # Both sides of the product are symmetric, so one triangle gives half the sum.
        lower = lower_gram(self.residual_maker(alpha, dtype).T).tril_()
        lower.diagonal().div_(2)
        rows = self.training.nonzero()
        weights = torch.zeros_like(grams[0]).index_put_((rows, rows.T), lower.double()).flatten()
        return torch.stack([2 * (gram.flatten() @ weights) for gram in grams])

    def residual_maker(self, alpha: float, dtype: torch.dtype) -> Tensor:
        """From the training responses to their residuals when their own cluster is left out.

        With G = (K + αI)⁻¹, those of cluster c are (G_cc)⁻¹ (G Y)_c: for one image, (G Y)ᵢ / Gᵢᵢ.
        """
        # Copies of an image give eigenvalues of 0, whose inverses must not drown all the others.
        shifted = (self.values + alpha).clamp_(min=self.rounding)
        inverse = mirror(lower_gram((self.vectors * shifted.rsqrt()).to(dtype)))
        residuals = inverse.div_(inverse.diagonal().clone()).T
        for rows in self.groups:
            own = residuals[rows[:, :, None], rows[:, None, :]]
            residuals[rows] = torch.linalg.solve(own, residuals[rows])
        return residuals

    def leave_one_out_hat(self, alpha: float) -> Tensor:
        """From the training responses to each one's prediction from the other clusters'.

        The others' mean is left out. It falls as the cluster's own rises, which says nothing of a
        layer. Like `residual_maker`, this is training images × training images.
        """
        to_mean = torch.as_tensor(1 / (len(self.cluster) - self.sizes[:, None]))
        hat = self.residual_maker(alpha, torch.float64).neg_().sub_(to_mean)
        own = torch.as_tensor(self.cluster[:, None] == self.cluster)
        return hat.masked_fill_(own, 0).float().contiguous()

    def hat(self, alpha: float) -> Tensor:
        """Test images × images: from the responses to the predictions, less the training mean."""
        hat = self.vectors.new_zeros(len(self.test_coordinates), len(self.training))
        hat[:, self.training] = self.test_coordinates / (self.values + alpha) @ self.vectors.T
        return hat


def centred_kernel(kernel: Tensor, training: Tensor) -> tuple[Tensor, float]:
    """Of the training images, and its trace.

    A constant is then added, which lifts the intercept's eigenvalue from 0 to above all others.
    """
    centred = kernel[training][:, training]
    centred -= centred.mean(dim=0)
    centred -= centred.mean(dim=1, keepdim=True)
    trace = centred.trace().item()
    return centred.add_((2 * trace or 1) / len(centred)), trace


def groups_by_size(cluster: np.ndarray, sizes: np.ndarray) -> list[Tensor]:
    """The rows of the clusters of several images: groups × size, so that each size is one solve."""
    order = np.argsort(cluster, kind="stable")
    return [
        torch.as_tensor(order[sizes[order] == size].reshape(-1, size))
        for size in np.unique(sizes[sizes > 1])
    ]
