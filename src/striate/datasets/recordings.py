"""One ROI's brain data, ready to be scored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from striate.datasets.rdms.stored import load_rdms
from striate.datasets.responses import Responses
from striate.errors import InputError
from striate.io.files import REMAKE

LEAST_IMAGES = 3  # fewer give an RDM with no pairs to rank


@dataclass(frozen=True)
class Recordings:
    """Each subject's responses or, where only those are known, each subject's RDM.

    The rows of all of them follow `stimuli`.
    """

    stimuli: list[str]
    responses: dict[str, Responses] = field(default_factory=dict)
    rdms: dict[str, np.ndarray] = field(default_factory=dict)  # images × images

    @classmethod
    def load(cls, responses: Mapping[str, str | Path], rdms: str | Path | None = None) -> Self:
        """From each subject's stored responses, or from the one file of all subjects' RDMs."""
        if rdms:
            stimuli, squares = load_rdms(Path(rdms))
            return cls(stimuli, rdms=squares)
        subjects = {subject: Responses.load(Path(path)) for subject, path in responses.items()}
        stimuli = next(iter(subjects.values())).stimuli
        for subject, own in subjects.items():
            if own.stimuli != stimuli:
                raise InputError(f"{responses[subject]} has other stimuli than the rest. {REMAKE}")
        return cls(stimuli, subjects)
