"""The correction for making many comparisons: the single-step max-t test.

Comparisons that share a reference, or are of similar models, err together. So the most extreme of
them is less extreme than Bonferroni's rule assumes.
"""

from functools import cached_property

import numpy as np
from scipy import optimize, special

from striate.compute.constancy import TOLERANCE
from striate.inference.best_layer import ALPHA

DIRECTIONS = 4000


class Family:
    """The comparisons are the rows of `weights` (tests × models). `covariance` is the models'.

    A normal vector is a random direction times a length that follows χ. Only the directions are
    drawn, so that small p-values are as smooth as large ones.
    """

    def __init__(
        self, weights: np.ndarray, covariance: np.ndarray, degrees_of_freedom: float, seed: int
    ) -> None:
        self.tests, self.dimensions = weights.shape
        self.doubt = 1 / max(degrees_of_freedom, 1)
        values, vectors = np.linalg.eigh(covariance)
        tests = weights @ (vectors * np.sqrt(values.clip(min=0))) @ vectors.T
        tests[np.linalg.norm(tests, axis=1) < TOLERANCE] = 0  # between copies, all is rounding
        drawn = np.random.default_rng([seed, 1]).normal(size=(DIRECTIONS, self.dimensions))
        self.nearest = np.abs(of_length_one(drawn) @ of_length_one(tests).T).max(axis=1, initial=0)

    def corrected(self, p: float) -> float:
        """The chance that some test of the family has so small a two-sided p, if none differs."""
        z = special.ndtri(p / 2)
        together = special.chdtrc(self.dimensions, (z / self.nearest.clip(min=1e-9)) ** 2).mean()
        # Each test has its own estimate of its standard error, so that with few degrees of
        # freedom they err less alike than they seem to. That moves p towards Bonferroni's.
        apart = min(p * self.tests, 1)
        return float(self.doubt * apart + (1 - self.doubt) * np.clip(together, p, apart))

    @cached_property
    def level(self) -> float:
        """The p of one test that is corrected to `ALPHA`."""
        least = ALPHA / max(self.tests, 1) / 2
        return optimize.brentq(lambda p: self.corrected(p) - ALPHA, least, 2 * ALPHA, xtol=1e-14)


def of_length_one(rows: np.ndarray) -> np.ndarray:
    """Rows of zeros stay so."""
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-300)
