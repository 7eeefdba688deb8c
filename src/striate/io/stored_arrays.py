"""Arrays that stay on disk while some of their units are read, a block at a time."""

import math
import shlex
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import IO, Any, Literal, Self

import h5py
import numpy as np

from striate.errors import InputError
from striate.io.arrays import MAX_VALUES, leaves, read_array, reading, variable_name
from striate.io.paths import require_file

BLOCK_VALUES = 2**21
GLMSINGLE_BETAS = ("modelmd", "betasmd")  # in MATLAB and in Python
MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint")  # how the classes' names start
PICKLE = "cannot be read: it is a pickle, and opening one can run any code."

Block = tuple[slice, ...]


@dataclass(frozen=True)
class StoredArray:
    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[Block], np.ndarray]
    order: Literal["C", "F"] = "C"  # whether the last or the first axis changes fastest on disk
    chunks: tuple[int, ...] | None = None  # what HDF5 can only read whole
    has_checksum: bool = False  # which is compared only if no block is skipped
    name: str = ""  # of its variable

    @classmethod
    def in_memory(cls, array: np.ndarray) -> Self:
        return cls(array.shape, array.dtype, array.__getitem__, "F" if np.isfortran(array) else "C")

    def transposed(self) -> "StoredArray":
        return StoredArray(
            self.shape[::-1],
            self.dtype,
            lambda block: self.read(block[::-1]).T,
            "F" if self.order == "C" else "C",
            self.chunks and self.chunks[::-1],
            self.has_checksum,
            self.name,
        )

    def blocks(self) -> Iterator[Block]:
        """Blocks of whole chunks that cover the array, in the order in which they are stored."""
        if self.order == "F":
            yield from (block[::-1] for block in self.transposed().blocks())
            return
        steps = list(self.chunks or np.ones(len(self.shape), int))
        for axis in reversed(range(len(steps))):
            steps[axis] *= max(BLOCK_VALUES // math.prod(steps), 1)
            if steps[axis] < self.shape[axis]:
                break
            steps[axis] = self.shape[axis]
        yield from product(
            *(
                [slice(start, min(start + step, size)) for start in range(0, size, step)]
                for size, step in zip(self.shape, steps, strict=True)
            )
        )

    def pick(
        self, unit_axes: Sequence[int], units: np.ndarray, within: Mapping[int, range]
    ) -> np.ndarray:
        """The other axes × units. `units` count through `unit_axes`, the last changing fastest.

        `within` narrows any of the other axes.
        """
        others = [axis for axis in range(len(self.shape)) if axis not in unit_axes]
        spans = [within.get(axis, range(self.shape[axis])) for axis in others]
        shape = (*map(len, spans), len(units))
        if math.prod(shape) > MAX_VALUES:
            raise InputError(f"Over {MAX_VALUES:,} values would be read. Pick fewer with a `mask`.")
        grid = [self.shape[axis] for axis in unit_axes]
        places = np.unravel_index(units, grid) if grid else ()
        picked = None
        for block in self.blocks():
            inside = np.ones(len(units), bool)
            for axis, place in zip(unit_axes, places, strict=True):
                inside &= (block[axis].start <= place) & (place < block[axis].stop)
            if not inside.any() and not self.has_checksum:
                continue
            values = self.read(block).transpose(*others, *unit_axes)
            at = [x[inside] - block[axis].start for axis, x in zip(unit_axes, places, strict=True)]
            values = values[(..., *at)] if at else values[..., None]
            if picked is None:  # only now is it known what type a scaled image's values have
                picked = np.empty(shape, values.dtype.newbyteorder("="))
            shared = [_overlap(block[axis], span) for axis, span in zip(others, spans, strict=True)]
            source, target = [x for x, _ in shared], [x for _, x in shared]
            picked[tuple(target)][..., inside] = values[tuple(source)]
        return np.empty(shape) if picked is None else picked


def _overlap(block: slice, span: range) -> tuple[slice, slice]:
    """What the two have in common, counted from the start of each."""
    start = max(block.start, span.start)
    stop = max(start, min(block.stop, span.stop))
    return (
        slice(start - block.start, stop - block.start),
        slice(start - span.start, stop - span.start),
    )


@contextmanager
def open_array(path: Path, key: str | None) -> Iterator[StoredArray]:
    """The array named `key`, or else the file's only array, or else GLMsingle's betas.

    A MATLAB array has its axes as MATLAB shows them.
    """
    require_file(path)
    formats = {".npy": _npy, ".npz": _npz, ".mat": _matlab}
    with reading(path), formats.get(path.suffix.lower(), _hdf5)(path, key) as stored:
        yield stored


def _name(variables: Mapping[str, Any], key: str | None, path: Path) -> str:
    betas = [name for name in GLMSINGLE_BETAS if name in variables]
    return betas[0] if key is None and len(betas) == 1 else variable_name(variables, key, path)


@contextmanager
def _npy(path: Path, key: str | None) -> Iterator[StoredArray]:
    with path.open("rb") as file:
        stored = _numpy_stream(file, path)
        variable_name({"": stored}, key, path)
        yield stored


@contextmanager
def _npz(path: Path, key: str | None) -> Iterator[StoredArray]:
    with zipfile.ZipFile(path) as archive:
        members = {name.removesuffix(".npy"): name for name in archive.namelist()}
        with archive.open(members[name := _name(members, key, path)]) as file:
            yield replace(_numpy_stream(file, path), name=name)


def _numpy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    header = np.lib.format
    is_first_version = header.read_magic(file) == (1, 0)
    read_header = header.read_array_header_1_0 if is_first_version else header.read_array_header_2_0
    return read_header(file)


def refuse_pickled_list(path: Path) -> None:
    require_file(path)
    if path.suffix.lower() != ".npy":
        return
    with reading(path), path.open("rb") as file:
        if not _numpy_header(file)[2].hasobject:
            return
    code = (
        f"import numpy as np; np.savetxt({path.with_suffix('.txt').as_posix()!r}, 1 + np.ravel("
        f"np.load({path.as_posix()!r}, allow_pickle=True).item()['stimorder']), fmt='%d')"
    )
    raise InputError(
        f"{path} {PICKLE} Save the ids as text, one to a line. If it is GLMsingle's and you trust "
        "it, this line does so, counting the images from 1. Then let `stimuli` end in .txt:\n"
        + _command(code)
    )


def _command(code: str) -> str:
    quoted = shlex.quote(code) if set(code) & set('"$`!\\') else f'"{code}"'
    return f"python -c {quoted}"


def _numpy_stream(file: IO[bytes], path: Path) -> StoredArray:
    """Reads, since the pages of a memory map would count as the job's memory."""
    shape, is_fortran, dtype = _numpy_header(file)
    if dtype.hasobject:
        raise _pickled(path, is_dictionary=shape == () and path.suffix.lower() == ".npy")
    shape, start = shape[::-1] if is_fortran else shape, file.tell()

    def read(block: Block) -> np.ndarray:
        first = int(np.ravel_multi_index([each.start for each in block], shape))
        sizes = [each.stop - each.start for each in block]
        if file.tell() != (place := start + first * dtype.itemsize):
            file.seek(place)
        return np.frombuffer(file.read(math.prod(sizes) * dtype.itemsize), dtype).reshape(sizes)

    stored = StoredArray(shape, dtype, read, has_checksum=isinstance(file, zipfile.ZipExtFile))
    return stored.transposed() if is_fortran else stored


def _pickled(path: Path, *, is_dictionary: bool) -> InputError:
    cause = f"{path} {PICKLE}"
    if not is_dictionary:
        return InputError(f"{cause} Save an array of numbers, with NaN for no data.")
    converted = path.with_suffix(".npz").as_posix()
    code = (
        f"import numpy as np; np.savez({converted!r}, "
        f"betasmd=np.load({path.as_posix()!r}, allow_pickle=True).item()['betasmd'])"
    )
    return InputError(
        f"{cause} If it is GLMsingle's output and you trust it, run this line, and let `responses` "
        f"end in .npz:\n{_command(code)}"
    )


@contextmanager
def _hdf5(path: Path, key: str | None) -> Iterator[StoredArray]:
    with h5py.File(path, "r") as file:
        variables = dict(leaves(file))
        yield _of_dataset(variables[_name(variables, key, path)])


def _of_dataset(dataset: h5py.Dataset) -> StoredArray:
    shape, name = dataset.shape or (), dataset.name.rpartition("/")[2]
    return StoredArray(shape, dataset.dtype, dataset.__getitem__, "C", dataset.chunks, name=name)


@contextmanager
def _matlab(path: Path, key: str | None) -> Iterator[StoredArray]:
    import scipy.io

    if h5py.is_hdf5(path):  # version 7.3, which stores the axes in reverse
        with h5py.File(path, "r") as file:
            variables = dict(leaves({name: file[name] for name in file if name[0] != "#"}))
            dataset = variables[_name(variables, key, path)]
            if dataset.attrs.get("MATLAB_class", b"").decode().startswith(MATLAB_NUMBERS):
                yield _of_dataset(dataset).transposed()
                return
    else:  # earlier versions can only be read a whole variable at a time
        classes = {name: kind for name, _, kind in scipy.io.whosmat(path)}
        name = key or _name(classes, None, path)
        if classes.get(name, "").startswith(MATLAB_NUMBERS):
            values = scipy.io.loadmat(path, variable_names=[name])[name]
            yield replace(StoredArray.in_memory(values), name=name)
            return
    yield StoredArray.in_memory(read_array(path, key))  # from within a struct or a cell
