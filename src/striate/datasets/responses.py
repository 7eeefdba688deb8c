"""One subject's responses in one ROI: from single trials to the matrix that is scored."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np

from striate.compute.constancy import is_constant
from striate.errors import InputError, first_few
from striate.io import hdf5

log = logging.getLogger(__name__)

ZSCORED = "Responses were z-scored within each run"  # how the methods know that notice
OPTIONAL = ("ncsnr", "volume", "affine", "unreliable")
OPTIONAL_TEXT = {"groups": "group", "recordings": "recording"}  # and their names in the file


@dataclass(frozen=True)
class Responses:
    stimuli: list[str]
    responses: np.ndarray  # images × voxels, repeats averaged
    trials: np.ndarray  # trials × voxels; NaN where a voxel had no valid data
    shown: np.ndarray  # for each trial, its image's row
    voxels: np.ndarray  # for each voxel kept, its column in the source or its (x, y, z)
    dropped: int
    ncsnr: np.ndarray | None = None
    groups: list[str] | None = None  # for each image; a group stays within one fold
    volume: np.ndarray | None = None  # the shape of the grid that (x, y, z) index
    affine: np.ndarray | None = None  # from (x, y, z) to millimetres
    recordings: list[str] | None = None  # for each voxel, if there is a file for each recording
    unreliable: np.ndarray | None = None  # trials × the voxels that `min_reliability` dropped
    why_dropped: str = ""  # for the log; it is not saved

    def save(self, path: Path) -> None:
        with hdf5.create(path, "responses", self.stimuli) as file:
            file.attrs["dropped"] = self.dropped
            for name in ("responses", "trials", "shown", "voxels", *OPTIONAL):
                if (values := getattr(self, name)) is not None:
                    file[name] = values
            for field, name in OPTIONAL_TEXT.items():
                if (texts := getattr(self, field)) is not None:
                    file.create_dataset(name, data=texts, dtype=h5py.string_dtype())

    @classmethod
    def load(cls, path: Path) -> Self:
        with hdf5.read(path, "responses") as file:
            optional = {name: file[name][:] for name in OPTIONAL if name in file}
            for field, name in OPTIONAL_TEXT.items():
                optional[field] = hdf5.strings(file[name]) if name in file else None
            return cls(
                stimuli=hdf5.strings(file["stimulus"]),
                responses=file["responses"][:],
                trials=file["trials"][:],
                shown=file["shown"][:],
                voxels=file["voxels"][:],
                dropped=int(file.attrs["dropped"]),
                **optional,
            )

    def on_grid_of(self, mask: Path) -> Self:
        import nibabel

        image: Any = nibabel.load(mask)
        return replace(self, volume=np.array(image.shape[:3]), affine=image.affine)


def zscore(run: np.ndarray) -> np.ndarray:
    """Each voxel of a run (trials × voxels) z-scored over its valid trials; NaN if constant."""
    run = np.asarray(run, dtype=np.float64, order="C")  # one order of summation for every format
    constant = is_constant(np.fmin.reduce(run), np.fmax.reduce(run))  # these two pass over NaN
    centred = run - valid_mean(run)
    return centred / np.where(constant, np.nan, np.sqrt(valid_mean(centred**2)))


def valid_mean(trials: np.ndarray) -> np.ndarray:
    """Each voxel's mean over its trials that are not NaN; NaN, without a warning, if none is."""
    with np.errstate(invalid="ignore"):
        return np.nansum(trials, axis=0, dtype=np.float64) / (~np.isnan(trials)).sum(axis=0)


def usable_voxels(responses: np.ndarray) -> np.ndarray:
    """Which voxels are finite and vary over the images."""
    low, high = responses.min(axis=0), responses.max(axis=0)
    with np.errstate(invalid="ignore"):
        return np.isfinite(low) & np.isfinite(high) & ~is_constant(low, high)


def average_repeats(
    trials: np.ndarray,
    shown: Sequence[str],
    stimuli: Sequence[str],
    *,
    keep: np.ndarray | bool = True,
    voxels: np.ndarray | None = None,
    ncsnr: np.ndarray | None = None,
    groups: list[str] | None = None,
    recordings: list[str] | None = None,
) -> Responses:
    """The mean of each stimulus's trials (trials × voxels), whose ids are `shown`.

    Trials of other stimuli are left out. NaN marks a trial as invalid for that voxel, which is
    then averaged over its other repeats. A voxel is dropped if an image has no valid repeat, if it
    is constant, or if `keep` is false for it.
    """
    row_of = {stimulus: row for row, stimulus in enumerate(stimuli)}
    rows = np.array([row_of.get(stimulus, -1) for stimulus in shown])
    trials, rows = trials[rows >= 0], rows[rows >= 0]
    means = np.array([valid_mean(trials[rows == row]) for row in range(len(stimuli))])
    kept = usable_voxels(means) & keep
    return Responses(
        stimuli=list(stimuli),
        responses=means[:, kept].astype(np.float32),
        trials=trials[:, kept].astype(np.float32),
        shown=rows,
        voxels=np.flatnonzero(kept) if voxels is None else voxels[kept],
        dropped=int((~kept).sum()),
        ncsnr=None if ncsnr is None else ncsnr[kept],
        groups=groups,
        recordings=recordings and list(compress(recordings, kept)),
        why_dropped=causes(means, kept, stimuli),
    )


def causes(means: np.ndarray, kept: np.ndarray, stimuli: Sequence[str]) -> str:
    """Why voxels of images × voxels were not kept, in words."""
    gaps, usable = ~np.isfinite(means), usable_voxels(means)
    lacking, counts = gaps.any(axis=0), gaps.sum(axis=1)
    worst = [stimuli[row] for row in np.argsort(-counts, kind="stable") if counts[row]]
    dropped = {
        f"without a valid trial of some image ({first_few(worst, 3)})": lacking,
        "constant over the images": ~usable & ~lacking,
        "less reliable than the config asks": usable & ~kept,
    }
    return ", ".join(f"{which.sum()} {cause}" for cause, which in dropped.items() if which.any())


def refuse_copies(matrices: Iterable[tuple[str, np.ndarray]]) -> None:
    """Each comes with its name. A copied subject would narrow intervals and raise ceilings."""
    names: dict[bytes, str] = {}
    for name, matrix in matrices:
        if (original := names.setdefault(hashlib.sha256(matrix.tobytes()).digest(), name)) != name:
            raise InputError(
                f"{original} and {name} hold the same numbers, so one is a copy. Replace it, or "
                "take it out of `subjects` or `rois`."
            )


def log_dropped(responses: Responses, subject: str, roi: str) -> None:
    if responses.why_dropped:
        log.warning(
            "%s, %s: scoring %d of %d voxels. Dropped: %s.",
            *(subject, roi, len(responses.voxels), len(responses.voxels) + responses.dropped),
            responses.why_dropped,
        )
