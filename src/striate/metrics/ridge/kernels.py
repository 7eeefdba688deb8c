"""The one pass over a layer. All that ridge needs of it is each fold's kernel: images × images.

A kernel is Z Zᵀ, where Z is the layer standardised for that fold, with the images sorted by fold.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from striate.compute.products import WELL_CONDITIONED, lower_gram, mirror
from striate.metrics.blocks import LayerArray, map_blocks
from striate.metrics.brain import Brain
from striate.metrics.fold_moments import FoldMoments
from striate.metrics.folds import split
from striate.metrics.ridge import regression
from striate.metrics.ridge.solver import centred_kernel
from striate.metrics.stored_matrices import Layer, LayerMatrices

Folds = Sequence[np.ndarray]  # the rows of each test fold


def kernels_of(layer: Layer, brain: Brain) -> list[Tensor]:
    """For each fold, on the CPU."""
    if isinstance(layer, LayerMatrices):
        return [torch.from_numpy(layer.square(f"kernel_{fold}")) for fold in range(brain.folds)]
    return fold_kernels(layer, brain.test_folds, brain.standardize, brain.device)


def matrices_to_store(
    layer: LayerArray,
    device: torch.device,
    *,
    groups: Sequence[str] | None,
    folds: int,
    seed: int,
    standardize: str,
    **others: object,
) -> dict[str, np.ndarray]:
    test_folds = split(layer.shape[0], folds, seed, groups)
    kernels = fold_kernels(layer, test_folds, standardize, device)
    return {f"kernel_{fold}": kernel.numpy() for fold, kernel in enumerate(kernels)}


def fold_kernels(layer: LayerArray, folds: Folds, rule: str, device: torch.device) -> list[Tensor]:
    """A wide layer is multiplied in float32, unless its kernels turn out to be near singular."""
    images, units = layer.shape
    if units > 2 * images:
        kernels = kernels_in(torch.float32, layer, folds, rule, device)
        if all(map(is_well_conditioned, kernels, training_masks(folds))):
            return kernels
        del kernels  # before the second pass needs as much memory
    return kernels_in(torch.float64, layer, folds, rule, device)


def kernels_in(
    dtype: torch.dtype, layer: LayerArray, folds: Folds, rule: str, device: torch.device
) -> list[Tensor]:
    shape = (layer.shape[0], layer.shape[0])
    kernels = [torch.zeros(shape, dtype=torch.float64, device=device) for _ in folds]
    of_block = partial(block_kernels, folds=folds, rule=rule, dtype=dtype)
    for shares in map_blocks(of_block, layer, device):
        for kernel in kernels:
            kernel += shares.pop(0)
    # The rest is small, and `eigh` on a GPU can fail on a kernel of low rank.
    return [mirror(kernels.pop(0).cpu()) for _ in folds]


def block_kernels(
    block: Tensor, first: int, folds: Folds, rule: str, dtype: torch.dtype
) -> list[Tensor]:
    """For each fold, the lower triangle of the kernel of a block (images × units)."""
    units = FoldMoments(block, folds, dtype)
    room = torch.empty_like(units.values)
    return [
        lower_gram(regression.standardize(units, fold, rule, out=room))
        for fold in range(len(folds))
    ]


def training_masks(folds: Folds) -> list[Tensor]:
    """For each fold, which of a kernel's rows are its training images."""
    fold_of_row = torch.repeat_interleave(torch.tensor([len(fold) for fold in folds]))
    return [fold_of_row != fold for fold in range(len(folds))]


def is_well_conditioned(kernel: Tensor, training: Tensor) -> bool:
    """Only a matrix whose eigenvalues are all positive has a Cholesky factor."""
    centred, trace = centred_kernel(kernel, training)
    centred.diagonal().sub_(WELL_CONDITIONED * trace / (len(centred) - 1))
    return not trace or not torch.linalg.cholesky_ex(centred).info
