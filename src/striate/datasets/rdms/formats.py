"""What a file of RDMs holds: their values, and whatever it says about their rows and subjects."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZipFile

import h5py
import numpy as np

from striate.datasets.rdms.order import names_images
from striate.errors import InputError, first_few
from striate.io import arrays
from striate.io.paths import repeated
from striate.io.stimulus_ids import Stimuli, pair
from striate.io.tables import rows
from striate.io.tables.columns import role
from striate.io.tables.matrices import read_matrix

PICKLES = (".pkl", ".pickle")
RSATOOLBOX_RDMS, RSATOOLBOX_ROWS = "dissimilarities", "pattern_descriptors"
CROSS_VALIDATED = ("crossnobis", "poisson_cv")  # rsatoolbox's distances that may be negative


@dataclass(frozen=True)
class RdmFile:
    """The RDMs under one key of a file."""

    values: np.ndarray  # square or condensed, alone or stacked
    labels: dict[str, list[str]] = field(default_factory=dict)  # lists with a label for each row
    unreadable: str | None = None  # the name of a list that may be such labels, but is pickled
    descriptors: dict[str, list[str]] | None = None  # rsatoolbox's lists, with a label for each RDM
    measure: str | None = None


def read_rdm_file(
    path: Path, keys: Iterable[str | None], stimuli: Stimuli
) -> dict[str | None, RdmFile]:
    """All keys at once, as a MATLAB file can only be parsed whole."""
    if path.suffix.lower() in PICKLES:
        raise InputError(
            f"{path} is a pickle, which can run any code when it is read. Save the RDMs as "
            '.npy or, in rsatoolbox, with rdms.save("rdms.h5", file_type="hdf5").'
        )
    if path.suffix.lower() in rows.SUFFIXES:
        return {sheet: _from_table(path, sheet, stimuli) for sheet in keys}
    with arrays.reading(path):
        if path.is_file() and h5py.is_hdf5(path):
            with h5py.File(path, "r") as file:
                if RSATOOLBOX_RDMS in file and RSATOOLBOX_ROWS in file:
                    return {key: _from_rsatoolbox(file, key, path) for key in keys}
        with arrays.open_variables(path) as variables:
            return {key: _from_variables(variables, key, path, stimuli) for key in keys}


def _from_table(path: Path, sheet: str | None, stimuli: Stimuli) -> RdmFile:
    values, beside, above = read_matrix(path, sheet, stimuli)
    labels = {"the first column": beside, "the header": above}
    given = {name: texts for name, texts in labels.items() if texts is not None}
    naming = {name: texts for name, texts in given.items() if names_images(name, texts, stimuli)}
    for name, texts in given.items():
        ids = pair(texts, stimuli.ids, path) if name in naming else texts
        if twice := repeated(ids):
            raise InputError(
                f"{path} repeats {first_few(twice)} in {name}. Save each RDM as a square table of "
                "its own, with one row and one column for each image."
            )
    if len(naming) == 2:
        return _aligned(values, *(pair(texts, stimuli.ids, path) for texts in naming.values()))
    if not naming and beside and above and beside != above:
        raise InputError(
            f"{path} labels its rows {first_few(beside, 3)} and its columns {first_few(above, 3)}. "
            "Label both with the images' file names."
        )
    if given:
        values = _completed(values, len(next(iter((naming or given).values()))), path)
    return RdmFile(values, naming or given)


def _aligned(values: np.ndarray, beside: list[str], above: list[str]) -> RdmFile:
    """The columns may have another order, and a triangle may lack its empty row and column."""
    with_row = set(beside)
    rowless = [stimulus for stimulus in above if stimulus not in with_row]
    order = rowless + beside if above[0] in rowless else beside + rowless
    row_of = {stimulus: row for row, stimulus in enumerate(order)}
    square = np.full((len(order), len(order)), np.nan)
    square[np.ix_([row_of[each] for each in beside], [row_of[each] for each in above])] = values
    return RdmFile(square, {"the labels": order})


def _completed(values: np.ndarray, count: int, path: Path) -> np.ndarray:
    """A matrix with labels on one side, with the empty last row or column that a triangle lacks."""
    lacking = count - np.array(values.shape)
    diagonal = np.diag(values)
    halves = np.triu(values, 1), np.tril(values, -1)
    is_triangle = not all(np.nan_to_num(half).any() for half in halves)
    # Values on a triangle's diagonal show that it starts one row or column late.
    is_shifted = is_triangle and len(np.unique(diagonal[~np.isnan(diagonal)].round(6))) > 1
    if is_shifted or not set(lacking) <= {0, 1}:
        raise InputError(
            f"{path} has {len(values)} rows and {values.shape[1]} columns of values, which are no "
            f"whole RDM of its {count} labels. Give each image a row and a column, and label both."
        )
    return np.pad(values, [(0, lacking[0]), (0, lacking[1])], constant_values=np.nan)


def _from_rsatoolbox(file: h5py.File, key: str | None, path: Path) -> RdmFile:
    def members(name: str) -> dict[str, Any]:
        """rsatoolbox saves text and tuples as attributes."""
        return {**file[name], **file[name].attrs} if name in file else {}

    if key is not None and key.strip("/") != RSATOOLBOX_RDMS:
        raise InputError(f"{path} is rsatoolbox's, and has no RDMs under '{key}'. Remove `key`.")
    values = np.atleast_2d(file[RSATOOLBOX_RDMS][()])
    # `descriptors` hold for every RDM of the file.
    described = _lists(members("descriptors") | members("rdm_descriptors"))
    descriptors = {
        name: np.broadcast_to(texts, len(values)).tolist()
        for name, texts in described.items()
        if len(texts) in (1, len(values))
    }
    is_distance = str(file.attrs.get("dissimilarity_measure")) in CROSS_VALIDATED
    return RdmFile(
        values,
        _labels(members(RSATOOLBOX_ROWS)),
        descriptors=descriptors,
        measure="dissimilarity" if is_distance else None,
    )


def _from_variables(
    variables: Mapping[str, Any], key: str | None, path: Path, stimuli: Stimuli
) -> RdmFile:
    """Labels are variables called as a column of ids is, or text with an image for each row."""
    rdms = PurePosixPath(name := arrays.variable_name(variables, key, path))
    if (values := np.array(variables[name])).dtype.kind not in "biuf":
        raise InputError(f"{path} holds {values.dtype} data. Save an array of real numbers.")
    # A group or struct with RDMs of its own, such as another subject's, has its own order.
    places = map(PurePosixPath, variables)
    apart = {each.parent for each in places if each.name == rdms.name} - {rdms.parent}
    stored = {}
    for name in variables:
        if PurePosixPath(name).parent not in apart:
            with suppress(ValueError):  # objects, which only unpickling would read
                if _is_called_ids(name, rdms) or _is_text(variables[name]):
                    stored[name] = variables[name]
    labels = _labels(stored | _text_attributes(path, rdms))
    naming = {
        name: texts
        for name, texts in labels.items()
        if _has_rows(values.shape, len(texts)) and names_images(name, texts, stimuli)
    }
    beside = {name: x for name, x in naming.items() if PurePosixPath(name).parent == rdms.parent}
    called = {name: texts for name, texts in labels.items() if _is_called_ids(name, rdms)}
    return RdmFile(values, called | (beside or naming), _pickled_list(path, values.shape))


def _lists(stored: Mapping[str, Any]) -> dict[str, list[str]]:
    """Those variables that are lists or single values, as text."""
    lists = {}
    for name, variable in stored.items():
        with suppress(ValueError):  # a ragged cell array
            if (values := np.squeeze(np.array(variable))).ndim <= 1:
                lists[name] = [
                    x.decode(errors="replace") if isinstance(x, bytes) else str(x)
                    for x in np.atleast_1d(values)
                ]
    return lists


def _labels(stored: Mapping[str, Any]) -> dict[str, list[str]]:
    """Those variables that are lists without repeats, as text."""
    return {name: x for name, x in _lists(stored).items() if len(set(x)) == len(x) > 1}


def _text_attributes(path: Path, rdms: PurePosixPath) -> dict[str, Any]:
    """Those of an HDF5 file's RDMs and of the groups around them."""
    if path.suffix.lower() == ".mat" or not h5py.is_hdf5(path):
        return {}
    with h5py.File(path, "r") as file:
        return {
            str(rdms.parent / f"{place.name}@{name}"): x
            for place in (rdms, *rdms.parents)
            for name, x in file[str(place)].attrs.items()
            if _is_text(x)
        }


def _pickled_list(path: Path, rdms: tuple[int, ...]) -> str | None:
    """A column of text from pandas is saved as objects. It may well be the order of the rows."""
    if path.suffix.lower() != ".npz":
        return None
    with ZipFile(path) as archive:
        for member in archive.namelist():
            with archive.open(member) as file:
                if np.lib.format.read_magic(file) != (1, 0):  # only for very long headers
                    continue
                shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            if dtype.kind == "O" and shape and _has_rows(rdms, max(shape)):
                return Path(member).stem
    return None


def _is_called_ids(name: str, rdms: PurePosixPath) -> bool:
    place = PurePosixPath(name)
    return place.parent == rdms.parent and role(place.name) == "stimulus"


def _is_text(variable: Any) -> bool:
    return (variable if hasattr(variable, "dtype") else np.array(variable)).dtype.kind in "OSU"


def _has_rows(shape: tuple[int, ...], count: int) -> bool:
    """Whether RDMs of this shape, square or condensed, are of `count` images."""
    return shape.count(count) >= 2 or max(shape, default=0) == count * (count - 1) // 2
