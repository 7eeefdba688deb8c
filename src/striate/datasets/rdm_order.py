"""Which image each row of an RDM belongs to, where no list says so."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from natsort import natsort_keygen

from striate.datasets.arrays import open_variables, reading
from striate.datasets.columns import role
from striate.datasets.pairing import Stimuli, pair
from striate.errors import InputError, first_few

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


def row_labels(path: Path, key: str | None) -> dict[str, list[str]]:
    """The lists in the file that give each row a label of its own, by their names.

    They are rsatoolbox's pattern descriptors, or else variables beside the RDMs that are named as a
    table's column of ids is.
    """
    stored = {}
    with reading(path):
        if is_rsatoolbox(path):
            with h5py.File(path, "r") as file:
                group = file[RSATOOLBOX_NAMES]  # rsatoolbox saves a tuple as an attribute
                stored = {name: np.array(x) for name, x in {**group, **group.attrs}.items()}
        else:
            parent = (key or "").replace(".", "/").strip("/").rpartition("/")[0]
            with open_variables(path) as variables:
                for name in variables:
                    if name.rpartition("/")[0] == parent and role(Path(name).name) == "stimulus":
                        with suppress(ValueError):  # objects, which only unpickling would read
                            stored[name] = np.squeeze(variables[name])
    texts = {
        name: [x.decode(errors="replace") if isinstance(x, bytes) else str(x) for x in values]
        for name, values in stored.items()
        if values.ndim == 1
    }
    return {name: labels for name, labels in texts.items() if len(set(labels)) == len(labels)}


def named_orders(labels: Mapping[str, list[str]], known: list[str], path: Path) -> list[list[str]]:
    """The stimuli of the rows, by each list of labels that names images."""
    stimuli, orders = Stimuli(known), []
    for name, texts in labels.items():
        found = [text in stimuli for text in texts]
        # Numbers may count from 0 where the images count from 1, and `index` is rsatoolbox's own.
        if all(map(is_count, texts)):
            names_images = all(found) and name != "index"
        else:
            names_images = 2 * sum(found) > len(found)
        if names_images:
            orders.append(pair(texts, known, f"`{name}` in {path}"))
    return orders


def refuse_unknown_labels(labels: Mapping[str, list[str]], path: Path) -> None:
    """Labels that name no image still show that the rows have an order of their own."""
    for name, texts in labels.items():
        if not all(map(is_count, texts)) or texts != sorted(texts, key=float):
            raise InputError(
                f"{path} labels its rows {first_few(texts, 3)} in `{name}`, and those are not the "
                f"images' file names. {LIST_THEM}"
            )


def is_count(text: str) -> bool:
    return text.removesuffix(".0").isdecimal()
