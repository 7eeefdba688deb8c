"""The variance of any weighted sum of models' scores, over new subjects and new images.

Subjects are crossed with images, so the variance of the subjects' mean has two parts:

1. The variance between the subjects' scores, over their number. That holds all that differs
   between subjects, including each one's own noise on these images.
2. What the images do to all subjects alike: the covariance of two subjects' scores over images.

Where layers are nearly as good as each other, their choice adds a third.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from striate.metrics.terms import Terms, deviations, image_variance, shared_and_own


class Sample(NamedTuple):
    """One model's cross-fitted scores, and how they would change with other images."""

    scores: np.ndarray  # for each subject
    images: np.ndarray  # subjects × bundles, and
    pairs: np.ndarray  # subjects × any: the two vectors of `metrics.terms.deviations`
    choice: np.ndarray  # its sum of squares is the variance that the choice of layers adds

    def pooled(self) -> "Sample":
        """With the subjects' mean as the only subject."""
        scores, images, pairs = (each.mean(axis=0, keepdims=True) for each in self[:3])
        return Sample(scores, images, pairs, self.choice)


def sample_of(subjects: Sequence[Terms], sizes: np.ndarray) -> Sample:
    """With no choice of layers. `sizes` are the numbers of images in the terms' bundles."""
    images, pairs = map(np.array, zip(*(deviations(x, sizes) for x in subjects), strict=True))
    return Sample(np.array([terms.score for terms in subjects]), images, pairs, np.zeros(0))


class Uncertainty:
    """Of some models' scores. The images count as so many independent `clusters`.

    Each covariance is models × models. The `weights` of a sum have one for each model.
    """

    def __init__(self, samples: Sequence[Sample], clusters: float) -> None:
        self.scores = np.array([sample.scores for sample in samples])  # models × subjects
        self.clusters, self.bundles = clusters, samples[0].images.shape[1]
        self.images = shared_and_own(np.array([sample.images for sample in samples]))
        self.pairs = shared_and_own(np.array([sample.pairs for sample in samples]))
        longest = max(len(sample.choice) for sample in samples)
        choice = np.array([np.pad(x.choice, (0, longest - len(x.choice))) for x in samples])
        self.choice = choice @ choice.T

    def over_images(self, weights: np.ndarray, cautious: bool = False) -> tuple[float, float]:
        """The variance that the subjects share, and that of their own noise.

        If `cautious`, the first is the jackknife's, which counts the noise of a pair twice.
        """
        jackknife, pairs = self.images @ weights @ weights, self.pairs @ weights @ weights
        own = image_variance(jackknife[1], pairs[1], self.bundles)
        shared = image_variance(jackknife[0], pairs[0], self.bundles, besides=own)
        if cautious:
            shared = max(shared, jackknife[0])
        return shared + max(weights @ self.choice @ weights, 0), own

    def combined(self, scores: np.ndarray, shared: float, own: float) -> tuple[float, float]:
        """The variance of the mean of each subject's `scores`, and its degrees of freedom.

        These are the harmonic mean of the subjects' and the images', weighted by their shares of
        the variance. Satterthwaite's rule gives more, and then too many errors with few subjects,
        whose share is underestimated just when the whole is. So their share is also taken to be
        no less than their own noise, which all images help to estimate.
        """
        subjects = len(scores)
        if subjects == 1:
            return shared, self.clusters - 1
        between = scores.var(ddof=1) / subjects
        least = max(between, own)
        share = least / (least + shared) if least else 0
        return between + shared, 1 / (share / (subjects - 1) + (1 - share) / (self.clusters - 1))

    def covariance(self) -> np.ndarray:
        """A rougher one that gives no sum a negative variance, to tell how alike two sums are."""
        subjects = self.scores.shape[1]
        centred = self.scores - self.scores.mean(axis=1, keepdims=True)
        between = centred @ centred.T / max(subjects * (subjects - 1), 1)
        return between + self.images.sum(axis=0) + self.choice
