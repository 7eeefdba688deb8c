"""A score as a sum over images and pairs of images, and its variance over new images.

An entry of an RDM belongs to two images, and so does the effect of a training image on a test
image's prediction. Resampling the images counts the noise of such a pair twice (the jackknife) or
three times (the bootstrap). Here it is counted once, as in the unbiased variance of a U-statistic.

Images that are sampled together form a bundle: a group, or else one image. Where there are very
many, several share a bundle, so that what is kept stays small.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

SKETCH = 2048  # numbers kept of all pairs; their sum of squares is then right to about 3%
NO_PAIRS = np.zeros((0, 0))


class Terms(NamedTuple):
    """One subject's score, and what the bundles add to it, to second order."""

    score: float
    single: np.ndarray  # for each bundle
    pairs: np.ndarray = NO_PAIRS  # bundles × bundles, symmetric, with zeros on the diagonal

    @classmethod
    def of(cls, score: float, entries: np.ndarray) -> Self:
        """From bundles × bundles, where both entries of a pair count."""
        pairs = entries + entries.T
        np.fill_diagonal(pairs, 0)
        return cls(score, entries.diagonal().copy(), pairs)

    def plus(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(self, other, strict=True)))  # type: ignore


class Bundling:
    """Sums a matrix of images × images, given the bundle of each of its rows and columns."""

    def __init__(self, of_rows: np.ndarray, of_columns: np.ndarray, bundles: int) -> None:
        present, row = np.unique(of_rows, return_inverse=True)
        self.rows, self.columns = (
            sparse.csr_array((np.ones(len(x)), (x, np.arange(len(x)))), shape=(count, len(x)))
            for x, count in [(row, len(present)), (of_columns, bundles)]
        )

    def summed(self, entries: np.ndarray) -> np.ndarray:
        """The rows' bundles, in rising order × all bundles."""
        return (self.columns @ (self.rows @ entries).T).T


def deviations(terms: Terms, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two vectors, of the bundles and of their pairs. `sizes` are the bundles' numbers of images.

    The first one's sum of squares is the jackknife's variance, and the second one's is what that
    counts too much. Both are linear in the terms, so two models' vectors can be subtracted.
    """
    n, effect, residuals = len(sizes), terms.single, np.zeros(0)
    if terms.pairs.size:
        # Each pair's term is split into a mean, the effects of its two bundles, and a residual.
        total = terms.pairs.sum(axis=1)
        own = (total - total.mean()) / (n - 2)
        first, second, signs = listed_pairs(n)
        residuals = terms.pairs[first, second] - total.mean() / (n - 1) - own[first] - own[second]
        residuals = sketched(residuals, signs) * (n * (n - 1) / ((n - 2) * (n - 3))) ** 0.5
        effect = effect + (n - 1) * own
    # A bundle draws the mean towards itself, by its share of the images.
    return (effect - effect.mean()) / np.sqrt(1 - sizes / sizes.sum()), residuals


@lru_cache(maxsize=2)
def listed_pairs(bundles: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two bundles of each pair, and a random sign that is the same for all models."""
    first, second = np.triu_indices(bundles, 1)
    return first, second, np.random.default_rng(0).choice([-1.0, 1.0], len(first))


def sketched(values: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Sums with random signs, which keep sums of squares and of products (a count sketch)."""
    if len(values) <= SKETCH:
        return values
    return np.pad(values * signs, (0, -len(values) % SKETCH)).reshape(-1, SKETCH).sum(axis=0)


def shared_and_own(vectors: np.ndarray) -> np.ndarray:
    """Splits the products of the subjects' mean vectors in two: 2 × models × models.

    `vectors` is models × subjects × any. The shared part is the mean product of two different
    subjects' vectors. The rest is each subject's own noise. With one subject, all counts as shared.
    """
    models, subjects = vectors.shape[:2]
    mean = vectors.mean(axis=1)
    rest = (vectors - mean[:, None]).reshape(models, -1)
    own = rest @ rest.T / max(subjects * (subjects - 1), 1)
    return np.array([mean @ mean.T - own, own])


def image_variance(jackknife: float, pairs: float, bundles: int, besides: float = 0) -> float:
    """From the sums of squares of `deviations`.

    With what is counted `besides`, it is no less than the pairs alone bring.
    """
    pairs = max(pairs, 0)
    return max(jackknife - pairs, pairs * (bundles - 2) / bundles - besides, 0)


def standard_error(subjects: Sequence[Terms], sizes: np.ndarray) -> float:
    """Of the subjects' mean score, over new images."""
    vectors = zip(*(deviations(terms, sizes) for terms in subjects), strict=True)
    jackknife, pairs = (np.square(np.mean(each, axis=0)).sum() for each in vectors)
    return float(np.sqrt(image_variance(jackknife, pairs, len(sizes))))
