"""A copy of NSD on disk, in the bucket's layout."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from striate.datasets.nsd.files import Shape, betas_shape, read_betas
from striate.datasets.nsd.layout import BETA_SUFFIXES

T = TypeVar("T")


@dataclass(frozen=True)
class LocalCopy:
    """Every method raises FileNotFoundError for a file that is not there."""

    root: Path

    def path(self, key: str) -> Path:
        return self.root / key

    def load(self, key: str, read: Callable[[Path], T]) -> T:
        if not self.path(key).is_file():
            raise FileNotFoundError(key)
        return read(self.path(key))

    def session_shape(self, key: str) -> Shape:
        return betas_shape(self._session_path(key))

    def session(self, key: str, volume: Shape, voxels: np.ndarray) -> np.ndarray:
        return read_betas(self._session_path(key), volume, voxels)

    def _session_path(self, key: str) -> Path:
        for suffix in BETA_SUFFIXES:
            if self.path(key + suffix).is_file():
                return self.path(key + suffix)
        raise FileNotFoundError(key + " or ".join(BETA_SUFFIXES))
