"""What is kept of a model under one metric, for its intervals and figures.

A layer that is picked on the scored images scores too well. So each set of test images is scored
in the layer that looks best without it, and these scores are averaged. If every set chooses the
same layer, that is the layer's score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from striate.compute.constancy import TOLERANCE
from striate.errors import InputError
from striate.io import hdf5
from striate.io.files import REMAKE
from striate.metrics.result import Result
from striate.metrics.test_sets import shown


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


class Scored(NamedTuple):
    layer: str
    result: Result


class Choice:
    """Meets one layer after another, and keeps the best. Of equals, the shallowest wins."""

    def __init__(self) -> None:
        self.best: Scored | None = None  # on all images
        self.chosen: list[Scored] = []  # for each set of test images
        self.has_choice = False  # one layer leaves none, nor do copies of it

    def meet(self, layer: str, result: Result) -> None:
        new = Scored(layer, result)
        if not result.known.size:
            return
        if self.best is None:
            self.best, self.chosen = new, [new for _ in result.held_out]
        lead = result.known - self.best.result.known
        self.has_choice |= bool(np.abs(lead).max() > TOLERANCE)
        if result.known.mean() > self.best.result.known.mean():
            self.best = new
        for index, test in enumerate(result.held_out):
            if test.merit > self.chosen[index].result.held_out[index].merit + TOLERANCE:
                self.chosen[index] = new

    def evidence(self, counts: np.ndarray, clusters: int) -> Evidence:
        if self.best is None:
            return Evidence([], clusters, is_missing=True)
        best, some = self.best.result, shown(counts.shape[1])
        rdm = None if best.rdm is None else best.rdm[some, some].astype(np.float32)
        evidence = Evidence([], clusters, voxels=best.voxels, rdm=rdm)
        tests = [each.result.held_out[index] for index, each in enumerate(self.chosen)]
        if not tests or (self.has_choice and any(np.isnan(test.merit) for test in tests)):
            return evidence

        layers, first = [each.layer for each in self.chosen], self.chosen[0].result
        draws = np.mean([test.rescore(counts) for test in tests], axis=0)
        whole = None
        if len(set(layers)) == 1:
            draws += first.known - draws[0]
            whole = first.whole(counts) if first.whole else None
        elif values := [test.pseudo_value() for test in tests if test.pseudo_value]:
            draws += np.mean(values, axis=0) - draws[0]
        return replace(evidence, layers=layers, crossfit=draws, whole=whole)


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
