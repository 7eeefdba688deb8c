"""Ways to compare a layer's matrix of images × images with a subject's, a module each.

A module has the function `score`, and may have the others that `Comparator` names.
"""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import numpy as np

from striate.metrics.rsa.matrices import Matrix

Score = Callable[[Matrix, Matrix], float]


class Comparator(NamedTuple):
    """The functions of one comparison. Each takes the layer's matrix, then the subject's."""

    score: Score
    # Given how often each image is drawn (draws × images), each draw's score. It is there for
    # speed: `draw_by_draw` defines it.
    resampled: Callable[[Matrix, Matrix, np.ndarray], np.ndarray] | None = None
    # The score's derivative by each image's weight. It takes the place of resampling where the
    # score depends on the number of images, so that an image drawn twice would bias it.
    influence: Callable[[Matrix, Matrix], np.ndarray] | None = None


def built_in(name: str) -> Comparator:
    module = import_module(f"{__name__}.{name}")
    resampled, influence = (getattr(module, each, None) for each in ("resampled", "influence"))
    return Comparator(module.score, resampled, influence)


def draw_by_draw(score: Score, layer: Matrix, subject: Matrix, counts: np.ndarray) -> np.ndarray:
    """The score for each row of `counts` (draws × images).

    Fewer than three different images have no geometry, and score 0.
    """
    draws = (np.repeat(np.arange(len(row)), row) for row in counts)
    return np.array([score(layer.of(x), subject.of(x)) if len(set(x)) > 2 else 0.0 for x in draws])
