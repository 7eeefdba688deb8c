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
from scipy import special

from striate.metrics.terms import Terms, deviations, image_variance, shared_and_own

CONFIDENCE = 0.8  # of the upper bound of the variance between subjects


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


class ImageVariance(NamedTuple):
    """Of the subjects' mean, over new images."""

    shared: float  # what the images do to all subjects alike
    own: float  # each subject's own noise
    jackknife: float  # the shared part, if the noise of a pair is counted twice


class Uncertainty:
    """Of some models' scores. The images count as so many independent `clusters`.

    Each covariance is models × models. The `weights` of a sum have one for each model.
    """

    def __init__(self, samples: Sequence[Sample], clusters: float) -> None:
        self.scores = np.array([sample.scores for sample in samples])  # models × subjects
        self.clusters, self.bundles = clusters, samples[0].images.shape[1]
        self.images = shared_and_own(np.array([sample.images for sample in samples]))
        self.pairs = shared_and_own(np.array([sample.pairs for sample in samples]))
        self.has_pairs = samples[0].pairs.size > 0
        longest = max(len(sample.choice) for sample in samples)
        choice = np.array([np.pad(x.choice, (0, longest - len(x.choice))) for x in samples])
        self.choice = choice @ choice.T

    def over_images(self, weights: np.ndarray, added: float = 0) -> ImageVariance:
        """The choice of layers counts with what the subjects share, as does anything `added`."""
        jackknife, pairs = self.images @ weights @ weights, self.pairs @ weights @ weights
        own = image_variance(jackknife[1], pairs[1], self.bundles)
        shared = image_variance(jackknife[0], pairs[0], self.bundles, besides=own)
        added += max(weights @ self.choice @ weights, 0)
        return ImageVariance(shared + added, own, max(shared, jackknife[0]) + added)

    def combined(self, scores: np.ndarray, images: ImageVariance) -> tuple[float, float]:
        """The variance of the mean of each subject's `scores`, and its degrees of freedom.

        These follow Satterthwaite's rule, with two cautions. Few subjects may agree by luck, which
        would lower the variance and raise the degrees of freedom at once, so the rule is given an
        upper bound of their part. And the images' part is what remains of the jackknife's
        variance, and so is as unsure as all of that.
        """
        # A pair's term is a product, whose long tails make a variance about twice as unsure.
        of_images = (self.clusters - 1) / (2 if self.has_pairs else 1)
        between, at_most, doubt = 0.0, 0.0, images.jackknife**2 / of_images
        if of_subjects := len(scores) - 1:
            between = scores.var(ddof=1) / len(scores)
            at_most = between * of_subjects / special.chdtri(of_subjects, CONFIDENCE)
            at_most = max(at_most, images.own)
            doubt += at_most**2 / of_subjects
        degrees_of_freedom = (at_most + images.shared) ** 2 / doubt if doubt else 1
        return between + images.shared, max(degrees_of_freedom, 1)

    def covariance(self) -> np.ndarray:
        """A rougher one that gives no sum a negative variance, to tell how alike two sums are."""
        subjects = self.scores.shape[1]
        centred = self.scores - self.scores.mean(axis=1, keepdims=True)
        between = centred @ centred.T / max(subjects * (subjects - 1), 1)
        return between + self.images.sum(axis=0) + self.choice
