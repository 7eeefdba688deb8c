"""The files of one ROI, as the brain that models are scored against."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from striate.compute.devices import choose_device
from striate.datasets.rdms.stored import load_rdms
from striate.datasets.responses import Responses
from striate.metrics.brain import Brain


def load_brain(
    responses: Sequence[Path],
    rdms: Sequence[Path],
    device: str,
    groups: list[str] | None = None,
    **settings: Any,
) -> tuple[Brain, dict[Path, list[str]]]:
    """Also each file's stimuli. Subjects are named after their files of `responses`."""
    subjects = {path: Responses.load(path) for path in responses}
    stacks = {path: load_rdms(path) for path in rdms}
    brain = Brain(
        responses={path.stem: data.responses for path, data in subjects.items()},
        rdms={name: rdm for _, stack in stacks.values() for name, rdm in stack.items()},
        groups=groups or next((data.groups for data in subjects.values() if data.groups), None),
        device=choose_device(device),
        **settings,
    )
    rows = {path: data.stimuli for path, data in subjects.items()}
    return brain, rows | {path: stimuli for path, (stimuli, _) in stacks.items()}
