"""Numbers that stand for "no data", such as −1 among spike counts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from striate.errors import InputError

# What labs write for "no data": a row of nines, or the last value of an integer type.
NINES = (99, 999, 9999, 99_999, 999_999)
USUAL = (*NINES, *(-nines for nines in NINES), -128, 255, -32_768, 32_767, 65_535)
FAR = 3  # times the largest magnitude of the other values

Missing = float | Sequence[float] | None  # the config's `missing`


def with_nan(values: np.ndarray, missing: Missing, path: Path) -> np.ndarray:
    """The values with NaN for all that are infinite or `missing`.

    A marker that `missing` does not name is refused, unless that is an empty list.
    """
    markers = [] if missing is None else np.ravel(missing).tolist()
    invalid = ~np.isfinite(values)
    for marker in markers:
        invalid |= values == marker
    if (missing is None or markers) and (suspect := likely_marker(values[~invalid])) is not None:
        named = [*markers, suspect] if markers else suspect
        raise InputError(
            f"{path} has the value {suspect} in {(values == suspect).sum():,} places, and no other "
            f"like it. If it stands for no data, set `missing: {named}` in the data set's entry. "
            "If it is a response, set `missing: []`."
        )
    return np.where(invalid, np.nan, values) if invalid.any() else values


def likely_marker(values: np.ndarray) -> int | None:
    """A whole number that is the only negative value, or a usual marker far from all others."""
    for extreme in (values.min(), values.max()) if values.size else ():
        if float(extreme).is_integer() and (others := values[values != extreme]).size:
            low, high = float(others.min()), float(others.max())
            is_far = float(extreme) in USUAL and abs(float(extreme)) > FAR * max(-low, high)
            if extreme < 0 <= low or is_far:
                return int(extreme)
    return None
