"""Ridge regression with an intercept, solved in the space of the images.

One eigendecomposition of the kernel serves every α and every subject.
"""

import numpy as np
import torch
from torch import Tensor

from striate.compute.products import WELL_CONDITIONED, lower_gram, mirror

ALPHAS = np.logspace(-8, 8, 17)
# Below this share of the least eigenvalue, every α gives the same fit, so one stands for all.
NEGLIGIBLE = 1e-5


class KernelRidge:
    """From a kernel (images × images), a mask of the training images, and each image's cluster.

    A cluster is a group of images, or a single one. Validation leaves out one cluster at a time.
    """

    def __init__(self, kernel: Tensor, training: Tensor, cluster: np.ndarray) -> None:
        self.training, self.cluster = training, cluster[training.numpy()]
        self.sizes = np.bincount(self.cluster)[self.cluster]  # of each training image's cluster
        self.groups = groups_by_size(self.cluster, self.sizes)
        centred = kernel[training][:, training]
        centred -= centred.mean(dim=0)
        centred -= centred.mean(dim=1, keepdim=True)
        # Adding a constant lifts the intercept's eigenvalue above all others, to be left out.
        trace = centred.trace().item()
        values, vectors = torch.linalg.eigh(centred.add_((2 * trace or 1) / len(centred)))
        values, self.vectors = values[:-1], vectors[:, :-1].contiguous()
        self.conditioning = (values[0] / values.mean()).item() if trace else 1
        self.rounding = 64 * torch.finfo(values.dtype).eps * trace  # of an eigenvalue
        signal = values > self.rounding
        self.values = values * signal
        self.test_coordinates = kernel[~training][:, training] @ self.vectors * signal

    def best_alphas(self, grams: list[Tensor]) -> list[float]:
        """For each subject whose Y Yᵀ is in `grams`, the α with the least validation error."""
        negligible = (NEGLIGIBLE * self.values[0].item() > ALPHAS).sum()
        alphas = [ALPHAS[0], *ALPHAS[max(negligible, 1) :]]
        errors = torch.stack([self.validation_errors(alpha, grams) for alpha in alphas])
        return [alphas[choice] for choice in errors.argmin(dim=0)]

    def validation_errors(self, alpha: float, grams: list[Tensor]) -> Tensor:
        """Each subject's squared error, summed over voxels."""
        # Solving for a group magnifies rounding by up to its size.
        is_safe = self.conditioning >= WELL_CONDITIONED * self.sizes.max()
        dtype = torch.float32 if is_safe else torch.float64
        # Both sides of the product are symmetric, so one triangle gives half the sum.
        lower = lower_gram(self.to_residuals(alpha, dtype).T).tril_()
        lower.diagonal().div_(2)
        rows = self.training.nonzero()
        weights = torch.zeros_like(grams[0]).index_put_((rows, rows.T), lower.double()).flatten()
        return torch.stack([2 * (gram.flatten() @ weights) for gram in grams])

    def to_residuals(self, alpha: float, dtype: torch.dtype) -> Tensor:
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

    def to_guesses(self, alpha: float) -> Tensor:
        """From the training responses to each one's prediction from the other clusters'.

        Their mean is left out. It falls as the cluster's own rises, which says nothing of a layer.
        """
        to_mean = torch.as_tensor(1 / (len(self.cluster) - self.sizes[:, None]))
        guesses = self.to_residuals(alpha, torch.float64).neg_().sub_(to_mean)
        own = torch.as_tensor(self.cluster[:, None] == self.cluster)
        return guesses.masked_fill_(own, 0).float().contiguous()

    def hat(self, alpha: float) -> Tensor:
        """From all images' responses to the test images' predictions, less the training mean."""
        hat = self.vectors.new_zeros(len(self.test_coordinates), len(self.training))
        hat[:, self.training] = self.test_coordinates / (self.values + alpha) @ self.vectors.T
        return hat


def groups_by_size(cluster: np.ndarray, sizes: np.ndarray) -> list[Tensor]:
    """The rows of the clusters of several images: groups × size, so that each size is one solve."""
    order = np.argsort(cluster, kind="stable")
    return [
        torch.as_tensor(order[sizes[order] == size].reshape(-1, size))
        for size in np.unique(sizes[sizes > 1])
    ]
