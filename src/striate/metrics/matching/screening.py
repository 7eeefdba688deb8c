"""The partners that `choose_partners` defines, found quickly on a CPU.

All pairs are screened in the CPU's quickest format, whose error is bounded. The few that could be
the best are then settled in float32. Nothing here changes which partner wins.
"""

import numpy as np
import torch

from striate.compute.compiling import compiled
from striate.compute.products import quickest_dtype
from striate.metrics.matching.candidates import Candidates
from striate.metrics.matching.partners import NO_CANDIDATE, TIE, Partners, fold_products

STEPS = 2**28  # the maximum is taken in fixed point, since only that of integers vectorises
MOST_SETTLED = 0.05  # of a tile's pairs. With more in doubt, bfloat16 costs more than it saves.
BITS = {torch.bfloat16: torch.uint16, torch.float32: torch.uint32}  # numba has no bfloat16


def screen_partners(units: Candidates, voxels: Candidates, partners: Partners) -> None:
    voxel_of_unit, unit_of_voxel, best_r = partners
    of_units = (units.rows, units.total, units.scale, voxel_of_unit)
    of_voxels = (voxels.rows, voxels.mean, voxels.scale, unit_of_voxel, best_r)
    arrays = [units.training.astype(np.float32), units.images]
    arrays += [tensor.numpy() for tensor in (*of_units, *of_voxels)]
    dtype = quickest_dtype(best_r.device)
    slack = error_bound(units, voxels, dtype)
    for first in range(0, len(units), voxels.tile):
        products = fold_products(units, voxels, first, dtype)
        tile = tuple(share.view(BITS[dtype]).numpy() for share in products)
        settled = _scan(tile, first, slack, *arrays)
        if settled > MOST_SETTLED * voxels.tile * best_r.numel():
            dtype, slack = torch.float32, error_bound(units, voxels, torch.float32)


def error_bound(units: Candidates, voxels: Candidates, dtype: torch.dtype) -> np.ndarray:
    """How far a unit's r with any voxel can be off if the shares are in `dtype`: rounds × units.

    By Cauchy and Schwarz, each factor's rounding adds its length times the other factor's. The
    shares are rounded too, and their magnitudes sum to at most the product of the lengths.
    """
    length, rounding = (x.amax(dim=1, keepdim=True) for x in (voxels.length, voxels.rounding))
    roundoff = torch.finfo(dtype).eps / 2 + TIE / 4  # the latter for the sums in float32
    bound = roundoff * units.length * length
    if dtype != torch.float32:
        bound = 1.01 * (bound + units.rounding * length + units.length * rounding)
    return bound.numpy()


@compiled(fastmath={"contract"})
def _scan(
    tile: tuple[np.ndarray, ...],
    first: int,
    slack: np.ndarray,
    folds: np.ndarray,
    images: np.ndarray,
    unit_rows: np.ndarray,
    totals: np.ndarray,
    unit_scales: np.ndarray,
    voxel_of_unit: np.ndarray,
    voxel_rows: np.ndarray,
    means: np.ndarray,
    scales: np.ndarray,
    unit_of_voxel: np.ndarray,
    best_r: np.ndarray,
) -> int:
    """Fills in the partners of a tile of units, and returns how many pairs it had to settle.

    The loops over a row of voxels have no branches, so they vectorise.
    """
    count, settled, tie = len(voxel_rows), 0, np.float32(TIE)
    bits, r = np.empty((len(tile), count), np.uint32), np.empty(count, np.float32)
    words, doubtful = np.zeros(count // 8 + 1, np.uint64), np.empty((2, count + 8), np.uint32)
    row, in_doubt = bits.view(np.float32), words.view(np.uint8)
    for unit in range(first, first + len(tile[0])):
        for fold in range(len(tile)):  # a bfloat16 is the upper half of a float32
            share, widened = tile[fold][unit - first], bits[fold]
            for voxel in range(count):
                widened[voxel] = np.uint32(share[voxel]) << np.uint32(32 - 8 * share.itemsize)
        for k in range(len(folds)):
            total, unit_scale = totals[k, unit], unit_scales[k, unit]
            if unit_scale == 0:
                continue
            mean, scale, best, used = means[k], scales[k], best_r[k], folds[k]
            top = np.int32(NO_CANDIDATE * STEPS)
            for voxel in range(count):
                value = -total * mean[voxel]
                for fold in range(len(tile)):
                    value += used[fold] * row[fold, voxel]
                value = value * unit_scale * scale[voxel]
                r[voxel] = value = value if scale[voxel] > 0 else np.float32(2 * NO_CANDIDATE)
                top = max(top, np.int32(value * np.float32(STEPS)))
            least, lead = np.float32(top / STEPS - 2 * slack[k, unit] - tie), tie - slack[k, unit]
            for voxel in range(count):
                in_doubt[voxel] = r[voxel] >= min(least, best[voxel] + lead)

            found, highest = _nonzero(words, in_doubt, doubtful), np.float32(NO_CANDIDATE)
            for index in range(found):
                voxel = doubtful[1, index]
                value = _dot(images[k], unit_rows[unit], voxel_rows[voxel]) - total * mean[voxel]
                r[index] = value = value * unit_scale * scale[voxel]
                highest = max(highest, value)
                if value > best[voxel] + tie:
                    best[voxel], unit_of_voxel[k, voxel] = value, unit
            for index in range(found):
                if r[index] >= highest - tie:
                    voxel_of_unit[k, unit] = doubtful[1, index]
                    break
            settled += found
    return settled


@compiled(inline="always")
def _nonzero(words: np.ndarray, flags: np.ndarray, places: np.ndarray) -> int:
    """Lists in `places[1]` the few flags that are set. `words` views them eight at a time."""
    listed = found = np.uint64(0)
    for word in range(len(words)):
        places[0, listed] = word
        listed += np.uint64(words[word] != 0)
    for index in range(listed):
        for offset in range(8):
            places[1, found] = place = np.uint64(8 * places[0, index] + offset)
            found += np.uint64(flags[place])
    return int(found)


@compiled(fastmath={"contract", "reassoc"})
def _dot(weights: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for index in range(len(a)):
        total += weights[index] * a[index] * b[index]
    return total
