"""The bootstrap over images and subjects.

Its draws are seeded. All models get the same, so their scores are paired.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from striate.metrics.test_sets import clusters, test_sets

DRAWS = 1000


def bootstrap(cluster: np.ndarray, seed: int | Sequence[int], draws: int = DRAWS) -> np.ndarray:
    """How often each member is drawn: 1 + draws × members. The first row is the sample itself.

    `cluster` numbers what each member is drawn with: its group, or else itself. A draw takes as
    many clusters as there are, with replacement.
    """
    count = cluster.max() + 1
    drawn = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), draws)
    return np.vstack([np.ones(count, int), drawn])[:, cluster]


def two_factor_variance(
    scores: np.ndarray, subject_counts: np.ndarray, clusters: int
) -> tuple[float, int]:
    """The variance of the subjects' mean score, and its degrees of freedom.

    This is the corrected two-factor bootstrap of Schütt et al. (2023), as rsatoolbox computes it.
    Both arrays are 1 + draws × subjects, and start with the sample itself. `scores` has each
    subject's score for each draw of the images, which form so many `clusters`. `subject_counts`
    has how often each subject is drawn.
    """
    observed, drawn = scores[0], scores[1:]
    subjects = len(observed)
    weights = subject_counts[1:] / subjects
    by_images = drawn.mean(axis=1).var(ddof=1)
    by_subjects = (weights @ observed).var(ddof=1)
    by_both = (weights * drawn).sum(axis=1).var(ddof=1)

    m = clusters / (clusters - 1)  # the bootstrap's variance is too small by this factor
    if subjects == 1:
        return float(m * by_images), clusters - 1
    n = subjects / (subjects - 1)
    # The noise of a subject on an image is in each single bootstrap once, and in `by_both` thrice.
    noise = by_both - by_subjects - by_images
    corrected = n * by_subjects + m * by_images - n * m * noise
    # No less than either factor gives alone, and no more than drawing both gives.
    variance = min(max(corrected, n * by_subjects, m * by_images), by_both)
    return float(variance), min(subjects, clusters) - 1


def seeded_samples(images: int, groups: list[str] | None, seed: int) -> list[Any]:
    """Some of what the metrics will draw. Models are paired only if all of them drew the same."""
    drawn = [*bootstrap(clusters(images, groups), seed, 3), *test_sets(images, groups, seed)]
    drawn.append(np.random.default_rng(seed).choice(10_000, 10, replace=False))
    return [each.tolist() for each in drawn]
