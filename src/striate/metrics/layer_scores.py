"""What a metric finds for one layer: its scores, and what their intervals are made from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# From how often each image is drawn (draws × images) to the scores (draws × subjects).
Rescore = Callable[[np.ndarray], np.ndarray]


class HeldOut(NamedTuple):
    """The layer on one set of test images."""

    validation_score: float  # how good the layer is without them; NaN if there is no telling
    rescore: Rescore  # its score on them
    # Each subject's score by this set, such that the sets average to the layer's score. Given
    # where `rescore` is on another scale.
    pseudo_value: Callable[[], np.ndarray] | None = None


@dataclass(frozen=True)
class LayerScores:
    """`held_out` and `whole` cover only the subjects that have a score."""

    scores: np.ndarray  # for each subject; NaN where there is no RDM to compare
    held_out: Sequence[HeldOut] = ()  # for each set of test images, if there are intervals
    whole: Rescore | None = None  # on all images at once, if the metric has no folds
    details: dict[str, np.ndarray] = field(default_factory=dict)  # each for each subject
    voxels: dict[str, np.ndarray] = field(default_factory=dict)  # each subject's voxels' scores
    rdm: np.ndarray | None = None  # the layer's, for a figure: images × images

    @property
    def known(self) -> np.ndarray:
        """The scores that are not missing."""
        return self.scores[~np.isnan(self.scores)]


def with_missing(scores: ArrayLike, present: Sequence[bool]) -> np.ndarray:
    """For every subject, from the scores of those that are `present`."""
    everyone = np.full(len(present), np.nan)
    everyone[np.flatnonzero(present)] = scores
    return everyone


def to_first_order(scores: np.ndarray, influence: np.ndarray, images: np.ndarray) -> Rescore:
    """Each subject's score, as a linear function of how often these `images` are drawn.

    An image's influence is the score's derivative by that image's weight: images × subjects.
    """
    return lambda counts: scores + (counts[:, images] - 1) @ influence
