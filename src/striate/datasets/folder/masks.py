"""Which of a file's units make up an ROI: from a mask, or from an atlas and its labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from striate.errors import InputError, first_few
from striate.io import arrays, brain_files, nwb
from striate.io.brain_files import BrainFile
from striate.io.paths import split_key
from striate.io.stored_arrays import StoredArray

GRID_TOLERANCE = 1e-3  # mm; affines are stored in float32
LABEL_TOLERANCE = 0.01  # a file may store whole numbers scaled


@dataclass(frozen=True)
class Mask:
    source: str
    inside: np.ndarray  # of booleans: x × y × z, or one for each vertex or unit
    file: BrainFile
    labels: frozenset[str] = frozenset()  # all that the atlas uses, by number and by name

    def describe(self) -> str:
        if self.file.is_open_ended:
            return f"{self.source}, whose vertices run up to {len(self.inside) - 1}"
        return f"{self.source}, whose shape is {self.inside.shape}"

    def fits(self, grid: Sequence[int]) -> bool:
        if self.file.is_open_ended:
            return len(without_ones(grid)) == 1 and max(grid) >= len(self.inside)
        return without_ones(grid) == without_ones(self.inside.shape)

    def arranged_like(self, responses: BrainFile, path: Path) -> Self:
        """With its voxels or grayordinates in the order of the responses'."""
        own = self.file
        if own.hemisphere and responses.hemisphere and own.hemisphere != responses.hemisphere:
            raise InputError(
                f"{self.source} is of the {own.hemisphere} hemisphere, but {path} is of the "
                f"{responses.hemisphere}. Put {{recording}} for the hemisphere into both paths."
            )
        if responses.grayordinates is not None and own.unit_axes is not None:
            return self._on_grayordinates(responses.grayordinates, path)
        if own.is_open_ended and own.hemisphere and not responses.hemisphere:
            raise InputError(
                f"{self.source} counts the vertices of one hemisphere, but {path} may hold both. "
                "If it holds one, put lh or rh into its name or its folder's. Otherwise give a "
                "mask with a value for each of its vertices."
            )
        if own.affine is not None and responses.affine is not None and self.inside.ndim == 3:
            return self._on_grid(responses.affine, path)
        return self

    def _on_grid(self, affine: np.ndarray, path: Path) -> Self:
        from nibabel import orientations

        inside, own = self.inside, np.asarray(self.file.affine)
        turn = orientations.io_orientation(np.linalg.pinv(affine) @ own)
        if not np.isnan(turn).any():  # flipping and swapping axes moves no voxel
            own = own @ orientations.inv_ornt_aff(turn, inside.shape)
            inside = orientations.apply_orientation(inside, turn)
        if not np.allclose(own, affine, rtol=0, atol=GRID_TOLERANCE):
            raise InputError(
                f"{self.source} and {path} have different affines. Resample the mask to the "
                "responses' grid."
            )
        return replace(self, inside=inside, file=replace(self.file, affine=own))

    def _on_grayordinates(self, wanted: Any, path: Path) -> Self:
        """An atlas often lacks the subcortex, and either file may lack the medial wall."""
        own = self.file.grayordinates
        if own is None:
            raise InputError(
                f"{path} is a CIFTI file, so {self.source} must be one too: a .dlabel.nii or a "
                ".dscalar.nii, as wb_command -cifti-create-label makes."
            )
        meshes = own.nvertices.keys() & wanted.nvertices.keys()
        is_same_space = all(own.nvertices[name] == wanted.nvertices[name] for name in meshes)
        if own.affine is not None and wanted.affine is not None:
            is_same_space &= np.allclose(own.affine, wanted.affine, rtol=0, atol=GRID_TOLERANCE)
        if not is_same_space:
            raise InputError(
                f"{self.source} and {path} have different meshes or grids. Resample the mask to "
                "the responses' space."
            )
        chosen = set(_places(own[self.inside])) if self.inside.any() else set()
        return replace(self, inside=np.array([place in chosen for place in _places(wanted)]))


def _places(grayordinates: Any) -> list[tuple[Any, ...]]:
    """Each one's brain structure, and its vertex or its voxel there."""
    columns = grayordinates.name, grayordinates.vertex, *grayordinates.voxel.T
    return list(zip(*(column.tolist() for column in columns), strict=True))


def without_ones(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)


def read_mask(source: str, labels: Sequence[int | str] | None) -> Mask:
    """`source` is a path, or `file:key`. `labels` are those of the ROI, if it is an atlas."""
    name, key = split_key(source)
    file, values = _read(Path(name), key)
    grid = values.shape if file.unit_axes is None else [values.shape[x] for x in file.unit_axes]
    if values.size != np.prod(grid):
        raise InputError(f"{source} holds several maps, of the shape {values.shape}. Save one.")
    is_volume = file.affine is not None or len(without_ones(grid)) > 1
    values = np.nan_to_num(values.astype(float)).reshape(grid if is_volume else -1)
    if labels is None:
        return Mask(source, _binary(values, file, source), file)
    numbers = np.rint(values).astype(int)
    if np.abs(values - numbers).max() > LABEL_TOLERANCE:
        raise InputError(
            f"{source} holds fractions, so it is no atlas. If you resampled it, do so again by "
            "nearest neighbour."
        )
    called = {x: file.label_names.get(x, str(x)) for x in np.unique(numbers).tolist()}
    # Numbers that only stand in for a list of text are not the user's labels.
    known_as = {x: {name} if file.is_text else {str(x), name} for x, name in called.items()}
    spelling = str.casefold if file.is_text else str  # text is typed by hand: V1 and v1
    wanted = {spelling(str(label)) for label in labels}
    chosen = [number for number, names in known_as.items() if wanted & set(map(spelling, names))]
    return Mask(source, np.isin(numbers, chosen), file, frozenset().union(*known_as.values()))


def _binary(values: np.ndarray, file: BrainFile, source: str) -> np.ndarray:
    levels = np.unique(values[values != 0])
    if len(levels) > 1 and np.abs(levels - np.rint(levels)).max() > LABEL_TOLERANCE:
        raise InputError(
            f"{source} holds fractions from {levels[0]:.2g} to {levels[-1]:.2g}, as a map of "
            "probabilities or an interpolated mask does. Choose a threshold, and save a mask that "
            "is 1 above it and 0 elsewhere."
        )
    if len(levels) > 1 or (levels < 0).any() or file.is_text:
        names = [file.label_names.get(x) or f"{x:g}" for x in levels.tolist()]
        raise InputError(
            f"{source} holds {first_few(names)}. If it is an atlas, pick each ROI's labels, as in "
            "`labels: {V1: [1, 2]}`. Otherwise save a mask that is 1 in the ROI and 0 elsewhere."
        )
    return values != 0


def _read(path: Path, key: str | None) -> tuple[BrainFile, np.ndarray]:
    name = path.name.lower()
    if name.endswith(brain_files.SUFFIXES + brain_files.LABEL_SUFFIXES):
        with brain_files.open_brain_file(path) as file:
            return file, np.array(file.array.read(tuple(map(slice, file.array.shape))))
    if name.endswith(nwb.SUFFIX):
        with nwb.open_nwb(path) as spikes:
            values = arrays.named_after_colon(spikes.unit_columns(), key, path)
    elif name.endswith(arrays.SUFFIXES):
        with arrays.reading(path), arrays.open_variables(path, key) as variables:
            values = arrays.named_after_colon(variables, key, path)
    else:
        formats = brain_files.SUFFIXES + brain_files.LABEL_SUFFIXES + arrays.SUFFIXES
        raise InputError(f"{path} has no known format of a mask. Save it as {', '.join(formats)}.")
    if values.dtype.kind in "biuf":
        return BrainFile(StoredArray.in_memory(values)), values
    # Text, such as the name of each unit's area.
    names, numbers = np.unique(arrays.as_texts(values), return_inverse=True)
    values, label_names = numbers.reshape(values.shape) + 1, dict(enumerate(names.tolist(), 1))
    return BrainFile(StoredArray.in_memory(values), label_names=label_names, is_text=True), values
