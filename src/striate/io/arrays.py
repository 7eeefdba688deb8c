"""One array of numbers out of a NumPy, HDF5 or MATLAB file."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from striate.errors import InputError, first_few, suggest
from striate.io.paths import require_file

SUFFIXES = (".npy", ".npz", ".h5", ".hdf5", ".hdf", ".mat")
MAX_VALUES = 2**33


def read_array(path: str | Path, key: str | None = None) -> np.ndarray:
    """The array named `key`, or the file's only array. Groups and structs nest as `a/b`.

    A MATLAB array has its axes as MATLAB shows them, less those of length one.
    """
    path = Path(path)
    with reading(path), open_variables(path, key) as variables:
        stored = variables[variable_name(variables, key, path)]
        if math.prod(np.shape(stored)) > MAX_VALUES:
            raise InputError(f"{path} holds over {MAX_VALUES:,} values. Save only those to score.")
        array = np.array(stored)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{path} holds {array.dtype} data. Save an array of real numbers.")
    return array


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names a damaged file, for which each format's library has exceptions of its own."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{path} cannot be read ({error}). Save it again, in the format that its name ends in."
        ) from error


@contextmanager
def open_variables(path: Path, wanted: str | None = None) -> Iterator[Mapping[str, Any]]:
    """A MATLAB file is read at once, so only its `wanted` variable is, if it has that one."""
    require_file(path)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is not an array file. Save it as {', '.join(SUFFIXES)}.")
    match path.suffix.lower():
        case ".npy":
            yield {"": np.lib.format.open_memmap(path, mode="r")}
        case ".npz":
            with np.load(path, allow_pickle=False) as archive:
                yield archive
        case ".mat":
            from pymatreader import read_mat

            alone = dict(leaves(read_mat(str(path), variable_names=[wanted]))) if wanted else {}
            yield alone if wanted in alone else dict(leaves(read_mat(str(path))))
        case _:
            with h5py.File(path, "r") as file:
                yield dict(leaves(file))


def leaves(group: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, member in group.items():
        if isinstance(member, Mapping):
            yield from leaves(member, f"{prefix}{name}/")
        elif not name.startswith("__"):  # a MATLAB file's own header
            yield prefix + name, member


def variable_name(variables: Mapping[str, Any], key: str | None, path: Path) -> str:
    names = list(variables)
    if key is None:
        if len(names) != 1:
            held = first_few(names, 20) or "no array"
            raise InputError(f"{path} holds {held}. Name one array with `key`.")
        return names[0]
    if names == [""]:
        raise InputError(f"{path} holds one array without a name. Remove `key`.")
    for name in (key, key.strip("/"), key.replace(".", "/")):
        if name in names:
            return name
    hint = suggest(key, names)
    listing = f" Its keys are {first_few(names, 20)}." if hint.endswith("?") else ""
    raise InputError(f"{path} has no key '{key}'.{listing} {hint}")


def named_after_colon(variables: Mapping[str, Any], key: str | None, path: Path) -> np.ndarray:
    """The numbers or the text that `file:key` names in the config."""
    if key is None and len(variables) > 1:
        raise InputError(
            f"{path} holds {first_few(variables, 20)}. Name one after a colon, as in "
            f"{path}:{next(iter(variables))}."
        )
    return np.array(variables[variable_name(variables, key, path)])


def as_texts(values: np.ndarray) -> list[str]:
    """Ids or names. MATLAB, and any column with gaps, stores the number 7 as 7.0."""

    def text(value: object) -> str:
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        return (value.decode() if isinstance(value, bytes) else str(value)).strip()

    return [text(value) for value in values.ravel().tolist()]
