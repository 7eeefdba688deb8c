"""Numbers that stand for "no data", such as −1 among spike counts."""

from collections.abc import Sequence

import numpy as np

from striate.errors import InputError, first_few

# What labs write for "no data": a row of nines, or the last value of an integer type.
NINES = (99, 999, 9999, 99_999, 999_999)
USUAL = (*NINES, *(-nines for nines in NINES), -128, 255, -32_768, 32_767, 65_535)
FAR = 3  # times the largest magnitude of the other values
FEW = 3  # the most markers that one file is expected to use
NEARLY_ALL = 0.9
RARE = 0.1  # of the pairs; a rating scale's only negative level is more common
SAMPLE = 1000

Missing = float | Sequence[float] | None  # the config's `missing`
IN_CONFIG = "set `missing: {}` in the data set's entry"


def with_nan(
    values: np.ndarray, missing: Missing, source: object, setting: str = IN_CONFIG
) -> np.ndarray:
    """The values with NaN for all that are infinite or `missing`.

    A marker that `missing` does not name is refused, unless that is an empty list.
    """
    markers = [] if missing is None else np.ravel(missing).tolist()
    invalid = ~np.isfinite(values)
    for marker in markers:
        invalid |= values == marker
    valid = values[~invalid] if invalid.any() else values.ravel(order="K")
    if (missing is None or markers) and (suspects := likely_markers(valid)):
        named = [*markers, *suspects]
        raise InputError(
            f"{source} has {first_few(suspects)} in {np.isin(valid, suspects).sum():,} places, "
            "unlike its other values. If that stands for no data, "
            f"{setting.format(named if named[1:] else named[0])}. If it is a response, "
            f"{setting.format([])}."
        )
    return np.where(invalid, np.nan, values) if invalid.any() else values


def likely_markers(values: np.ndarray) -> list[int]:
    """Usual markers far from the other values, or else codes in place of negative values."""
    if not values.size or values.min() == values.max():
        return []
    if far := far_markers(values):
        return far
    negative = values[values < 0]
    codes = codes_among(negative) if negative.size < values.size else []
    # Counts less a baseline have such a tail.
    is_tail = codes == [-3, -2, -1] and np.mean(negative == -1) < NEARLY_ALL
    return [] if is_tail else codes


def far_markers(values: np.ndarray) -> list[int]:
    """One of USUAL, with any codes of its size: they must not hide each other."""
    low, high = float(values.min()), float(values.max())
    for marker in sorted(USUAL, key=abs):
        if low <= marker <= high and (values == marker).any():
            is_large = (values >= abs(marker) / FAR) | (values <= -abs(marker) / FAR)
            if not is_large.all() and marker in (codes := codes_among(values[is_large])):
                rest = np.abs(values[~is_large].astype(float)).max()
                recurs = np.sum(values == marker) > max(FEW, is_large.sum() / 2)
                if recurs or min(map(abs, codes)) > FAR * rest:
                    return codes
    return []


def codes_among(values: np.ndarray) -> list[int]:
    """The few whole numbers that all the values are, or the one that nearly all are."""
    if not values.size:
        return []
    # A sample shows measurements for what they are, without sorting millions of them.
    kinds, counts = np.unique(values[:: 1 + values.size // SAMPLE], return_counts=True)
    commonest = kinds[counts.argmax()]
    if len(kinds) <= FEW:
        kinds = np.unique(values)
    if len(kinds) <= FEW and (kinds == np.round(kinds)).all():
        return [int(kind) for kind in kinds]
    if float(commonest).is_integer() and np.mean(values == commonest) >= NEARLY_ALL:
        return [int(commonest)]
    return []


def markers_among_pairs(pairs: np.ndarray) -> list[int]:
    """The markers in an RDM, which may well hold categories, ratings or negative distances."""
    suspects = likely_markers(pairs) or _tied_outliers(pairs)
    is_suspect = np.isin(pairs, suspects)
    levels = np.unique(pairs[~is_suspect])
    if not suspects or len(levels) < 2:  # two categories may have any two values
        return []
    step = np.diff(levels).min()
    continues_scale = 0 < levels[0] - max(suspects) <= step
    is_level = continues_scale and (len(suspects) > 1 or is_suspect.mean() > RARE)
    return [] if is_level else suspects


def _tied_outliers(pairs: np.ndarray) -> list[int]:
    """A whole number that recurs well outside values that seldom tie, as −1 among correlations."""
    for extreme in pairs.min(), pairs.max():
        rest = pairs[pairs != extreme]
        if extreme.is_integer() and 2 <= pairs.size - rest.size < rest.size:
            is_below = extreme < min(0, rest.min() - np.ptp(rest) / FAR)
            is_above = extreme > max(1, FAR * np.abs(rest).max())
            if (is_below or is_above) and 2 * len(np.unique(rest)) > rest.size:
                return [int(extreme)]
    return []
