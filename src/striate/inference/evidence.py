"""What is kept of a model under one metric, for its intervals and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import pandas as pd

from striate.errors import InputError
from striate.io import hdf5
from striate.io.files import REMAKE

FIRST_COLUMNS = ["model", "layer", "metric", "subject", "score"]


@dataclass(frozen=True)
class Evidence:
    layers: list[str]  # the one chosen for each set of test images
    clusters: int  # how many images, or groups of them, were sampled
    # The scores and their bootstrap over images (1 + draws × subjects), where they can be had.
    # Subjects without a score are left out.
    crossfit: np.ndarray | None = None
    whole: np.ndarray | None = None  # on all images at once, if every set chose the same layer
    # Of the best layer on all images:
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
            group.attrs.update(clusters=evidence.clusters, is_missing=evidence.is_missing)
            group["layers"] = np.array(evidence.layers, dtype=h5py.string_dtype())
            arrays = {name: getattr(evidence, name) for name in ("crossfit", "whole", "rdm")}
            # By number, since a subject's name may not be one that HDF5 allows.
            arrays |= {f"voxels/{i}": each for i, each in enumerate(evidence.voxels.values())}
            group["subjects"] = np.array(list(evidence.voxels), dtype=h5py.string_dtype())
            group.update({name: each for name, each in arrays.items() if each is not None})


def load(path: Path, subjects: Sequence[str] = ()) -> dict[str, Evidence]:
    """Each metric's. Files of the first release name no subjects, and need them in their order."""
    with hdf5.read(path, "evidence") as file:
        return {
            metric: Evidence(
                layers=hdf5.strings(group["layers"]),
                clusters=int(group.attrs["clusters"]),
                is_missing=bool(group.attrs.get("is_missing", False)),
                voxels=_voxel_scores(group, subjects),
                **{name: group[name][:] for name in ("crossfit", "whole", "rdm") if name in group},
            )
            for metric, group in file["metrics"].items()
        }


def _voxel_scores(group: h5py.Group, subjects: Sequence[str]) -> dict[str, np.ndarray]:
    if "voxels" not in group:
        return {}
    names = hdf5.strings(group["subjects"]) if "subjects" in group else subjects
    if len(names) != len(group["voxels"]):
        raise InputError(
            f"{group.file.filename} holds {len(group['voxels'])} subjects, but the data have "
            f"{len(names)}. {REMAKE}"
        )
    return {name: group[f"voxels/{index}"][:] for index, name in enumerate(names)}
