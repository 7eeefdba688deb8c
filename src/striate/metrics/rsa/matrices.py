"""Matrices of images × images, as the comparisons get them."""

from functools import cached_property
from typing import Any

import numpy as np

from striate.metrics.rsa.kendall import Ranking


class Matrix:
    """An RDM or a Gram matrix. What is derived from it is kept, to serve every comparison.

    `size` is that of the numbers that its entries were computed from, where that is known: 1 for
    1 − r, however small the difference. Two images of one `cluster` do not count as a pair.
    """

    def __init__(
        self, square: np.ndarray, size: float | None = None, cluster: np.ndarray | None = None
    ) -> None:
        self.square, self.size, self._cluster = square, size, cluster
        self._between: Matrix | None = None

    def of(self, images: np.ndarray) -> "Matrix":
        """Of these images only."""
        cluster = None if self._cluster is None else self._cluster[images]
        return Matrix(self.square[np.ix_(images, images)], self.size, cluster)

    def reordered(self, order: np.ndarray) -> "Matrix":
        """As `of`, for an order of all images, which leaves the `patterns` as they are."""
        matrix = self.of(order)
        if "patterns" in vars(self):
            matrix.patterns = self.patterns[order]
        return matrix

    def between(self, cluster: np.ndarray) -> "Matrix":
        """Without the pairs within a cluster. It is kept, since a subject's serves every layer."""
        if self._between is None or not np.array_equal(self._between._cluster, cluster):  # type: ignore[arg-type]
            self._between = Matrix(self.square, self.size, cluster)
        return self._between

    def with_pairs(self, values: np.ndarray) -> "Matrix":
        return Matrix(self.placed(values), self.size, self._cluster)

    def copy(self) -> "Matrix":
        return Matrix(self.square.copy(), self.size, self._cluster)

    @property
    def pairs(self) -> np.ndarray:
        """The entries above the diagonal."""
        return self.square[self._is_pair()]

    def placed(self, values: np.ndarray) -> np.ndarray:
        """Images × images, with these values at the `pairs` and zeros elsewhere."""
        square = np.zeros(self.square.shape)
        square[self._is_pair()] = values
        return square

    def _is_pair(self) -> np.ndarray:
        above = ~np.tri(len(self.square), dtype=bool)
        return above if self._cluster is None else above & (self._cluster[:, None] != self._cluster)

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
    """The derivative of the cosine of two matrices by each entry's weight."""
    a, b = ratio(a, np.linalg.norm(a)), ratio(b, np.linalg.norm(b))
    return a * b - np.vdot(a, b) * (a**2 + b**2) / 2
