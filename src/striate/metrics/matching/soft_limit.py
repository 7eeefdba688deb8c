"""How large a problem soft matching takes on. `striate check` asks too, so this needs no torch."""

from collections.abc import Mapping

from striate.errors import InputError
from striate.metrics import Metric

MOST_PAIRS = 10_000_000  # of a unit and a voxel. The solver holds them all in memory.


def refuse_too_many_pairs(metrics: Mapping[str, Metric], equal_units: int, voxels: int) -> None:
    """`voxels` is the most that any subject has."""
    for name, metric in metrics.items():
        if metric.is_soft and equal_units * voxels > MOST_PAIRS:
            raise InputError(
                f"{name} takes up to {MOST_PAIRS:,} pairs, but `equal_units` is {equal_units:,} "
                f"and a subject has {voxels:,} voxels. Set `equal_units` to "
                f"{MOST_PAIRS // voxels} or less, or leave the metric out."
            )
