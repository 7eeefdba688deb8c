"""The one pass over a layer. All that ridge needs of it is each fold's kernel: images × images."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from striate.compute.devices import parallel_map
from striate.compute.products import WELL_CONDITIONED, lower_gram, mirror
from striate.metrics.blocks import LayerArray, map_blocks
from striate.metrics.brain import Brain
from striate.metrics.fold_moments import FoldMoments
from striate.metrics.ridge.regression import standardize
from striate.metrics.ridge.solver import KernelRidge


def fold_solvers(layer: LayerArray, brain: Brain) -> list[KernelRidge]:
    """A wide layer is multiplied in float32, unless its kernels turn out to be near singular."""
    images, units = layer.shape
    if units > 2 * images:
        solvers = solvers_in(torch.float32, layer, brain)
        if min(solver.conditioning for solver in solvers) >= WELL_CONDITIONED:
            return solvers
        del solvers  # before the second pass needs as much memory
    return solvers_in(torch.float64, layer, brain)


def solvers_in(dtype: torch.dtype, layer: LayerArray, brain: Brain) -> list[KernelRidge]:
    folds, shape = brain.test_folds, (brain.images, brain.images)
    kernels = [torch.zeros(shape, dtype=torch.float64, device=brain.device) for _ in folds]
    for shares in map_blocks(partial(block_kernels, brain=brain, dtype=dtype), layer, brain.device):
        for kernel in kernels:
            kernel += shares.pop(0)
    fold_of_row = torch.repeat_interleave(torch.tensor([len(fold) for fold in folds]))
    cluster = brain.cluster[np.concatenate(folds)]
    # The rest is small, and `eigh` on a GPU can fail on a kernel of low rank.
    on_cpu = ((mirror(kernels.pop(0).cpu()), fold_of_row != fold) for fold in range(len(folds)))
    return list(parallel_map(lambda fold: KernelRidge(*fold, cluster), on_cpu))


def block_kernels(block: Tensor, first: int, brain: Brain, dtype: torch.dtype) -> list[Tensor]:
    """For each fold, the lower triangle of Z Zᵀ, where Z is the block (images × units) z-scored."""
    units = FoldMoments(block, brain.test_folds, dtype)
    room = torch.empty_like(units.values)
    return [
        lower_gram(standardize(units, fold, brain.standardize, out=room))
        for fold in range(len(units.sizes))
    ]
