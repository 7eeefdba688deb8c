"""From an array of RDMs in any layout to checked, square matrices of dissimilarities."""

import numpy as np

from striate.compute.constancy import is_constant
from striate.datasets.missing import Missing, markers_among_pairs
from striate.errors import InputError, first_few

ROUNDING = 1e-4  # of the largest dissimilarity


def stacked(array: np.ndarray, count: int, source: str, *, subjects_first: bool) -> np.ndarray:
    """Subjects × images × images, or subjects × pairs, for `count` images.

    `subjects_first` says that the format has them there, so that a square array leaves no doubt.
    """
    pairs = count * (count - 1) // 2
    if subjects_first and array.shape[1:] == (pairs,):
        return array
    array = array.squeeze()
    readings = []
    for shape in (count, count), (pairs,):
        if array.shape == shape:
            return array[np.newaxis]
        if array.shape[1:] == shape and array.size:
            readings.append(array)
        if array.shape[:-1] == shape and array.size:
            readings.append(np.moveaxis(array, -1, 0))
    if not readings:
        raise InputError(
            f"{source} has the shape {array.shape}, but an RDM of the {count} images is {count} × "
            f"{count}, or {pairs} values if condensed. If the RDMs cover only some of the images, "
            "list those under `stimuli`."
        )
    if len(readings) > 1:
        raise InputError(
            f"{source} has the shape {array.shape}, so the subjects may come first or last. "
            "Save a file for each subject, and put {subject} into `rdms`."
        )
    return readings[0]


def dissimilarities(
    rdm: np.ndarray, stimuli: list[str], measure: str | None, missing: Missing, name: str
) -> tuple[list[str], np.ndarray]:
    """The stimuli that have any data, and their symmetric matrix with a zero diagonal.

    `rdm` is square or condensed, and its rows are `stimuli`.
    """
    rdm = rdm.astype(np.float64)
    if missing is not None:
        rdm[np.isin(rdm, missing)] = np.nan
    upper, lower = _halves(rdm, len(stimuli))
    rows, columns = np.triu_indices(len(stimuli), k=1)
    seen = np.union1d(rows[~np.isnan(upper)], columns[~np.isnan(upper)])
    if not seen.size:
        raise InputError(f"{name} has no values. Check the file.")
    among_seen = np.isin(rows, seen) & np.isin(columns, seen)
    upper, lower, stimuli = upper[among_seen], lower[among_seen], [stimuli[row] for row in seen]
    rows, columns = np.triu_indices(len(stimuli), k=1)

    def pairs(chosen: np.ndarray) -> str:
        return first_few(f"{stimuli[rows[k]]}–{stimuli[columns[k]]}" for k in chosen.nonzero()[0])

    if (gaps := ~np.isfinite(upper) | ~np.isfinite(lower)).any():
        raise InputError(
            f"{name} is missing, NaN or infinite for {pairs(gaps)}. Fill every pair, or leave all "
            "pairs of an image empty and set `intersect: true`."
        )
    if is_constant(upper.min(), upper.max()):
        raise InputError(f"{name} has the same value for all pairs. Check the file.")
    if (missing is None or np.size(missing)) and (markers := markers_among_pairs(upper)):
        raise InputError(
            f"{name} has {first_few(markers)} for {pairs(np.isin(upper, markers))}, unlike its "
            f"other values. If that stands for no data, set `missing: {markers}` in the data set's "
            "entry. If it is a real value, set `missing: []`."
        )
    rounding = ROUNDING * np.abs(upper).max()
    if (uneven := np.abs(upper - lower) > rounding).any():
        raise InputError(
            f"{name} is not symmetric for {pairs(uneven)}. Save the mean of it and its transpose."
        )
    within_one = np.abs(upper).max() <= 1 + ROUNDING
    filled = np.union1d(rows[upper != 0], columns[upper != 0])
    if (missing is None or np.size(missing)) and len(filled) < len(stimuli):
        raise InputError(
            f"{name} is 0 for all pairs of {first_few(np.delete(stimuli, filled))}. If that stands "
            "for no data, set `missing: 0` and `intersect: true`. If it is a real value, set "
            "`missing: []`."
        )
    if measure == "similarity":
        if rdm.ndim == 2 and np.median(np.diag(rdm)[seen]) <= upper.min() + rounding:
            raise InputError(
                f"{name} is lowest on its diagonal, so it seems to hold dissimilarities. Remove "
                "`measure` or, if they are similarities whose diagonal was set to 0, add "
                "`ignore_diagonal: true`."
            )
        # Correlations give the usual 1 − r. Tiny values would be lost in the rounding of that.
        upper = (1 if within_one and np.ptp(upper) > ROUNDING else upper.max()) - upper
    elif rdm.ndim == 2 and np.median(np.diag(rdm)[seen]) > max(np.median(upper), rounding):
        raise InputError(
            f"{name} is largest on its diagonal, so it holds similarities. "
            "Set `measure: similarity`."
        )
    elif measure is None and within_one and upper.min() < -rounding:
        raise InputError(
            f"{name} runs from {upper.min():.2g} to {upper.max():.2g}, as correlations do. Set "
            "`measure: similarity` if larger values mean more alike, or `measure: dissimilarity` "
            "if they are distances, which may be negative when cross-validated."
        )
    square = np.zeros((len(stimuli), len(stimuli)))
    square[rows, columns] = square[columns, rows] = upper
    return stimuli, square


def _halves(rdm: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's value above the diagonal and below it. Where one is empty, the other counts."""
    rows, columns = np.triu_indices(count, k=1)  # the order of scipy's and MATLAB's pdist
    halves = [rdm] if rdm.ndim == 1 else [rdm[rows, columns], rdm[columns, rows]]
    filled = [half for half in halves if np.nan_to_num(half).any()] or halves
    upper, lower = filled[0], filled[-1]
    return np.where(np.isnan(upper), lower, upper), np.where(np.isnan(lower), upper, lower)
