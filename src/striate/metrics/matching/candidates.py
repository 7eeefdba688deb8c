"""Units and voxels, laid out for matching."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
import torch
from torch import Tensor

from striate.compute.products import packed, quickest_dtype
from striate.metrics.fold_moments import FoldMoments

TILE = {"cpu": 2**19, "cuda": 2**25}  # unit-voxel pairs at a time


class Candidates:
    """Units or voxels, from images × columns. `training` marks each round's folds: rounds × folds.

    `rows` is columns × images, sorted by fold. `tests` has, for each fold, columns × its images,
    with mean 0 and length 1. `scale` is 1 over the centred length, or 0 for a constant row.
    """

    def __init__(self, columns: Tensor, folds: Sequence[np.ndarray], training: np.ndarray) -> None:
        moments = FoldMoments(columns, folds, training=training)
        self.sizes, self.training = moments.sizes, training
        self.rows = moments.values.T.contiguous()
        self.tests = [moments.test(fold).T.contiguous() for fold in range(len(folds))]
        self.tile = max(TILE[columns.device.type] // len(self.rows), 64)  # of the other side's rows
        self.images = np.repeat(training, self.sizes, axis=1).astype(np.float32)  # rounds × images
        # Each of the rest is rounds × rows, and about the training images.
        self.mean, self.scale = moments.mean, moments.scale
        self.total = self.mean * self.mean.new_tensor(training @ self.sizes).unsqueeze(1)
        # A row's length, and how far rounding moves it, in lengths of the centred row.
        self.length = (1 + (self.total * self.scale) * (self.mean * self.scale)).sqrt()
        error = (self.rows - self.rows.to(quickest_dtype(columns.device))).double().square_()
        self.rounding = (error.new_tensor(self.images) @ error.T).sqrt().mul(self.scale).float()
        self._shares: dict[tuple[torch.dtype, int], list[Tensor]] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def in_rounds(self, rounds: slice) -> Self:
        part = copy(self)
        for name in ("training", "images", "mean", "scale", "total", "length", "rounding"):
            setattr(part, name, getattr(self, name)[rounds])
        return part

    def normalised(self, k: int, rows: Tensor) -> Tensor:
        """These rows × the training images of round k, in float64, with mean 0 and length 1."""
        images = torch.as_tensor(self.images[k] > 0, device=rows.device)
        values = self.rows[rows][:, images].double()
        return values.sub_(self.mean[k, rows, None]).mul_(self.scale[k, rows, None])

    def shares(self, dtype: torch.dtype, tile: int = 0) -> list[Tensor]:
        """Each fold's part of the rows; with a `tile`, packed to meet so many of the other side."""
        if (dtype, tile) not in self._shares:
            parts = [part.to(dtype).contiguous() for part in self.rows.split(self.sizes, dim=1)]
            self._shares[dtype, tile] = [packed(part, tile) if tile else part for part in parts]
        return self._shares[dtype, tile]


def padded(voxels: np.ndarray) -> np.ndarray:
    """With constant voxels, which are never matched, to fill the CPU's last vectors."""
    return np.pad(voxels, ((0, 0), (0, -voxels.shape[1] % 64)))
