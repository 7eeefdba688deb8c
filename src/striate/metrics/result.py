"""What a metric finds for one layer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# From how often each image is drawn (draws × images) to the scores (draws × subjects).
Rescore = Callable[[np.ndarray], np.ndarray]


class HeldOut(NamedTuple):
    """The layer on one set of test images."""

    merit: float  # how good it looks without them; NaN if there is no telling
    rescore: Rescore
    # Each subject's score by this set, such that the sets average to the layer's score. Given
    # where `rescore` is on another scale.
    pseudo_value: Callable[[], np.ndarray] | None = None


@dataclass(frozen=True)
class Result:
    """`held_out` and `whole` cover only the subjects that have a score."""

    scores: np.ndarray  # for each subject; NaN where there is no RDM to compare
    held_out: Sequence[HeldOut] = ()
    whole: Rescore | None = None  # on all images at once, if the metric has no folds
    details: dict[str, np.ndarray] = field(default_factory=dict)  # each for each subject
    voxels: dict[str, np.ndarray] = field(
        default_factory=dict
    )  # for each subject, each voxel's score
    rdm: np.ndarray | None = None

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
    """`influence` (these images × subjects) is each score's derivative by an image's weight."""
    return lambda counts: scores + (counts[:, images] - 1) @ influence
