"""Readers of NSD's files. A damaged file is an error, never a partial result."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import h5py
import nibabel as nib
import numpy as np
from nibabel.spatialimages import HeaderDataError
from nibabel.wrapstruct import WrapStructError
from PIL import Image
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from striate.compute.constancy import is_constant
from striate.datasets.nsd.layout import SUBJECTS, TRIALS, stimulus_id
from striate.errors import InputError

Shape = tuple[int, ...]  # always in NIfTI's order: (x, y, z), then trials

# What the libraries raise on a file that is cut short or is not what its name says.
DAMAGE = (
    OSError,
    EOFError,
    LookupError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    zlib.error,
    BadZipFile,
    HeaderDataError,
    WrapStructError,
    MatReadError,
)


@contextmanager
def reading(name: object) -> Iterator[None]:
    try:
        yield
    except (InputError, FileNotFoundError):
        raise
    except DAMAGE as error:
        raise InputError(
            f"{name} cannot be read ({error}). Replace it with a whole copy of NSD's file."
        ) from error


@dataclass(frozen=True)
class Design:
    shared: list[str]  # the stimulus ids of the images meant for every subject
    shown: np.ndarray  # subjects × sessions × trials: an index into `shared`, or -1


def read_design(path: Path) -> Design:
    with reading(path), path.open("rb") as file:
        fields = loadmat(file)
        shared = fields["sharedix"].ravel()
        images = fields["subjectim"][:, fields["masterordering"].ravel().astype(int) - 1]
        index = np.full(max(images.max(), shared.max()) + 1, -1)
        index[shared] = np.arange(len(shared))
        return Design(
            shared=[stimulus_id(place, image) for place, image in enumerate(shared, start=1)],
            shown=index[images].reshape(len(SUBJECTS), -1, TRIALS),
        )


def read_volume(path: Path) -> np.ndarray:
    with reading(path):
        return nib.Nifti1Image.from_bytes(gzip.decompress(path.read_bytes())).get_fdata()


def check_png(path: Path) -> None:
    """Compares the file's own checksums, so that a damaged download is fetched again."""
    with reading(path), Image.open(path) as image:
        image.verify()


def betas_shape(path: Path) -> Shape:
    with reading(path):
        if path.suffix == ".hdf5":
            with h5py.File(path, "r", locking=False) as file:
                return file["betas"].shape[::-1]
        with gzip.open(path) as stream:
            return nib.Nifti1Image.from_stream(stream).shape


def check_shape(name: object, found: Shape, volume: Shape) -> None:
    if found != (*volume, TRIALS):
        raise InputError(
            f"{name} has the shape {found}, but the subject's ROI volume and {TRIALS} trials make "
            f"{(*volume, TRIALS)}. Take both files from the same subject's func1pt8mm folders."
        )


def check_signal(name: object, betas: np.ndarray) -> None:
    """A few voxels lack data in a session. If all do, the file is at fault."""
    low, high = betas.min(axis=0).astype(float), betas.max(axis=0).astype(float)
    if (is_constant(low, high) | np.isnan(low)).all():
        raise InputError(
            f"{name} holds no data in this ROI. Replace it with a whole copy of NSD's file."
        )


def read_betas(path: Path, volume: Shape, voxels: np.ndarray) -> np.ndarray:
    """One session's trials × voxels, for the voxels at these (x, y, z)."""
    check_shape(path, betas_shape(path), volume)
    with reading(path):
        betas = (read_hdf5 if path.suffix == ".hdf5" else read_nifti)(path, voxels)
    check_signal(path, betas)
    return betas


def read_hdf5(path: Path, voxels: np.ndarray) -> np.ndarray:
    with h5py.File(path, "r", locking=False) as file:
        betas = file["betas"]
        return np.column_stack([read_voxel(betas, voxel) for voxel in voxels])


def read_voxel(betas: h5py.Dataset, voxel: np.ndarray) -> np.ndarray:
    x, y, z = voxel.tolist()
    values = betas[:, z, y, x]  # MATLAB wrote the file, so its axes are reversed
    if not values.any() and betas.chunks == (TRIALS, 1, 1, 1):
        # HDF5 also gives zeros for a chunk that a damaged index has lost. This raises instead.
        betas.id.read_direct_chunk((0, z, y, x))
    return values


def read_nifti(path: Path, voxels: np.ndarray) -> np.ndarray:
    """Holds one trial's volume at a time."""
    where = tuple(voxels.T)
    with gzip.open(path) as stream:
        volumes = nib.Nifti1Image.from_stream(stream).dataobj
        betas = np.stack([volumes[..., trial][where] for trial in range(TRIALS)])
        stream.read()  # gzip compares its checksum only at the end
    return betas
