"""What a layer is scored against, and how."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch

from striate.compute.devices import choose_device
from striate.datasets.recordings import Recordings
from striate.metrics import LEAST_FOR_AN_RDM
from striate.metrics.folds import split
from striate.metrics.test_sets import LEAST_WITH_FOLDS, bundles, clusters

EQUAL_UNITS = 1000


@dataclass(frozen=True, kw_only=True)
class Brain:
    """Each subject's responses (images × voxels) or, where only those are known, square RDMs."""

    responses: dict[str, np.ndarray] = field(default_factory=dict)
    rdms: dict[str, np.ndarray] = field(default_factory=dict)
    groups: list[str] | None = None
    folds: int = 5
    seed: int = 42
    standardize: str = "train"
    equal_units: int = EQUAL_UNITS
    intervals: bool = False  # whether results need their `held_out`
    device: torch.device

    @classmethod
    def of(cls, recordings: Recordings, device: str = "auto", **settings: Any) -> Self:
        responses = {subject: own.responses for subject, own in recordings.responses.items()}
        return cls(
            responses=responses, rdms=recordings.rdms, device=choose_device(device), **settings
        )

    @property
    def subjects(self) -> list[str]:
        return list(self.responses or self.rdms)

    @property
    def images(self) -> int:
        return len(next(iter((self.responses or self.rdms).values())))

    @property
    def has_rdm(self) -> list[bool]:
        """For each subject."""
        wide_enough = [y.shape[1] >= LEAST_FOR_AN_RDM for y in self.responses.values()]
        return wide_enough or [True for _ in self.rdms]

    @cached_property
    def test_folds(self) -> list[np.ndarray]:
        return split(self.images, self.folds, self.seed, self.groups)

    @cached_property
    def cluster(self) -> np.ndarray:
        return clusters(self.images, self.groups)

    @cached_property
    def bundle(self) -> np.ndarray:
        return bundles(self.cluster, self.seed)

    @cached_property
    def fold_clusters(self) -> list[int]:
        """How many independent images, or groups of them, each test fold has."""
        return [len(set(self.cluster[fold])) for fold in self.test_folds]

    @property
    def fold_intervals(self) -> bool:
        return self.intervals and sum(self.fold_clusters) >= LEAST_WITH_FOLDS
