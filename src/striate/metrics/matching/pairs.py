"""Units and voxels paired on the training images, and correlated on the test images."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from striate.metrics.matching import argmax
from striate.metrics.matching.sides import Side

KERNEL: dict[str, Callable[..., None]] = {"cpu": argmax.with_numba, "cuda": argmax.with_torch}
# A block's search starts this far below the record so far, which spares it most candidates. That
# is a hundred ties, so the result does not depend on which other blocks have finished.
HEAD_START = 1e-3


class Found(NamedTuple):
    """In one block of units."""

    units: Side
    unit_of_voxel: Tensor  # rounds × voxels
    best_r: Tensor
    choosers: Tensor  # rounds × voxels: how many units chose each
    sums: list[Tensor]  # for each test, `summed` over those units


class Pairs:
    """Of one subject's voxels with the units met so far.

    A test is a round and a fold that it did not train on. Each direction gives, for each test,
    the mean r followed by each test image's influence on it.
    """

    def __init__(self, voxels: Side, both_ways: bool = True) -> None:
        self.voxels = voxels
        self.tests: list[list[int]] = np.argwhere(~voxels.training).tolist()
        self.unit_tests = self.tests if both_ways else []
        self.best_r = torch.full_like(voxels.scale, argmax.NO_CANDIDATE)
        self.choosers = torch.zeros_like(voxels.scale, dtype=torch.float64)
        self.partners = [torch.zeros_like(voxels.tests[fold]) for _, fold in self.tests]
        self.sums = [self.choosers.new_zeros(1 + voxels.sizes[fold]) for _, fold in self.unit_tests]

    def find(self, units: Side) -> Found:
        """Changes nothing, so blocks can be searched side by side."""
        voxels, best_r = self.voxels, self.best_r - HEAD_START
        voxel_of_unit = torch.zeros_like(units.scale, dtype=torch.int32)
        unit_of_voxel = torch.zeros_like(best_r, dtype=torch.int32)
        best_r.clamp_(min=argmax.NO_CANDIDATE)
        KERNEL[best_r.device.type](units, voxels, voxel_of_unit, unit_of_voxel, best_r)
        chose = ((units.scale > 0) & (voxels.scale > 0).any(dim=1, keepdim=True)).float()
        choosers = torch.zeros_like(best_r).scatter_add_(1, voxel_of_unit.long(), chose)
        sums = [
            summed(units.tests[f], voxels.tests[f].index_select(0, voxel_of_unit[k]), chose[k])
            for k, f in self.unit_tests
        ]
        return Found(units, unit_of_voxel, best_r, choosers, sums)

    def add(self, found: Found) -> None:
        better = found.best_r > self.best_r + argmax.TIE
        self.best_r = torch.where(better, found.best_r, self.best_r)
        for (k, fold), partners in zip(self.tests, self.partners, strict=True):
            rows = better[k].nonzero()[:, 0]
            partners[rows] = found.units.tests[fold][found.unit_of_voxel[k, rows]]
        self.choosers += found.choosers
        for total, more in zip(self.sums, found.sums, strict=True):
            total += more

    def of_units(self) -> list[np.ndarray]:
        counts = self.choosers.sum(dim=1).clamp(min=1)
        tests = zip(self.tests, self.sums, strict=True)
        return [(total / counts[k]).cpu().numpy() for (k, _), total in tests]

    def of_voxels(self) -> list[np.ndarray]:
        matched = (self.best_r > argmax.NO_CANDIDATE).double()
        weights = matched / matched.sum(dim=1, keepdim=True).clamp(min=1)
        return [
            summed(self.voxels.tests[fold].double(), partners.double(), weights[k]).cpu().numpy()
            for (k, fold), partners in zip(self.tests, self.partners, strict=True)
        ]

    def each_voxel(self) -> np.ndarray:
        """Its test r, averaged over the tests."""
        tests = zip(self.tests, self.partners, strict=True)
        r = [(self.voxels.tests[fold] * partners).sum(dim=1) for (_, fold), partners in tests]
        return torch.stack(r).mean(dim=0).cpu().numpy()


def summed(a: Tensor, b: Tensor, weights: Tensor) -> Tensor:
    """The weighted sum of the paired rows' r, then its derivative by each image's weight.

    The rows have mean 0 and length 1, or are all 0.
    """
    products = a * b
    r, cross = products.sum(dim=1).mul_(weights), weights @ products
    squares = torch.mul(a, a, out=products).addcmul_(b, b)
    return torch.cat([r.sum(dtype=torch.float64)[None], cross - r @ squares / 2])
