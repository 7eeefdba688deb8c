"""Trials that are no measurements: places that were never filled, and a GLM's constant."""

from collections.abc import Callable, Sequence

import numpy as np

from striate.errors import InputError, first_few

LEAST_UNITS = 5  # fewer may all be 0, or all large, by chance
FAR = 20  # times the median size of a run's responses
RARE = 0.001
KEEP = "If they are responses, set `keep_odd_trials: true`."


def refuse_far_trials(values: np.ndarray, runs: Sequence[str] | None, name: str) -> None:
    """`values` is trials × units. Each run may have a scale of its own."""
    if values.shape[1] < LEAST_UNITS:
        return
    run_of = np.array(runs or ["" for _ in values])
    for run in dict.fromkeys(run_of.tolist()):
        sizes = np.nan_to_num(np.abs(values[run_of == run].astype(np.float32)))
        if not (measured := sizes[:, sizes.any(axis=0)]).size:
            continue
        usual, levels = np.median(measured[measured > 0]), np.median(measured, axis=1)
        if (far := np.flatnonzero(levels > FAR * usual)).size:
            raise InputError(
                f"In {name}, trial {first_few(far + 1)} of {len(levels)}{run and f' ({run})'} has "
                f"values of about {levels[far[0]]:.4g}, where the others have {usual:.2g}. A GLM's "
                "constant looks like that. Remove such volumes, or give each a row of n/a in "
                f"`stimuli`, which must then have exactly one row for each volume. {KEEP}"
            )


def without_unfilled(values: np.ndarray, name: str, warn: Callable[[str], None]) -> np.ndarray:
    """NaN for trials that are 0 throughout, among continuous values. Neurons can be silent."""
    is_zero = values == 0
    is_empty = is_zero.any(axis=1) & (is_zero | np.isnan(values)).all(axis=1)
    if not is_empty.any() or is_empty.all():
        return values
    is_live = np.nan_to_num(values).any(axis=0)
    if is_live.sum() < LEAST_UNITS:
        return values
    found = f"{is_empty.sum()} of the {len(values)} trials in {name} are exactly 0 for every voxel"
    others = values[np.ix_(~is_empty, is_live)]
    others = others[~np.isnan(others)]
    if np.mean(others % 1 != 0) > 0.5 and np.mean(others == 0) < RARE:  # no counts, nor their rates
        warn(f"{found}, so they count as having no data. {KEEP}")
        return np.where(is_empty[:, None], np.nan, values)
    # A population that truly falls silent also has trials in which it nearly does.
    active = (np.nan_to_num(values) != 0).sum(axis=1)
    if active[active > 0].min() >= LEAST_UNITS:
        warn(f"{found}, and are scored as silence. If they were not recorded, mark them with NaN.")
    return values
