"""Which rows of the features, responses and groups that `score` is given belong to one image."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from natsort import natsorted

from striate.api.known_images import BY_SUBFOLDER, KnownImages, images_of
from striate.errors import InputError, first_few
from striate.io.paths import repeated
from striate.io.stimulus_ids import natural_rows, pair
from striate.io.tables.columns import role

GROUPS, IMAGES = "`groups`", "`images`"  # their names among the inputs
BY_POSITION = "If the rows are in the same order already, pass .to_numpy()."


def paired_rows(
    layers: Mapping[str, Any],
    responses: Mapping[str, Any],
    groups: Any,
    images: KnownImages | None,
    strict: bool = False,
) -> tuple[dict[str, Any], dict[str, Any], list[str] | None, KnownImages | None]:
    """The same four, with their rows in the natural order of the ids, which the folds follow.

    `images` name the rows of layers that have no ids. If None, a layer's own are returned. If
    `strict`, it is an error that a folder's natural and alphabetical orders differ.
    """
    features = {f"layer '{name}'": with_id_index(x) for name, x in layers.items()}
    others = {f"subject '{name}'": with_id_index(y) for name, y in responses.items()}
    if groups is not None:
        is_keyed = isinstance(groups, Mapping | pd.Series)
        others[GROUPS] = pd.Series(groups) if is_keyed else np.array(list(groups), object)
    ids = {name: ids_of(values) for name, values in (features | others).items()}
    plain = [name for name, own in ids.items() if own is None]
    if images is None:
        own = ((name, images_of(x)) for name, x in features.items())
        source, images = next(((name, each) for name, each in own if each), ("", None))
    else:
        unnamed = {name: x for name, x in features.items() if ids[name] is None}
        require_equal_lengths({IMAGES: images.stimuli} | unnamed)
        source, features = IMAGES, {IMAGES: np.array(images.stimuli)} | features
        ids = {IMAGES: images.stimuli} | ids | dict.fromkeys(unnamed, images.stimuli)
    if images and images.other_order and plain:
        message = (
            f"The rows of {plain[0]} have no ids. They may follow the images in their natural "
            f"order ({first_few(images.stimuli, 3)}), or {images.other_order}. If it is the first, "
            "give the images as striate.list_images(folder). If not, list the files in the order "
            "of these rows."
        )
        if strict or images.other_order == BY_SUBFOLDER:
            raise InputError(message)
        warnings.warn(f"{message} The first is assumed.", stacklevel=3)
    rows = chosen_rows(features, others, ids)
    taken = features | others
    for name, order in rows.items():
        is_layer = name in features and can_stream(taken[name])
        taken[name] = Reordered(taken[name], order) if is_layer else take(taken[name], order)
    return (
        {name: taken[f"layer '{name}'"] for name in layers},
        {name: taken[f"subject '{name}'"] for name in responses},
        None if groups is None else group_labels(taken[GROUPS]),
        images.take(rows[source]) if images and source in rows else images,
    )


def group_labels(labels: Any) -> list[str]:
    """As text, as a table's are, since the folds follow their sorted order."""
    if pd.isna(labels).any():
        raise InputError(
            f"`groups` has no label for {pd.isna(labels).sum()} images. Give each a group; an "
            "image that belongs to none gets a label of its own."
        )
    return [str(int(x) if isinstance(x, float) and x.is_integer() else x) for x in labels.tolist()]


def with_id_index(values: Any) -> Any:
    """A frame's column of ids, which must not be scored, becomes its index."""
    if isinstance(values, pd.DataFrame):
        columns = [name for name in values.columns if role(str(name)) == "stimulus"]
        if len(columns) == 1:
            return values.set_index(columns[0])
    return values


def ids_of(values: Any) -> list[str] | None:
    """None for a plain array, and for a frame with the default index."""
    if not isinstance(values, pd.DataFrame | pd.Series):
        images = images_of(values)
        return None if images is None else images.stimuli
    counts_rows = values.index.equals(pd.RangeIndex(len(values)))
    if counts_rows and role(str(values.index.name)) != "stimulus":
        return None
    return [str(label) for label in values.index]


def chosen_rows(
    features: Mapping[str, Any], others: Mapping[str, Any], ids: Mapping[str, list[str] | None]
) -> dict[str, list[int]]:
    """The rows to take from each input that is not in the natural order of the ids."""
    inputs = {**features, **others}
    labelled = {name: own for name, own in ids.items() if own is not None}
    first, known = next(iter(labelled.items()), ("", []))
    if labelled and first not in features:
        require_equal_lengths(inputs)
        require_natural_order(first, known)
    for name, own in labelled.items():
        if own != known:
            labelled[name] = stimuli_of(name, inputs[name], own, known)
    unlike = [name for name, own in labelled.items() if own != known]
    if not unlike:
        require_equal_lengths(inputs)
        order = natural_rows(known)
        return {} if order == sorted(order) else dict.fromkeys(inputs, order)
    if plain := [name for name in inputs if name not in labelled]:
        raise InputError(
            f"The images of {unlike[0]} are not those of {first} in the same order, and "
            f"{plain[0]} has no ids to say which of the two it follows. Give it as a DataFrame or "
            "Series with the ids as its index, or put all rows in one order with DataFrame.loc."
        )
    shown = {stimulus for name in others if name != GROUPS for stimulus in labelled[name]}
    ordered = dict.fromkeys(known[row] for row in natural_rows(known))
    stimuli = [stimulus for stimulus in ordered if stimulus in shown]
    rows = {name: rows_of(name, own, stimuli) for name, own in labelled.items() if own != stimuli}
    if unseen := [stimulus for stimulus in known if stimulus not in shown]:
        message = f"{len(unseen)} images have no responses and are left out: {first_few(unseen)}."
        warnings.warn(message, stacklevel=4)
    return rows


def stimuli_of(name: str, values: Any, ids: list[str], known: list[str]) -> list[str]:
    """The stimulus that each row names, by the rules for a table's ids."""
    is_frame = isinstance(values, pd.DataFrame | pd.Series)
    try:
        stimuli = pair(ids, known, name)
    except InputError as error:
        mend = BY_POSITION if is_frame else "To pair its rows by position, pass a .copy() of it."
        raise InputError(f"{error} {mend}") from None
    is_numbered = is_frame and values.index.name is None and values.index.dtype.kind in "iu"
    if is_numbered and stimuli != known:
        raise InputError(
            f"The index of {name} may hold stimulus ids or the row numbers of a sorted table. "
            f"If they are ids, say so with .rename_axis('stimulus'). {BY_POSITION}"
        )
    return stimuli


def rows_of(name: str, own: list[str], stimuli: list[str]) -> list[int]:
    if twice := repeated(own):
        raise InputError(
            f"{name} has several rows for {first_few(twice)}. Keep one for each image. "
            "striate.compare averages repeats of the responses itself."
        )
    row_of = {stimulus: row for row, stimulus in enumerate(own)}
    if absent := [stimulus for stimulus in stimuli if stimulus not in row_of]:
        raise InputError(
            f"{name} has no row for {first_few(absent)}. Keep only the images that all have, "
            "with DataFrame.loc."
        )
    return [row_of[stimulus] for stimulus in stimuli]


def can_stream(values: Any) -> bool:
    return (type(values) is np.ndarray or hasattr(values, "chunks")) and values.ndim == 2


class Reordered:
    """A layer with its rows in another order. It may be too large to copy, or lie on disk."""

    def __init__(self, layer: Any, rows: list[int]) -> None:
        self.layer, self.rows = layer, np.array(rows, dtype=int)
        self.shape, self.dtype = (len(rows), layer.shape[1]), layer.dtype

    def __getitem__(self, key: tuple[Any, Any]) -> np.ndarray:
        images, units = key
        return self.layer[:, units][self.rows[images]]


def take(values: Any, rows: list[int]) -> Any:
    if isinstance(values, pd.DataFrame | pd.Series):
        return values.iloc[rows]
    # Neither a list nor an HDF5 dataset can be indexed by rows in any order.
    return values[rows] if hasattr(values, "reshape") else np.asarray(values)[rows]


def require_equal_lengths(inputs: Mapping[str, Any]) -> None:
    (first, rows), *others = ((name, len(values)) for name, values in inputs.items())
    for name, count in others:
        if count != rows:
            raise InputError(
                f"{first} has {rows} rows but {name} has {count}. "
                "Each needs one row per image, in the same order."
            )


def require_natural_order(name: str, ids: list[str]) -> None:
    """Features without ids are often derived from `activations`, and so in a folder's order."""
    mend = (
        "Name the features' rows with `images`, the folder or the list of files that they came "
        f"from. {BY_POSITION}"
    )
    if ids != natsorted(ids):
        raise InputError(
            f"{name} has ids ({first_few(ids, 3)}), but the features have none to pair them with. "
            + mend
        )
    if ids != sorted(ids):
        warnings.warn(
            f"The features have no ids, so they are taken to be in the order of {name} "
            f"({first_few(ids, 3)}), which is not alphabetical. {mend}",
            stacklevel=5,
        )
