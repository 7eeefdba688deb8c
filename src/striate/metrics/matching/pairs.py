"""The one pass over a layer: one subject's pairs, gathered block by block of its units."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from striate.metrics.layer_scores import NO_UNIT, MatchedUnits
from striate.metrics.matching.candidates import Candidates
from striate.metrics.matching.partners import (
    NO_CANDIDATE,
    TIE,
    Partners,
    choose_partners,
    paired_correlations,
)
from striate.metrics.matching.screening import screen_partners
from striate.metrics.matching.validation import influences

SEARCH: dict[str, Callable[[Candidates, Candidates, Partners], None]] = {
    "cpu": screen_partners,
    "cuda": choose_partners,
}
# A block's search starts this far below the record so far, which spares it most candidates. That
# is a hundred ties, so the result does not depend on which other blocks have finished.
HEAD_START = 1e-3


class MeanCorrelation(NamedTuple):
    """Of the pairs of one round, on one fold that it did not train on."""

    r: float
    influence: np.ndarray  # of each of that fold's images


class BlockPairs(NamedTuple):
    """Of one block of units with one subject's voxels."""

    units: Candidates
    partners: Partners
    choosers: Tensor  # rounds × voxels: how many units chose each
    sums: list[Tensor]  # for each test, `summed` over the units' pairs


class Pairs:
    """Of one subject's voxels with the units met so far.

    A test is a round k and a fold that it did not train on. Each unit's pair is scored at once,
    in its block. Each voxel keeps the number and the test responses of its best unit so far.
    """

    def __init__(self, voxels: Candidates, both_ways: bool = True) -> None:
        self.voxels = voxels
        self.tests: list[list[int]] = np.argwhere(~voxels.training).tolist()
        self.unit_tests = self.tests if both_ways else []
        self.best_r = torch.full_like(voxels.scale, NO_CANDIDATE)
        self.unit_of_voxel = torch.full_like(voxels.scale, NO_UNIT, dtype=torch.int64)
        self.choosers = torch.zeros_like(voxels.scale, dtype=torch.float64)
        self.best_units = [torch.zeros_like(voxels.tests[fold]) for _, fold in self.tests]
        self.sums = [self.choosers.new_zeros(1 + voxels.sizes[fold]) for _, fold in self.unit_tests]
        left_out = [np.flatnonzero(~folds).tolist() for folds in voxels.training]
        # For each test, the folds that it neither trains nor tests on.
        self.untouched = [[f for f in left_out[k] if f != tested] for k, tested in self.tests]

    def find(self, units: Candidates) -> BlockPairs:
        """Changes nothing, so blocks can be searched side by side."""
        voxels, best_r = self.voxels, (self.best_r - HEAD_START).clamp_(min=NO_CANDIDATE)
        voxel_of_unit = torch.zeros_like(units.scale, dtype=torch.int32)
        partners = Partners(voxel_of_unit, torch.zeros_like(best_r, dtype=torch.int32), best_r)
        SEARCH[best_r.device.type](units, voxels, partners)
        chose = ((units.scale > 0) & (voxels.scale > 0).any(dim=1, keepdim=True)).float()
        choosers = torch.zeros_like(best_r).scatter_add_(1, voxel_of_unit.long(), chose)
        sums = [
            summed(units.tests[f], voxels.tests[f].index_select(0, voxel_of_unit[k]), chose[k])
            for k, f in self.unit_tests
        ]
        return BlockPairs(units, partners, choosers, sums)

    def add(self, block: BlockPairs, first: int = 0) -> None:
        """`first` is the number of the block's first unit in the layer."""
        _, unit_of_voxel, best_r = block.partners
        better = best_r > self.best_r + TIE
        self.best_r = torch.where(better, best_r, self.best_r)
        self.unit_of_voxel = torch.where(better, first + unit_of_voxel.long(), self.unit_of_voxel)
        for (k, fold), best_units in zip(self.tests, self.best_units, strict=True):
            rows = better[k].nonzero()[:, 0]
            best_units[rows] = block.units.tests[fold][unit_of_voxel[k, rows]]
        self.choosers += block.choosers
        for total, more in zip(self.sums, block.sums, strict=True):
            total += more

    def of_units(self) -> list[MeanCorrelation]:
        """For each test, over the units that chose a voxel."""
        counts = self.choosers.sum(dim=1).clamp(min=1)
        tests = zip(self.tests, self.sums, strict=True)
        return unpacked([total / counts[k] for (k, _), total in tests])

    def of_voxels(self) -> list[MeanCorrelation]:
        """For each test, over the voxels that chose a unit."""
        matched = (self.best_r > NO_CANDIDATE).double()
        weights = matched / matched.sum(dim=1, keepdim=True).clamp(min=1)
        means = [
            summed(self.voxels.tests[fold].double(), best_units.double(), weights[k])
            for (k, fold), best_units in zip(self.tests, self.best_units, strict=True)
        ]
        return unpacked(means)

    def each_voxel(self) -> np.ndarray:
        """Its r in each test: tests × voxels."""
        tests = zip(self.tests, self.best_units, strict=True)
        r = [paired_correlations(self.voxels.tests[fold] * units) for (_, fold), units in tests]
        return torch.stack(r).cpu().numpy()

    def matched_units(self, voxels: int) -> MatchedUnits:
        """Of the first so many voxels, which leaves out the padding."""
        chosen, r = (x[:, :voxels].cpu().numpy() for x in (self.unit_of_voxel, self.best_r))
        return most_often(chosen, r)


def most_often(chosen: np.ndarray, r: np.ndarray) -> MatchedUnits:
    """Of units chosen equally often, that with the highest training r. Both are rounds × voxels."""
    votes = (chosen[:, None] == chosen).sum(axis=1) * (chosen != NO_UNIT)
    winner = np.where(votes == votes.max(axis=0), r, -np.inf).argmax(axis=0)
    return MatchedUnits(chosen[winner, np.arange(len(winner))], votes.max(axis=0))


def unpacked(means: list[Tensor]) -> list[MeanCorrelation]:
    return [MeanCorrelation(x[0], x[1:]) for x in (mean.cpu().numpy() for mean in means)]


def summed(a: Tensor, b: Tensor, weights: Tensor) -> Tensor:
    """The pairs' weighted sum of r, then each image's influence on it, as one vector to add up.

    `a` and `b` are pairs × test images. Their rows have mean 0 and length 1, or are all 0.
    """
    products = a * b
    r = paired_correlations(products).mul_(weights)
    return torch.cat([r.sum(dtype=torch.float64)[None], influences(a, b, products, weights, r)])
