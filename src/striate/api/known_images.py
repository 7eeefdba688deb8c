"""The images behind the arrays that `activations` returns, so that `score` can pair by their ids.

The arrays are plain, and users take them out of their dict. So each is remembered by its identity
for as long as it lives. One that is derived from it, or changed in place, is not known.
"""

import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

import numpy as np

from striate.datasets.near_duplicates import Signature, signatures
from striate.errors import InputError
from striate.io.images import image_ids, list_images, write_images
from striate.io.stimulus_ids import id_order

# A folder; a list of files; an array of images; or {id: a file or one image's array}.
Images = str | Path | Sequence[str | Path] | np.ndarray | Mapping[str, Any]
BY_SUBFOLDER = "subfolder by subfolder"


class ImageFiles(NamedTuple):
    stimuli: list[str]
    paths: list[Path]
    other_order: str = ""  # in which a user might also list this folder's images


@contextmanager
def image_files(images: Images) -> Iterator[ImageFiles]:
    """Arrays become files for the while, and count from 1 if not named."""
    if isinstance(images, str | Path):
        found = list_images(images)
        yield ImageFiles(list(found), list(found.values()), other_order(list(found.values())))
        return
    members: list[Any] = list(images.values()) if isinstance(images, Mapping) else list(images)
    names = [str(name) for name in images] if isinstance(images, Mapping) else None
    if not members:
        raise InputError("Give at least one image.")
    if all(isinstance(member, str | Path) for member in members):
        paths = list(map(Path, members))
        yield ImageFiles(names or image_ids(paths), paths)
        return
    if len({np.shape(member) for member in members}) > 1:
        raise InputError("Give the images as a folder, as files, or as arrays of one shape.")
    with TemporaryDirectory(prefix="striate-") as folder:
        paths = [Path(folder, f"{row + 1}.png") for row in range(len(members))]
        write_images(np.array([np.asarray(member) for member in members]), paths)
        yield ImageFiles(names or [path.stem for path in paths], paths)


def other_order(paths: list[Path]) -> str:
    """`paths` are in the order of `list_images`."""
    folders = [folder for folder, _ in groupby(path.parent.as_posix() for path in paths)]
    if folders != sorted(set(folders), key=id_order):
        return BY_SUBFOLDER
    return "" if paths == sorted(paths) else "alphabetically, with 10 before 2"


@dataclass(frozen=True)
class KnownImages:
    """For each row, the id and what shows near duplicates, which outlasts a temporary file."""

    stimuli: list[str]
    signatures: list[Signature]
    other_order: str = ""

    @classmethod
    def read(cls, files: ImageFiles) -> Self:
        return cls(files.stimuli, list(signatures(files.paths)), files.other_order)

    def take(self, rows: Sequence[int]) -> "KnownImages":
        return KnownImages([self.stimuli[k] for k in rows], [self.signatures[k] for k in rows])


_known: dict[int, tuple[KnownImages, np.ndarray]] = {}  # by id(array), with the sums of its rows


def images_of(array: Any) -> KnownImages | None:
    if id(array) not in _known:
        return None
    images, sums = _known[id(array)]
    return images if np.array_equal(array.sum(axis=-1), sums, equal_nan=True) else None


class Activations(dict[str, np.ndarray]):
    """{layer: images × units}. `stimuli` holds the ids of the images that were given, in order."""

    stimuli: list[str]

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled or deep copy, such as one from another process, knows its images too."""
        known = {name: images for name, array in self.items() if (images := images_of(array))}
        return with_images, (dict(self), getattr(self, "stimuli", []), known)


def with_images(
    layers: Mapping[str, np.ndarray], stimuli: Sequence[str], known: Mapping[str, KnownImages]
) -> Activations:
    for name, images in known.items():
        _known[id(layers[name])] = images, layers[name].sum(axis=-1)
        weakref.finalize(layers[name], _known.pop, id(layers[name]), None)
    found = Activations(layers)
    found.stimuli = list(stimuli)
    return found
