"""What `match_soft` is: soft matching (Khosla and Williams 2024), scored on held-out images.

For each fold, subject and subsample of the units:

1. Every unit is correlated with every voxel on the training images. What is constant on these
   images takes no part.
2. A transport plan gives each pair of a unit and a voxel a weight of 0 or more. The weights sum to
   1, all units have the same total, and so have all voxels. The plan with the highest weighted r
   is taken. With as many units as voxels, it pairs them one to one.
3. The score is the weighted sum of the pairs' r on the test images.
"""

import numpy as np
import torch
from torch import Tensor

from striate.metrics.matching.candidates import Candidates
from striate.metrics.matching.pairs import MeanCorrelation, summed, unpacked

# POT's own limit of 100,000 can be too few, and it then only warns and returns a wrong plan.
MOST_ITERATIONS = 2**31 - 1


def soft_matches(units: Candidates, voxels: Candidates) -> list[MeanCorrelation]:
    """For each round, and each fold that it did not train on."""
    means = []
    for k, training in enumerate(units.training):
        unit, voxel, weight = weighted_pairs(units, voxels, k)
        means += [
            summed(units.tests[fold][unit].double(), voxels.tests[fold][voxel].double(), weight)
            for fold in np.flatnonzero(~training)
        ]
    return unpacked(means)


def weighted_pairs(units: Candidates, voxels: Candidates, k: int) -> tuple[Tensor, Tensor, Tensor]:
    """The unit, voxel and weight of each pair that has one in round k. Nearly all have none."""
    varying_units, varying_voxels = (x.scale[k].nonzero()[:, 0] for x in (units, voxels))
    r = units.normalised(k, varying_units) @ voxels.normalised(k, varying_voxels).T
    plan = torch.as_tensor(transport_plan(r.cpu().numpy()), device=r.device)
    row, column = plan.nonzero().T
    return varying_units[row], varying_voxels[column], plan[row, column]


def transport_plan(r: np.ndarray) -> np.ndarray:
    """The weights, from the training correlations. Both are units × voxels."""
    import ot  # slow to import, and no other metric needs it

    if not r.size:
        return r
    units, voxels = r.shape
    # In whole numbers, the two sides' totals agree exactly, and rounding gives no pair a weight.
    of_units, of_voxels = np.full(units, float(voxels)), np.full(voxels, float(units))
    plan, log = ot.emd(of_units, of_voxels, 1 - r, numItermax=MOST_ITERATIONS, log=True)
    if log["warning"]:
        raise RuntimeError(f"POT found no best plan for soft matching: {log['warning']}")
    return plan / r.size
