"""What is kept of one model's gains over its controls."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from striate.inference.uncertainty import Sample
from striate.io import hdf5

DIRECTIONS = ("of_model", "of_control")
DETAILS = ["weight", "layers", "layers_of_control"]


class Gain(NamedTuple):
    of_model: Sample  # what the model adds to the control
    of_control: Sample  # and the control to the model
    clusters: float  # as how many independent images, or groups of them, the samples count
    weight: float  # under ridge, the model's mean share of the joint kernel
    layers: str  # the model's that were chosen, the most frequent first
    layers_of_control: str


# By control and metric. None where there are too few images to choose the layers on others.
ModelGains = dict[tuple[str, str], Gain | None]


def save(path: Path, stimuli: Sequence[str], gains: ModelGains) -> None:
    with hdf5.create(path, "gains", stimuli) as file:
        listed = file.create_group("gains", track_order=True)
        for (control, metric), gain in gains.items():
            group = listed.create_group(str(len(listed)))
            group.attrs.update(control=control, metric=metric)
            if gain:
                group.attrs.update({x: getattr(gain, x) for x in ("clusters", *DETAILS)})
                for name in DIRECTIONS:
                    group.create_group(name).update(getattr(gain, name)._asdict())


def load(path: Path) -> ModelGains:
    gains: ModelGains = {}
    with hdf5.read(path, "gains") as file:
        for group in file["gains"].values():
            facts, gain = group.attrs, None
            if len(group):
                ours, theirs = (
                    Sample(*(group[x][y][:] for y in Sample._fields)) for x in DIRECTIONS
                )
                gain = Gain(ours, theirs, *(facts[name] for name in ("clusters", *DETAILS)))
            gains[facts["control"], facts["metric"]] = gain
    return gains
