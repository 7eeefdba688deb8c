"""Seeded samples of images and subjects. All models get the same, so their scores are paired."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from striate.metrics.test_sets import clusters, test_sets

DRAWS = 1000


def bootstrap(cluster: np.ndarray, seed: int | Sequence[int], draws: int = DRAWS) -> np.ndarray:
    """How often each member is drawn: 1 + draws × members. The first row is the sample itself."""
    count = cluster.max() + 1
    drawn = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), draws)
    return np.vstack([np.ones(count, int), drawn])[:, cluster]


def seeded_samples(images: int, groups: list[str] | None, seed: int) -> list[Any]:
    """Some of what the metrics will draw. Models are paired only if all of them drew the same."""
    drawn = [*bootstrap(clusters(images, groups), seed, 3), *test_sets(images, groups, seed)]
    drawn.append(np.random.default_rng(seed).choice(10_000, 10, replace=False))
    return [each.tolist() for each in drawn]
