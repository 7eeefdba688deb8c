"""What a metric finds for one layer: its scores, and what their intervals are made from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from striate.metrics.terms import Terms

NO_UNIT = -1


class Share(NamedTuple):
    """What some sets of test images add to one subject's score. All sets add up to the layer's."""

    terms: Terms
    between_groups: Terms | None = None  # the same without the pairs of images within a group
    chance: float = 0.0

    def plus(self, other: "Share") -> "Share":
        ours, theirs = self.between_groups, other.between_groups
        between = ours.plus(theirs) if ours and theirs else None
        return Share(self.terms.plus(other.terms), between, self.chance + other.chance)


class HeldOut(NamedTuple):
    """The layer on the sets of test images, for the subjects that have a score."""

    # How good the layer is without each set: sets × subjects. NaN if there is no telling.
    validation: np.ndarray
    share: Callable[[int, Sequence[int]], Share]  # from the numbers of a subject and of some sets
    sizes: np.ndarray  # the number of images in each bundle of the terms
    parts: float  # a set has one in so many of the images


class MatchedUnits(NamedTuple):
    """For each of a subject's voxels, the unit that it chose in the most folds."""

    unit: np.ndarray  # its column in the layer, or NO_UNIT if there was none to choose
    folds: np.ndarray  # in how many folds it was chosen


@dataclass(frozen=True)
class LayerScores:
    scores: np.ndarray  # for each subject; NaN where there is no RDM to compare
    held_out: HeldOut | None = None  # if there are intervals
    details: dict[str, np.ndarray] = field(default_factory=dict)  # each for each subject
    voxels: dict[str, np.ndarray] = field(default_factory=dict)  # each subject's voxels' scores
    matched: dict[str, MatchedUnits] = field(default_factory=dict)  # for each subject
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
