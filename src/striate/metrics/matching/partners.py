"""What `match_units` and `match_voxels` are. For each fold and subject:

1. Every unit is correlated with every voxel on the training images.
2. Each unit takes the voxel with the highest signed r, and each voxel the unit. What is constant
   on these images neither chooses nor is chosen. Of those within `TIE` of the best, the first wins.
3. The pairs are correlated on the test images. `match_units` is the mean r of the units' pairs,
   and `match_voxels` that of the voxels'.

A score is the mean over folds. A round is one such choice of partners, on some of the folds.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from striate.compute.products import inner_products
from striate.metrics.matching.candidates import Candidates

TIE = 1e-5
NO_CANDIDATE = -2.0  # below any correlation


class Partners(NamedTuple):
    """What a search fills in. It replaces a voxel's partner only by one that beats `best_r`."""

    voxel_of_unit: Tensor  # rounds × units
    unit_of_voxel: Tensor  # rounds × voxels
    best_r: Tensor  # rounds × voxels: the training r with that unit


def choose_partners(units: Candidates, voxels: Candidates, partners: Partners) -> None:
    """A tile of the units at a time."""
    voxel_of_unit, unit_of_voxel, best_r = partners
    for first in range(0, len(units), voxels.tile):
        tile = slice(first, first + voxels.tile)
        products = fold_products(units, voxels, first, torch.float32)
        for k in range(len(units.training)):
            r = training_correlations(units, voxels, k, tile, products)
            voxel_of_unit[k, tile] = first_of_the_best(r, dim=1)
            winner = first_of_the_best(r, dim=0)
            winning_r = r.gather(0, winner[None])[0]
            better = winning_r > best_r[k] + TIE
            unit_of_voxel[k] = torch.where(better, winner + first, unit_of_voxel[k])
            best_r[k] = torch.where(better, winning_r, best_r[k])


def fold_products(
    units: Candidates, voxels: Candidates, first: int, dtype: torch.dtype
) -> list[Tensor]:
    """For each fold, Σ x y over its own images: a tile of units × voxels. All rounds share them."""
    folds = zip(units.shares(dtype), voxels.shares(dtype, voxels.tile), strict=True)
    return [inner_products(x[first : first + voxels.tile], y) for x, y in folds]


def training_correlations(
    units: Candidates, voxels: Candidates, k: int, tile: slice, products: list[Tensor]
) -> Tensor:
    """In round k, a tile of units × voxels: (Σ x y − Σ x · mean y) over the centred lengths."""
    unit_scale, voxel_scale = units.scale[k, tile, None], voxels.scale[k]
    r = torch.outer(-units.total[k, tile], voxels.mean[k])
    for fold in np.flatnonzero(units.training[k]):
        r += products[fold]
    r.mul_(unit_scale).mul_(voxel_scale)
    r.masked_fill_(unit_scale == 0, NO_CANDIDATE)
    return r.masked_fill_(voxel_scale == 0, NO_CANDIDATE)


def first_of_the_best(r: Tensor, dim: int) -> Tensor:
    return (r >= r.amax(dim=dim, keepdim=True) - TIE).byte().argmax(dim=dim)


def paired_correlations(products: Tensor) -> Tensor:
    """Each pair's r, from the products of its normalised responses: pairs × test images."""
    return products.sum(dim=1)
