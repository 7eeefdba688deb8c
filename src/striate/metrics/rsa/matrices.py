"""Matrices of images × images, as the comparisons get them."""

from functools import cached_property
from typing import Any

import numpy as np

from striate.metrics.rsa.kendall import Ranking


class Matrix:
    """An RDM or a Gram matrix. What is derived from it is kept, to serve every comparison.

    `size` is that of the numbers that its entries were computed from, where that is known: 1 for
    1 − r, however small the difference. `kept` marks the entries that count as `pairs`.
    """

    def __init__(
        self, square: np.ndarray, size: float | None = None, kept: np.ndarray | bool = True
    ) -> None:
        self.square, self.size, self._kept = square, size, kept

    def of(self, images: np.ndarray, kept: np.ndarray | bool = True) -> "Matrix":
        """Of these images only, which may repeat. An image and its own copy are no pair."""
        different = images[:, None] != images
        return Matrix(self.square[np.ix_(images, images)], self.size, different & kept)

    def copy(self) -> "Matrix":
        return Matrix(self.square.copy(), self.size, self._kept)

    @property
    def pairs(self) -> np.ndarray:
        """The entries above the diagonal."""
        return self.square[~np.tri(len(self.square), dtype=bool) & self._kept]

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.pairs, self.size)

    @cached_property
    def centred(self) -> np.ndarray:
        """With rows and columns that sum to 0."""
        square = self.square - self.square.mean(axis=0)
        return square - square.mean(axis=1, keepdims=True)

    @cached_property
    def patterns(self) -> np.ndarray:
        """Images × dimensions, whose inner products are `centred`."""
        values, vectors = np.linalg.eigh(self.centred)
        signal = values > 64 * np.finfo(float).eps * np.abs(self.square.trace())
        return vectors[:, signal] * np.sqrt(values[signal])


def ratio(numerator: Any, denominator: Any) -> np.ndarray:
    """A similarity with something constant counts as 0."""
    return numerator / np.where(np.greater(denominator, 0), denominator, np.inf)


def cosine_influence(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The derivative of the cosine of two matrices by each row's weight."""
    a, b = ratio(a, np.linalg.norm(a)), ratio(b, np.linalg.norm(b))
    return (a * b - np.vdot(a, b) * (a**2 + b**2) / 2).sum(axis=1)
