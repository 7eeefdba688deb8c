"""HDF5 files that say what they hold and in which version of the format.

They take no locks, which some NFS and Lustre mounts refuse. None is needed, since a file gets its
name only once it is whole and is never written again.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import h5py

from striate.errors import InputError
from striate.io.files import FORMAT_VERSION, REMAKE, atomic

ACCESS = {"locking": False, "rdcc_nbytes": 0}  # reads are large, so a cache only copies


@contextmanager
def create(path: Path, holds: str, stimuli: Sequence[str]) -> Iterator[h5py.File]:
    with atomic(path) as partial, h5py.File(partial, "w", track_order=True, **ACCESS) as file:
        file.attrs.update(holds=holds, format_version=FORMAT_VERSION)
        file.create_dataset("stimulus", data=list(stimuli), dtype=h5py.string_dtype())
        yield file


def read(path: Path, holds: str) -> h5py.File:
    try:
        file = h5py.File(path, "r", **ACCESS)
    except OSError as error:
        if error.errno or "file locking" in str(error):  # the system's refusal, not the content
            raise InputError(
                f"{path} cannot be opened ({error}). That is no sign of damage. Check that the "
                "file is there, that you may read it and that its disk is mounted."
            ) from error
        raise InputError(f"{path} cannot be read ({error}). {REMAKE}") from error
    if file.attrs.get("holds") != holds:
        raise InputError(
            f"{path} is not one of Striate's files of {holds}. Move it away, and the next run "
            "makes the right one."
        )
    if file.attrs["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later release. Upgrade Striate to read it.")
    return file


def content_digest(path: Path, holds: str) -> str:
    """Of the values in a file without groups. Its bytes differ between versions of HDF5."""
    checksum = hashlib.sha256()
    with read(path, holds) as file:
        checksum.update(str(sorted((k, str(value)) for k, value in file.attrs.items())).encode())
        for name, dataset in sorted(file.items()):
            is_text = h5py.check_string_dtype(dataset.dtype)
            checksum.update(f"{name} {dataset.shape} {dataset.dtype}".encode())
            checksum.update(str(strings(dataset)).encode() if is_text else dataset[:].tobytes())
    return checksum.hexdigest()


def strings(dataset: h5py.Dataset) -> list[str]:
    return list(dataset.asstr()[:])
