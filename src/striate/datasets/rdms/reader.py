"""`kind: rdms`: a folder of images, and each subject's dissimilarities between them."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from striate.compute.constancy import is_constant
from striate.datasets.missing import Missing, markers_among_pairs
from striate.datasets.rdms import order as rdm_order
from striate.datasets.trials import read_trial_list
from striate.errors import InputError, first_few
from striate.io.arrays import read_array
from striate.io.images import list_images
from striate.io.paths import fill, locate, repeated, require_own_data, subject_names

log = logging.getLogger(__name__)

ROUNDING = 1e-4  # of the largest dissimilarity
PICKLES = (".pkl", ".pickle")


class RdmReader:
    """Takes the config's keys. It is no dataclass, as `stimuli` is also the name of a method."""

    def __init__(
        self,
        *,
        images: str,
        rdms: str,
        key: str | None = None,
        subjects: Sequence[object] | None = None,
        stimuli: str | Sequence[object] | None = None,
        measure: str | None = None,
        missing: Missing = None,
    ) -> None:
        self.images = locate(images)
        self.pattern, self.key, self.listing = rdms, key, stimuli
        self.measure, self.missing = measure, missing
        self.subjects = None if subjects is None else subject_names(subjects)
        self.is_per_subject = "{subject}" in f"{rdms} {key}"
        if self.is_per_subject and subjects is None:
            raise InputError(f"The RDMs in {rdms} go by {{subject}}. List the `subjects`.")

    def stimuli(self, rois: Sequence[str]) -> dict[str, Path]:
        """The images to score. Reads every file, so that a bad one stops the run at its start."""
        require_own_data("roi", rois, rdms=self.pattern, key=self.key)
        images = list_images(self.images)
        shown = set(self._order(self.subjects[0] if self.subjects else "{subject}", rois[0]))
        stimuli = {stimulus: path for stimulus, path in images.items() if stimulus in shown}
        for roi in rois:
            self.rdms(roi, list(stimuli))
        if unseen := [stimulus for stimulus in images if stimulus not in shown]:
            log.warning(
                "%d of the %d images in %s have no row in the RDMs and are left out: %s.",
                *(len(unseen), len(images), self.images, first_few(unseen)),
            )
        return stimuli

    def rdms(self, roi: str, stimuli: Sequence[str]) -> dict[str, np.ndarray]:
        """Each subject's square RDM, with its rows in the order of `stimuli`."""
        if not (self.subjects and self.is_per_subject):
            return self._read_file("{subject}", roi, stimuli, self.subjects)
        return {name: self._read_file(name, roi, stimuli, [name])[name] for name in self.subjects}

    def _read_file(
        self, subject: str, roi: str, stimuli: Sequence[str], names: list[str] | None
    ) -> dict[str, np.ndarray]:
        (path, key), order = self._place(subject, roi), self._order(subject, roi)
        source = f"{path} ({key})" if key else str(path)
        row_of = {stimulus: row for row, stimulus in enumerate(order)}
        if absent := [stimulus for stimulus in stimuli if stimulus not in row_of]:
            raise InputError(f"{source} has no rows for {first_few(absent)}. Correct `stimuli`.")
        stack = _stack(read_array(path, key), len(order), source)
        names = names or [f"sub-{number:02}" for number in range(1, len(stack) + 1)]
        if len(names) != len(stack):
            raise InputError(
                f"{source} holds {len(stack)} RDMs for the subjects {first_few(names)}. "
                "Give `subjects` one name for each RDM."
            )
        rows = [row_of[stimulus] for stimulus in stimuli]
        rdms = {}
        for name, rdm in zip(names, stack, strict=True):
            title = f"The RDM of {name} in {source}"
            square = _square(rdm, order, self.measure, self.missing, title)
            rdms[name] = square[np.ix_(rows, rows)]
        return rdms

    def _place(self, subject: str, roi: str) -> tuple[Path, str | None]:
        """The file, and the RDMs' key in it."""
        path = locate(self.pattern, subject, roi)
        if path.suffix.lower() in PICKLES:
            raise InputError(
                f"{path} is a pickle, which can run any code when it is read. Save the RDMs as "
                '.npy or, in rsatoolbox, with rdms.save("rdms.h5", file_type="hdf5").'
            )
        if self.key is not None:
            return path, fill(self.key, subject, roi)
        return path, rdm_order.RSATOOLBOX_RDMS if rdm_order.is_rsatoolbox(path) else None

    def _order(self, subject: str, roi: str) -> list[str]:
        """Each row's stimulus, by the config and by the file's own labels, which must agree."""
        images, (path, key) = list_images(self.images), self._place(subject, roi)
        labels = rdm_order.row_labels(path, key, list(images))
        named = rdm_order.named_orders(labels, list(images), path)
        is_word = isinstance(self.listing, str) and self.listing in rdm_order.ORDERS
        if (self.listing is None or is_word) and not named:
            rdm_order.refuse_pickled_lists(path, key)
        if self.listing is None and not named:
            rdm_order.refuse_unknown_labels(labels, path)
            return rdm_order.sorted_stimuli(images, None, path)
        if (self.listing is None or is_word) and any(order != named[0] for order in named):
            raise InputError(
                f"{path} names its rows in several ways ({first_few(labels)}), which disagree. "
                + rdm_order.LIST_THEM
            )
        if self.listing is None:
            source, order = str(path), named[0]
        elif is_word:
            source = f"`stimuli: {self.listing}`"
            order = rdm_order.sorted_stimuli(images, str(self.listing), path)
        else:
            listed = read_trial_list(self.listing, list(images), subject, roi)
            source, order = listed.source, listed.shown
        if twice := repeated(order):
            raise InputError(
                f"{source} repeats {first_few(twice)}. An RDM has one row per stimulus."
            )
        if named and order not in named:
            raise InputError(
                f"{path} names its rows itself ({first_few(named[0], 3)}), and {source} disagrees. "
                f"Remove `stimuli` or, if the file's list ({first_few(labels)}) is not the order "
                "of the rows, save the RDMs without it."
            )
        return order


def _stack(array: np.ndarray, count: int, source: str) -> np.ndarray:
    """Subjects × images × images, or subjects × pairs."""
    array, pairs = array.squeeze(), count * (count - 1) // 2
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


def _square(
    rdm: np.ndarray, stimuli: list[str], measure: str | None, missing: Missing, name: str
) -> np.ndarray:
    """The symmetric matrix of dissimilarities, with a zero diagonal."""
    rows, columns = np.triu_indices(len(stimuli), k=1)  # the order of scipy's and MATLAB's pdist
    rdm = rdm.astype(np.float64)
    if missing is not None:
        rdm[np.isin(rdm, missing)] = np.nan
    upper, lower = (rdm, rdm) if rdm.ndim == 1 else (rdm[rows, columns], rdm[columns, rows])
    filled = [half for half in (upper, lower) if np.nan_to_num(half).any()] or [upper]
    upper, lower = filled[0], filled[-1]

    def pairs(chosen: np.ndarray) -> str:
        return first_few(f"{stimuli[rows[k]]}–{stimuli[columns[k]]}" for k in chosen.nonzero()[0])

    if (gaps := ~np.isfinite(upper) | ~np.isfinite(lower)).any():
        raise InputError(f"{name} is missing, NaN or infinite for {pairs(gaps)}. Fill every pair.")
    if not upper.size or is_constant(upper.min(), upper.max()):
        raise InputError(f"{name} has the same value for all pairs. Check the file.")
    if (missing is None or np.size(missing)) and (markers := markers_among_pairs(upper)):
        raise InputError(
            f"{name} has {first_few(markers)} for {pairs(np.isin(upper, markers))}, unlike its "
            "other values. If that stands for no data, fill those pairs or save the RDMs without "
            "their images. If it is a real value, set `missing: []` in the data set's entry."
        )
    rounding = ROUNDING * np.abs(upper).max()
    if (uneven := np.abs(upper - lower) > rounding).any():
        raise InputError(
            f"{name} is not symmetric for {pairs(uneven)}. Save the mean of it and its transpose."
        )
    within_one = np.abs(upper).max() <= 1 + ROUNDING
    if measure == "similarity":
        # Correlations give the usual 1 − r. Tiny values would be lost in the rounding of that.
        upper = (1 if within_one and np.ptp(upper) > ROUNDING else upper.max()) - upper
    elif rdm.ndim == 2 and np.median(np.diag(rdm)) > max(np.median(upper), rounding):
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
    return square
