"""The sets of test images of the metrics without folds. All models get the same, seeded ones."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

PARTS = 5
SETS = list(combinations(range(PARTS), 2))  # each pair of parts is one test set
LEAST_FOR_SETS = 15  # with fewer, a test set's RDM has too few entries to rank
LEAST_WITH_FOLDS = 10  # images, or groups of them
LEAST_FOR_INFLUENCES = 4  # images or groups in a fold; a correlation over fewer hardly shows theirs
MOST_AT_ONCE = 600  # images in one RDM that judges a layer; the time grows with their square
MOST_BUNDLES = 120 * PARTS
NEEDS = (
    f"Under metrics with folds, intervals need {LEAST_WITH_FOLDS} images, or as many groups if "
    "there are any, and matching needs 3 folds to choose a layer. Metrics without folds need "
    f"{LEAST_FOR_SETS} images in {PARTS} groups or more."
)


def clusters(images: int, groups: Sequence[str] | None) -> np.ndarray:
    """For each image, the number of what it is sampled with: its group, or else itself."""
    return np.arange(images) if groups is None else np.unique(groups, return_inverse=True)[1]


def bundles(cluster: np.ndarray, seed: int) -> np.ndarray:
    """For each image, the number of its bundle of clusters. Modulo `PARTS`, that is its part."""
    return np.random.default_rng(seed).permutation(cluster.max() + 1)[cluster] % MOST_BUNDLES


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


def seeded_samples(images: int, groups: list[str] | None, seed: int) -> list[Any]:
    """Some of what the metrics will draw. Models are paired only if all of them drew the same."""
    drawn = [bundles(clusters(images, groups), seed), *test_sets(images, groups, seed)]
    drawn.append(np.random.default_rng(seed).choice(10_000, 10, replace=False))
    return [each.tolist() for each in drawn]


def shown(images: int) -> slice:
    """As many as a figure of an RDM can show: every image, or every so many."""
    return slice(None, None, 1 + (images - 1) // MOST_AT_ONCE)
