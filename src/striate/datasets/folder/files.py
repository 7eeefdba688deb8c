"""One file of responses, of any format, as repeats × trials × units."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from striate.datasets.folder.axes import as_trials, find_axes
from striate.datasets.folder.entry import Entry
from striate.datasets.folder.masks import Mask
from striate.datasets.folder.spikes import read_spikes
from striate.datasets.trials import Trials, read_response_table
from striate.errors import InputError
from striate.io import arrays, brain_files, nwb
from striate.io.brain_files import BrainFile
from striate.io.stored_arrays import GLMSINGLE_BETAS, StoredArray, open_array
from striate.io.tables import rows

FORMATS = (*rows.SUFFIXES, *arrays.SUFFIXES, *brain_files.SUFFIXES, nwb.SUFFIX)


@dataclass(frozen=True)
class Selection:
    """The units that any ROI's mask picks from a file."""

    indices: np.ndarray  # among all of the file's units
    voxels: np.ndarray  # the same, or as (x, y, z)
    in_roi: dict[str, np.ndarray]  # for each ROI, which of these units are its own
    volume: np.ndarray | None = None  # as in Responses
    affine: np.ndarray | None = None


@dataclass(frozen=True)
class ResponseFile:
    path: Path
    values: np.ndarray  # repeats × trials × units, with NaN for no data
    selection: Selection | None = None  # None for all units
    trials: Trials | None = None  # if the file says what was shown
    unit_ids: np.ndarray | None = None  # if the file numbers its units itself
    may_be_transposed: bool = False
    by_time: bool = False  # its trials are known to go by their onsets, as GLMsingle's do


def read_file(
    path: Path,
    key: str | None,
    masks: Mapping[str, Mask],
    entry: Entry,
    known: Sequence[str],
    read_as: Mapping[str, str],
) -> ResponseFile:
    """`masks` has each ROI's, or is empty. `known` are the ids of the images.

    `read_as` has the subject and the roi that the file is taken for.
    """
    name, listed = path.name.lower(), entry.stimuli is not None
    if not name.endswith(FORMATS):
        raise InputError(f"{path} has no known format. Save it as {', '.join(FORMATS)}.")
    if name.endswith(rows.SUFFIXES):
        reason = "is a table, whose columns `voxels` picks"
        entry.refuse("mask", "axes", "window", of=path, reason=reason)
        trials, values = read_response_table(
            path,
            key,
            known,
            listed=listed,
            missing=entry.missing,
            voxels=entry.voxels,
            read_as=read_as,
        )
        return ResponseFile(path, values[None], trials=trials)
    entry.refuse("voxels", of=path, reason="is no table, so only a `mask` can pick its units")
    if name.endswith(nwb.SUFFIX):
        entry.refuse("axes", "missing", of=path, reason="holds spike times")
        return _read_nwb(path, key, masks, entry, known)
    if "time" not in (entry.axes or []):
        entry.refuse("window", of=path, reason="has no time among its `axes`")
    with _open(path, key) as file:
        return _read_array(file, path, masks, entry)


@contextmanager
def _open(path: Path, key: str | None) -> Iterator[BrainFile]:
    if path.name.lower().endswith(arrays.SUFFIXES):
        with open_array(path, key) as array:
            yield BrainFile(array, hemisphere=brain_files.hemisphere_of(path))
    elif key is not None:
        raise InputError(f"{path} holds one array without a name. Remove `key`.")
    else:
        with brain_files.open_brain_file(path) as file:
            yield file


def _read_array(
    file: BrainFile, path: Path, masks: Mapping[str, Mask], entry: Entry
) -> ResponseFile:
    _require_numbers(file.array, path)
    masks = {roi: mask.arranged_like(file, path) for roi, mask in masks.items()}
    readings = {find_axes(file, entry.axes, mask, path) for mask in masks.values()}
    readings = readings or {find_axes(file, entry.axes, None, path)}
    if len(readings) > 1:
        raise InputError(f"The ROIs' masks fit different axes of {path}. Name them with `axes`.")
    (axes,), selection = readings, _select(masks)
    if selection is None:
        units = np.arange(math.prod(file.array.shape[axis] for axis in axes.units))
    else:
        units = selection.indices
    values = as_trials(file, axes, units, entry.window, entry.missing, path)
    by_time = file.array.name in GLMSINGLE_BETAS
    return ResponseFile(
        path, values, selection, may_be_transposed=axes.may_be_transposed, by_time=by_time
    )


def _require_numbers(array: StoredArray, path: Path) -> None:
    if array.dtype.kind not in "biuf":
        raise InputError(f"{path} holds {array.dtype} data. Save an array of real numbers.")
    if not array.shape or 0 in array.shape:
        raise InputError(f"{path} has the shape {array.shape}. Save it as trials × voxels.")


def _read_nwb(
    path: Path, key: str | None, masks: Mapping[str, Mask], entry: Entry, known: Sequence[str]
) -> ResponseFile:
    with nwb.open_nwb(path) as file:
        ids = file.unit_ids
        for mask in masks.values():
            if not mask.fits(ids.shape):
                raise InputError(
                    f"{path} has {len(ids)} units, which does not fit {mask.describe()}. Name a "
                    f"column of its units, as in `mask: {path}:location`."
                )
        selection = _select(masks)
        units = np.arange(len(ids)) if selection is None else selection.indices
        trials, rates = read_spikes(file, key, units, entry, known)
    return ResponseFile(path, rates[None], selection, trials, ids[units])


def _select(masks: Mapping[str, Mask]) -> Selection | None:
    if not masks:
        return None
    of_roi = {roi: np.flatnonzero(mask.inside) for roi, mask in masks.items()}
    indices = np.unique(np.concatenate(list(of_roi.values())))
    in_roi = {roi: np.isin(indices, own) for roi, own in of_roi.items()}
    mask = next(iter(masks.values()))
    if mask.inside.ndim not in (2, 3):
        return Selection(indices, indices, in_roi)
    voxels = np.column_stack(np.unravel_index(indices, mask.inside.shape))
    volume = None if mask.file.affine is None else np.array(mask.inside.shape)
    return Selection(indices, voxels, in_roi, volume, mask.file.affine)
