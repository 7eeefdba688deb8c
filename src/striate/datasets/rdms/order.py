"""Which image each row of an RDM belongs to, where no list says so."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import h5py
import numpy as np
from natsort import natsort_keygen

from striate.errors import InputError, first_few
from striate.io.arrays import open_variables, reading, variable_name
from striate.io.stimulus_ids import Stimuli, pair
from striate.io.tables.columns import role

NATURAL = natsort_keygen()
# How programs sort a stimulus's id and its file's name. Each word can mean several of these.
ORDERS: dict[str, list[Callable[[str, str], Any]]] = {
    "natural": [
        lambda stimulus, _: NATURAL(stimulus),
        lambda stimulus, _: NATURAL(stimulus.casefold()),  # file browsers
    ],
    "alphabetical": [
        lambda _, file: file,  # Python's sorted, MATLAB's dir
        lambda stimulus, _: stimulus,
        lambda _, file: file.casefold(),
        lambda _, file: file.upper(),  # a folder as Windows lists it, with _ after the letters
    ],
}
LIST_THEM = "Set `stimuli` to a file that lists the ids in the order of the rows, one to a line."

RSATOOLBOX_RDMS, RSATOOLBOX_NAMES = "dissimilarities", "pattern_descriptors"


def sorted_stimuli(images: Mapping[str, Path], order: str | None, source: Path) -> list[str]:
    """The images in one of ORDERS, or in all of them if `order` is None. Any doubt is an error."""
    orders = [
        (name, sorted(images, key=lambda stimulus: key(stimulus, images[stimulus].name)))
        for name in ([order] if order else ORDERS)
        for key in ORDERS[name]
    ]
    first = orders[0][1]
    for name, other in orders:
        if other != first:
            a, b = next((a, b) for a, b in zip(first, other, strict=True) if a != b)
            if name == orders[0][0]:
                raise InputError(
                    f"The order of the rows of {source} is unclear: in {name} order, some programs "
                    f"put '{a}' before '{b}' and others after it. {LIST_THEM}"
                )
            raise InputError(
                f"{source} does not say which image each row belongs to. Set `stimuli: natural` if "
                f"'{a}' comes before '{b}', as in a file browser, or `stimuli: alphabetical` if it "
                "comes after, as from Python's sorted and MATLAB's dir. For any other order, set "
                "`stimuli` to a file that lists the ids, one to a line."
            )
    return first


def is_rsatoolbox(path: Path) -> bool:
    with reading(path):
        if not (path.is_file() and h5py.is_hdf5(path)):
            return False
        with h5py.File(path, "r") as file:
            return RSATOOLBOX_RDMS in file and RSATOOLBOX_NAMES in file


def row_labels(path: Path, key: str | None, known: list[str]) -> dict[str, list[str]]:
    """The lists in the file that give each row a label of its own, by their names.

    They are rsatoolbox's pattern descriptors, or else variables beside the RDMs that are named as a
    table's column of ids is, and any text that names an image for each row.
    """
    with reading(path):
        if is_rsatoolbox(path):
            with h5py.File(path, "r") as file:
                group = file[RSATOOLBOX_NAMES]  # rsatoolbox saves a tuple as an attribute
                return _labels({**group, **group.attrs})
        with open_variables(path) as variables:
            rdms = PurePosixPath(name := variable_name(variables, key, path))
            shape = np.shape(variables[name])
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
    stimuli = Stimuli(known)
    naming = {
        name: texts
        for name, texts in labels.items()
        if _has_rows(shape, len(texts)) and _names_images(name, texts, stimuli)
    }
    beside = {name: x for name, x in naming.items() if PurePosixPath(name).parent == rdms.parent}
    called = {name: texts for name, texts in labels.items() if _is_called_ids(name, rdms)}
    return called | (beside or naming)


def _labels(stored: Mapping[str, Any]) -> dict[str, list[str]]:
    """Those variables that are lists without repeats, as text."""
    labels = {}
    for name, variable in stored.items():
        with suppress(ValueError):  # a ragged cell array
            if (values := np.squeeze(np.array(variable))).ndim == 1:
                labels[name] = [
                    x.decode(errors="replace") if isinstance(x, bytes) else str(x) for x in values
                ]
    return {name: texts for name, texts in labels.items() if len(set(texts)) == len(texts)}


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


def _is_called_ids(name: str, rdms: PurePosixPath) -> bool:
    place = PurePosixPath(name)
    return place.parent == rdms.parent and role(place.name) == "stimulus"


def _is_text(variable: Any) -> bool:
    return (variable if hasattr(variable, "dtype") else np.array(variable)).dtype.kind in "OSU"


def _has_rows(shape: tuple[int, ...], count: int) -> bool:
    """Whether RDMs of this shape, square or condensed, are of `count` images."""
    return shape.count(count) >= 2 or max(shape, default=0) == count * (count - 1) // 2


def _names_images(name: str, texts: list[str], stimuli: Stimuli) -> bool:
    found = [text in stimuli for text in texts]
    # Numbers may count from 0 where the images count from 1, and `index` is rsatoolbox's own.
    if all(map(is_count, texts)):
        return all(found) and name != "index"
    return 2 * sum(found) > len(found)


def named_orders(labels: Mapping[str, list[str]], known: list[str], path: Path) -> list[list[str]]:
    """The stimuli of the rows, by each list of labels that names images."""
    stimuli = Stimuli(known)
    return [
        pair(texts, known, f"`{name}` in {path}")
        for name, texts in labels.items()
        if _names_images(name, texts, stimuli)
    ]


def refuse_unknown_labels(labels: Mapping[str, list[str]], path: Path) -> None:
    """Labels that name no image still show that the rows have an order of their own."""
    for name, texts in labels.items():
        if not all(map(is_count, texts)) or texts != sorted(texts, key=float):
            raise InputError(
                f"{path} labels its rows {first_few(texts, 3)} in `{name}`, and those are not the "
                f"images' file names. {LIST_THEM}"
            )


def refuse_pickled_lists(path: Path, key: str | None) -> None:
    """A column of text from pandas is saved as objects. It may well be the order of the rows."""
    if path.suffix.lower() != ".npz":
        return
    with reading(path), np.load(path, allow_pickle=False) as archive:
        rdms = archive[variable_name(archive, key, path)]
        for member in archive.zip.namelist():
            with archive.zip.open(member) as file:
                if np.lib.format.read_magic(file) != (1, 0):  # only for very long headers
                    continue
                shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            if dtype.kind == "O" and shape and _has_rows(rdms.shape, max(shape)):
                raise InputError(
                    f"`{Path(member).stem}` in {path} may name the rows, but it holds Python "
                    "objects, and reading those can run any code. Save it with .astype(str)."
                )


def is_count(text: str) -> bool:
    return text.removesuffix(".0").isdecimal()
