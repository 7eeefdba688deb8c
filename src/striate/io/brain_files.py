"""Volumes and surfaces: NIfTI, MGH, GIFTI and CIFTI, and FreeSurfer's labels and annotations."""

import gzip
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from striate.errors import InputError
from striate.io.arrays import reading
from striate.io.paths import require_file
from striate.io.stored_arrays import Block, StoredArray

SUFFIXES = (".nii", ".nii.gz", ".mgh", ".mgz", ".gii")
LABEL_SUFFIXES = (".label", ".annot")
# What each hemisphere is called in the names of files, by FreeSurfer, BIDS and others.
HEMISPHERES = {"left": ("lh", "L", "left"), "right": ("rh", "R", "right")}


@dataclass(frozen=True)
class BrainFile:
    """An array, and whatever its format says about it."""

    array: StoredArray
    unit_axes: tuple[int, ...] | None = None  # those of the voxels or vertices
    affine: np.ndarray | None = None  # a volume's, from (x, y, z) to millimetres
    hemisphere: str | None = None  # a surface's
    grayordinates: Any = None  # CIFTI's: nibabel's BrainModelAxis
    label_names: dict[int, str] = field(default_factory=dict)  # an atlas's
    is_text: bool = False  # the numbers only stand for `label_names`
    is_open_ended: bool = False  # a .label lists vertices, but not how many the surface has


@contextmanager
def open_brain_file(path: Path) -> Iterator[BrainFile]:
    import nibabel

    require_file(path)
    with reading(path):
        match path.suffix.lower():
            case ".label":
                inside = np.bincount(nibabel.freesurfer.read_label(path), minlength=1) > 0
                yield _surface(inside, hemisphere_of(path), is_open_ended=True)
            case ".annot":
                labels, _, names = nibabel.freesurfer.read_annot(path)
                label_names = {label: name.decode() for label, name in enumerate(names)}
                yield _surface(labels, hemisphere_of(path), label_names=label_names)
            case ".gii":  # nibabel reads all of it at once
                yield _gifti(nibabel.load(path), path)
            case ".gz" | ".mgz":
                # One open stream, or each block would be unzipped from the start.
                kind: Any = type(nibabel.load(path))
                with gzip.open(path) as stream:
                    yield _image(kind.from_stream(stream), path)
                    stream.seek(0, os.SEEK_END)  # gzip compares its checksum only there
            case _:
                yield _image(nibabel.load(path), path)


def _image(image: Any, path: Path) -> BrainFile:
    import nibabel

    shape = tuple(map(int, image.shape))
    array = StoredArray(shape, image.get_data_dtype(), image.dataobj.__getitem__, "F")
    if isinstance(image, nibabel.Cifti2Image):
        return _cifti(image, array, path)
    unit_axes = tuple(range(min(len(shape), 3)))
    if shape[1:3] != (1, 1):
        return BrainFile(array, unit_axes, image.affine)
    # A surface, as a column of vertices. FreeSurfer's affine then means nothing.
    affine = None if isinstance(image, nibabel.MGHImage) else image.affine
    return BrainFile(array, unit_axes, affine, hemisphere_of(path))


def _surface(values: np.ndarray, hemisphere: str | None, **facts: Any) -> BrainFile:
    return BrainFile(StoredArray.in_memory(values), (0,), hemisphere=hemisphere, **facts)


def hemisphere_of(path: Path, structure: str = "") -> str | None:
    """From a GIFTI file's anatomical structure, or else from the file's or its folder's name."""
    if structure in ("CortexLeft", "CortexRight"):
        return structure.removeprefix("Cortex").lower()
    for name in path.name, path.parent.name:
        words = set(re.split(r"[._-]", name))
        if sides := [side for side, names in HEMISPHERES.items() if words & set(names)]:
            return sides[0] if len(sides) == 1 else None
    return None


def _gifti(image: Any, path: Path) -> BrainFile:
    """It has an array of vertices for each trial, or one array of vertices × trials."""
    arrays = [each.data for each in image.darrays]
    is_other = any(image.get_arrays_from_intent(x) for x in ("pointset", "triangle", "node index"))
    if is_other or len({each.shape for each in arrays}) != 1:
        raise InputError(
            f"{path} does not hold a value for every vertex in each of its arrays. Give a "
            ".func.gii, .shape.gii or .label.gii file."
        )
    stated = "AnatomicalStructurePrimary"
    hemisphere = hemisphere_of(
        path, image.meta.get(stated) or image.darrays[0].meta.get(stated, "")
    )
    if len(arrays) == 1:
        names = {each.key: getattr(each, "label", "") for each in image.labeltable.labels}
        return _surface(arrays[0], hemisphere, label_names=names)

    def read(block: Block) -> np.ndarray:
        return np.stack([each[block[:-1]] for each in arrays[block[-1]]], axis=-1)

    array = StoredArray((*arrays[0].shape, len(arrays)), arrays[0].dtype, read, "F")
    return BrainFile(array, (0,), hemisphere=hemisphere)


def _cifti(image: Any, array: StoredArray, path: Path) -> BrainFile:
    from nibabel.cifti2 import BrainModelAxis, LabelAxis, ParcelsAxis

    axes = [image.header.get_axis(index) for index in range(image.ndim)]
    spatial = [i for i, axis in enumerate(axes) if isinstance(axis, BrainModelAxis | ParcelsAxis)]
    if len(spatial) != 1:
        raise InputError(f"{path} holds connectivity. Give a .dscalar.nii or .dtseries.nii file.")
    places = axes[spatial[0]]
    tables = [axis.label[0] for axis in axes if isinstance(axis, LabelAxis)]
    return BrainFile(
        array,
        tuple(spatial),
        grayordinates=places if isinstance(places, BrainModelAxis) else None,
        label_names={label: name for table in tables for label, (name, _) in table.items()},
    )
