"""What is kept of a model under one metric, for its intervals and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import pandas as pd

from striate.errors import InputError
from striate.inference.uncertainty import Sample
from striate.io import hdf5
from striate.io.files import REMAKE
from striate.metrics.layer_scores import MatchedUnits

FIRST_COLUMNS = ["model", "layer", "metric", "subject", "score"]
SAMPLES = ("crossfit", "between_groups")


@dataclass(frozen=True)
class Evidence:
    layers: list[str]  # those chosen for some set of test images, the most often chosen first
    clusters: float  # as how many independent images, or groups of them, the sample counts
    # Where there are intervals. Subjects without a score are left out.
    crossfit: Sample | None = None
    between_groups: Sample | None = None  # without the pairs within groups, to test against chance
    chance: float = 0.0
    # The name of the layer that each was scored in: sets × subjects.
    chosen: np.ndarray = field(default_factory=lambda: np.empty((0, 0), object))
    # Of the best layer on all images:
    best_layer: str = ""  # its name, which files before 0.5 lack
    matched: Mapping[str, MatchedUnits] = field(default_factory=dict)  # each subject's voxels'
    voxels: Mapping[str, np.ndarray] = field(default_factory=dict)  # each subject's voxels' scores
    rdm: np.ndarray | None = None
    is_missing: bool = False  # if no layer has a score


class ModelScores(NamedTuple):
    table: pd.DataFrame  # a row for each layer, subject and metric
    evidence: dict[str, Evidence]  # for each metric


def save(path: Path, stimuli: Sequence[str], metrics: Mapping[str, Evidence]) -> None:
    with hdf5.create(path, "evidence", stimuli) as file:
        for metric, evidence in metrics.items():
            group = file.create_group(f"metrics/{metric}")
            group.attrs.update(
                {
                    x: getattr(evidence, x)
                    for x in ("clusters", "chance", "is_missing", "best_layer")
                }
            )
            group["layers"] = np.array(evidence.layers, dtype=h5py.string_dtype())
            group.create_dataset("chosen", data=evidence.chosen, dtype=h5py.string_dtype())
            arrays = {"rdm": evidence.rdm}
            for name in SAMPLES:
                if sample := getattr(evidence, name):
                    arrays |= {f"samples/{name}/{key}": x for key, x in sample._asdict().items()}
            # By number, since a subject's name may not be one that HDF5 allows.
            arrays |= {f"voxels/{i}": each for i, each in enumerate(evidence.voxels.values())}
            arrays |= {f"matched/{i}": np.array(x) for i, x in enumerate(evidence.matched.values())}
            group["subjects"] = np.array(list(evidence.voxels), dtype=h5py.string_dtype())
            group.update({name: each for name, each in arrays.items() if each is not None})


def load(path: Path, subjects: Sequence[str] = ()) -> dict[str, Evidence]:
    """Each metric's. Files of the first release name no subjects, and need them in their order."""
    with hdf5.read(path, "evidence") as file:
        return {
            metric: Evidence(
                layers=hdf5.strings(group["layers"]),
                clusters=float(group.attrs["clusters"]),
                chance=float(group.attrs.get("chance", 0)),
                is_missing=bool(group.attrs.get("is_missing", False)),
                chosen=group["chosen"].asstr()[:] if "chosen" in group else np.empty((0, 0)),
                best_layer=group.attrs.get("best_layer", ""),
                matched={
                    subject: MatchedUnits(*each)
                    for subject, each in _by_subject(group, "matched", subjects).items()
                },
                voxels=_by_subject(group, "voxels", subjects),
                rdm=group["rdm"][:] if "rdm" in group else None,
                **_samples(group),
            )
            for metric, group in file["metrics"].items()
        }


def _samples(group: h5py.Group) -> dict[str, Sample]:
    if "crossfit" in group:  # earlier releases kept the scores, then their bootstrap over images
        scores, drawn = group["crossfit"][0], group["crossfit"][1:]
        images = (drawn - drawn.mean(axis=0)).T / max(len(drawn) - 1, 1) ** 0.5
        return {"crossfit": Sample(scores, images, np.zeros((len(scores), 0)), np.zeros(0))}
    return {
        name: Sample(*(stored[field][:] for field in Sample._fields))
        for name, stored in group.get("samples", {}).items()
    }


def _by_subject(group: h5py.Group, key: str, subjects: Sequence[str]) -> dict[str, np.ndarray]:
    if key not in group:
        return {}
    names = hdf5.strings(group["subjects"]) if "subjects" in group else subjects
    if len(names) != len(group[key]):
        raise InputError(
            f"{group.file.filename} holds {len(group[key])} subjects, but the data have "
            f"{len(names)}. {REMAKE}"
        )
    return {name: group[f"{key}/{index}"][:] for index, name in enumerate(names)}
