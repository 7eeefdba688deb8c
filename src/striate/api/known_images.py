"""The images behind the arrays that `activations` returns, so that `score` can pair by their ids.

The arrays are plain, and users take them out of their dict. So each is remembered by its identity
for as long as it lives. One that is derived from it, or changed in place, is not known.
"""

import unicodedata
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from striate.datasets.near_duplicates import Signature, signatures
from striate.io.images import list_images

Files = str | Path | Sequence[str | Path]  # a folder, or a list of files


def image_paths(images: Files) -> list[Path]:
    if isinstance(images, str | Path):
        return list(list_images(images).values())
    return [Path(path) for path in images]


@dataclass(frozen=True)
class KnownImages:
    """For each row, the id and what shows near duplicates, which outlasts a temporary file."""

    stimuli: list[str]
    signatures: list[Signature]

    @classmethod
    def read(cls, paths: Sequence[Path]) -> Self:
        stimuli = [unicodedata.normalize("NFC", path.stem) for path in paths]
        if len(set(stimuli)) < len(set(paths)):  # such as cats/1.png and dogs/1.png
            stimuli = [path.as_posix() for path in paths]
        return cls(stimuli, list(signatures(paths)))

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
