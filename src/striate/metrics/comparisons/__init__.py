"""Ways to compare a layer's matrix of images × images with a subject's, a module each.

A module has the function `score`. It may have `influence`, and may state `CHANCE_IS_ZERO`.
"""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import numpy as np

from striate.metrics import Metric
from striate.metrics.rsa.matrices import Matrix

Score = Callable[[Matrix, Matrix], float]


class Comparator(NamedTuple):
    """One comparison. Its functions take the layer's matrix, then the subject's."""

    score: Score
    # The score's derivative by each entry's weight: images × images. Without it, the score is
    # computed anew with some images left out, which is slower and coarser.
    influence: Callable[[Matrix, Matrix], np.ndarray] | None = None
    reads_only_pairs: bool = False  # so that those within groups can be left out
    chance_is_zero: bool = False  # otherwise it is found by shuffling the images


def built_in(metric: Metric) -> Comparator:
    module = import_module(f"{__name__}.{metric.comparison}")
    influence, is_zero = (
        getattr(module, "influence", None),
        getattr(module, "CHANCE_IS_ZERO", False),
    )
    return Comparator(module.score, influence, metric.compares_rdms, is_zero)
