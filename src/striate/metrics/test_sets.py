"""The sets of test images of the metrics without folds. All models get the same, seeded ones."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

PARTS = 5
SETS = list(combinations(range(PARTS), 2))  # each pair of parts is one test set
LEAST_FOR_SETS = 15  # with fewer, a test set's RDM has too few entries to rank
LEAST_PER_FOLD = 4  # images or groups; over fewer, a correlation hardly shows their influence
MOST_AT_ONCE = 600  # images in one RDM that is resampled; the time grows with their square
NEEDS = (
    f"Intervals need {LEAST_PER_FOLD} images in each test fold, and in matching 3 folds; metrics "
    f"without folds need {LEAST_FOR_SETS} images. With groups, that is {LEAST_PER_FOLD} groups in "
    f"each fold, and {PARTS} in all."
)


def clusters(images: int, groups: Sequence[str] | None) -> np.ndarray:
    """For each image, the number of what it is sampled with: its group, or else itself."""
    return np.arange(images) if groups is None else np.unique(groups, return_inverse=True)[1]


def parts(cluster: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """For each image, its batch and its part. Only many images need more than one batch."""
    count = cluster.max() + 1
    batches = min(math.ceil(len(cluster) / MOST_AT_ONCE), count // PARTS)
    order = np.random.default_rng(seed).permutation(count)
    return np.divmod(order[cluster] % (batches * PARTS), PARTS)


def test_sets(images: int, groups: Sequence[str] | None, seed: int) -> list[np.ndarray]:
    """For metrics without folds: the images of each of the `SETS`, batch after batch.

    Too few images or groups give no sets.
    """
    cluster = clusters(images, groups)
    if images < LEAST_FOR_SETS or cluster.max() + 1 < PARTS:
        return []
    batch, part = parts(cluster, seed)
    return [
        np.flatnonzero((batch == number) & np.isin(part, two))
        for number in range(batch.max() + 1)
        for two in SETS
    ]


def own_pairs(cluster: np.ndarray, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Deals every pair of images to just one test set: each set's images, and a mask of its pairs.

    A pair within one part lies in four sets, and goes to one of them at random. So a set has no
    more than its share of the pairs within groups, which are the most alike.
    """
    part = parts(cluster, seed)[1]
    lot = np.random.default_rng([seed, 2]).integers(PARTS - 1, size=len(part), dtype=np.int8)
    for first, second in SETS:
        images = np.flatnonzero(np.isin(part, [first, second]))
        own, in_first = lot[images], part[images] == first
        # The other part's number among the four that a part is paired with.
        winning = np.where(in_first, second - 1, first)
        drawn = (own[:, None] + own) % (PARTS - 1) == winning
        yield images, (in_first[:, None] != in_first) | drawn


def shown(images: int) -> slice:
    """As many as a figure of an RDM can show: every image, or every so many."""
    return slice(None, None, 1 + (images - 1) // MOST_AT_ONCE)
