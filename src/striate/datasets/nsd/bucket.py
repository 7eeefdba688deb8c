"""NSD at an http(s) address: small files whole, and of each session only an ROI's voxels."""

import hashlib
import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from striate.datasets.nsd.files import Shape, check_shape, check_signal, read_voxel, reading
from striate.errors import InputError
from striate.io.files import atomic
from striate.io.http import Client
from striate.io.remote_hdf5 import RemoteFile, read_dataset

T = TypeVar("T")


class Bucket:
    """Each address has its own folder in the cache, laid out like the bucket."""

    def __init__(self, root: str, cache: Path) -> None:
        self.root = root
        self._cache = cache / digest(root.encode())
        self._client = Client()

    def path(self, key: str) -> Path:
        return self._cache / key

    def load(self, key: str, read: Callable[[Path], T]) -> T:
        def download() -> bytes:
            with named(key):
                return self._client.get(f"{self.root}/{key}")

        return self._cached(key, self.path(key), download, read)

    def session_shape(self, key: str) -> Shape:
        for finished in self._cache.glob(f"{key}.*.npz"):
            with suppress(InputError):
                return tuple(unpack(finished, "shape").tolist())
        with self._open(key) as remote:
            return shape_of(remote)

    def session(self, key: str, volume: Shape, voxels: np.ndarray) -> np.ndarray:
        def fetch() -> bytes:
            with self._open(key) as remote:
                shape = shape_of(remote)
                check_shape(remote.url, shape, volume)
                reads = [partial(read_voxel, voxel=voxel) for voxel in voxels]
                betas = np.column_stack(read_dataset(remote, "betas", reads))
                check_signal(remote.url, betas)
                return pack(betas, shape)

        region = digest(json.dumps([volume, voxels.tolist()]).encode())
        path = self.path(f"{key}.{region}.npz")
        return self._cached(key, path, fetch, partial(unpack, name="betas"))

    @contextmanager
    def _open(self, key: str) -> Iterator[RemoteFile]:
        url = f"{self.root}/{key}.hdf5"
        with named(f"{key}.hdf5"), reading(url):
            yield RemoteFile(self._client, url)

    def _cached(
        self, key: str, path: Path, fetch: Callable[[], bytes], read: Callable[[Path], T]
    ) -> T:
        """`read(path)`. The file is fetched if it is absent or damaged, and kept only if whole."""
        if path.is_file():
            with suppress(InputError):
                return read(path)
        content = fetch()
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic(path, shared=True) as unfinished:  # jobs may share a cache
            unfinished.write_bytes(content)
        try:
            return read(path)
        except InputError as error:
            path.unlink(missing_ok=True)
            raise InputError(str(error).replace(str(path), f"{self.root}/{key}")) from error


def shape_of(remote: RemoteFile) -> Shape:
    return read_dataset(remote, "betas", [lambda betas: betas.shape[::-1]])[0]


@contextmanager
def named(key: str) -> Iterator[None]:
    """Reports a missing file by its key."""
    try:
        yield
    except FileNotFoundError as error:
        raise FileNotFoundError(key) from error


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def pack(betas: np.ndarray, shape: Shape) -> bytes:
    """As .npz, which unlike .npy has a checksum."""
    np.savez(buffer := io.BytesIO(), betas=betas, shape=shape)
    return buffer.getvalue()


def unpack(path: Path, name: str) -> np.ndarray:
    with reading(path), path.open("rb") as file:
        return np.load(file, allow_pickle=False)[name]
