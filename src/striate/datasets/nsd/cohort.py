"""NSD's chosen subjects: which images they share, and their responses to them."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
from tqdm import tqdm

from striate.datasets.nsd import layout
from striate.datasets.nsd.files import (
    Design,
    Shape,
    check_png,
    check_shape,
    read_design,
    read_volume,
)
from striate.datasets.responses import Responses, average_repeats, log_dropped, zscore
from striate.errors import InputError, first_few

T = TypeVar("T")


class Source(Protocol):
    """NSD's files by their keys. One that is not there raises FileNotFoundError(its name)."""

    @property
    def root(self) -> object: ...

    def path(self, key: str) -> Path:
        """Where the file lies on disk once it has been loaded."""

    def load(self, key: str, read: Callable[[Path], T]) -> T:
        """A small file, as `read` reads it."""

    def session_shape(self, key: str) -> Shape: ...

    def session(self, key: str, volume: Shape, voxels: np.ndarray) -> np.ndarray:
        """Trials × voxels, from a session whose volumes must have the shape `volume`."""


@dataclass(frozen=True)
class Region:
    volume: Shape
    voxels: np.ndarray  # voxels × (x, y, z), with z changing fastest
    ncsnr: np.ndarray
    reliable: np.ndarray


@dataclass(frozen=True)
class Cohort:
    source: Source
    sessions: Mapping[str, int]  # how many count, for each subject
    version: str
    min_ncsnr: float

    def shared_stimuli(self) -> list[str]:
        """The images that every subject saw three times."""
        everyone = np.ones(len(self._design.shared), dtype=bool)
        for subject in self.sessions:
            shown = self._shown(subject)
            everyone &= np.bincount(shown[shown >= 0], minlength=len(everyone)) == layout.REPEATS
        if not everyone.any():
            raise InputError(
                "No image was seen three times by every subject within `sessions`. Raise them."
            )
        return [self._design.shared[index] for index in np.flatnonzero(everyone)]

    def check(self, rois: Sequence[str], stimuli: Sequence[str]) -> None:
        """Reads every small file and every session's header."""
        source = self.source
        sessions = {subject: self._trials(subject, stimuli) for subject in self.sessions}
        readers: dict[str, Callable[[], Any]] = {}
        for subject in sessions:
            for key in self._volume_keys(subject):
                readers[key] = partial(source.load, key, lambda path: read_volume(path).shape)
            for key in sessions[subject]:
                readers[key] = partial(source.session_shape, key)
        for key in map(layout.image_key, stimuli):
            readers[key] = partial(source.load, key, check_png)
        shapes = dict(zip(readers, self._read_all(list(readers.values())), strict=True))
        for subject in sessions:
            for key in sessions[subject]:
                check_shape(f"{source.root}/{key}", shapes[key], shapes[layout.roi_key(subject)])
            for roi in rois:
                self._region(subject, roi)

    def responses(self, subject: str, roi: str, stimuli: Sequence[str]) -> Responses:
        region = self._region(subject, roi)
        sessions = self._trials(subject, stimuli)
        trials, shown = [], []
        for key, wanted in tqdm(sessions.items(), desc=f"{subject} {roi}", unit="session"):
            (betas,) = self._read_all(
                [partial(self.source.session, key, region.volume, region.voxels)]
            )
            trials.append(zscore(betas)[list(wanted)])  # over all trials, not just the shared
            shown += wanted.values()
        responses = average_repeats(
            np.concatenate(trials),
            shown,
            stimuli,
            keep=region.reliable,
            voxels=region.voxels,
            ncsnr=region.ncsnr,
        )
        if not len(responses.voxels):
            raise InputError(f"No voxel of {subject}'s {roi} has valid data. Choose another ROI.")
        log_dropped(responses, subject, roi)
        return responses.on_grid_of(self.source.path(layout.roi_key(subject)))

    @cached_property
    def _design(self) -> Design:
        return self._read_all([partial(self.source.load, layout.DESIGN, read_design)])[0]

    def _shown(self, subject: str) -> np.ndarray:
        shown = self._design.shown[layout.SUBJECTS.index(subject)]
        if self.sessions[subject] > len(shown):
            raise InputError(
                f"`sessions` asks for {self.sessions[subject]} of {subject}, but "
                f"{self.source.root}/{layout.DESIGN} describes {len(shown)}. Lower it."
            )
        return shown[: self.sessions[subject]]

    def _trials(self, subject: str, stimuli: Sequence[str]) -> dict[str, dict[int, str]]:
        """For each session that shows any of the stimuli, the trials that do and what they show."""
        chosen = set(stimuli)
        names = {index: name for index, name in enumerate(self._design.shared) if name in chosen}
        sessions = {}
        for session, shown in enumerate(self._shown(subject).tolist(), start=1):
            if wanted := {trial: names[at] for trial, at in enumerate(shown) if at in names}:
                sessions[layout.session_key(subject, self.version, session)] = wanted
        if unseen := chosen.difference(*(wanted.values() for wanted in sessions.values())):
            raise InputError(
                f"{subject} did not see {first_few(sorted(unseen))} within `sessions`. "
                "Ask only for shared images that the subject saw."
            )
        return sessions

    def _volume_keys(self, subject: str) -> tuple[str, str]:
        return layout.roi_key(subject), layout.ncsnr_key(subject, self.version)

    def _region(self, subject: str, roi: str) -> Region:
        keys = self._volume_keys(subject)
        roi_name, ncsnr_name = (f"{self.source.root}/{key}" for key in keys)
        labels, ncsnr = self._read_all([partial(self.source.load, k, read_volume) for k in keys])
        if ncsnr.shape != labels.shape:
            raise InputError(
                f"{ncsnr_name} has the shape {ncsnr.shape}, but {roi_name} has {labels.shape}. "
                "Take both files from the same subject's func1pt8mm folders."
            )
        mask = np.isin(labels, layout.roi_labels(roi))
        if not mask.any():
            raise InputError(f"{roi_name} labels no voxel as {roi}. Choose another ROI.")
        ncsnr = ncsnr[mask]
        reliable = np.nan_to_num(ncsnr) >= self.min_ncsnr
        if not reliable.any():
            raise InputError(
                f"No voxel of {subject}'s {roi} reaches `min_ncsnr: {self.min_ncsnr}`; the best in "
                f"{ncsnr_name} has {np.nan_to_num(ncsnr).max():.2f}. Lower it."
            )
        return Region(labels.shape, np.argwhere(mask), ncsnr, reliable)

    def _read_all(self, readers: Sequence[Callable[[], T]]) -> list[T]:
        """Runs the readers side by side, and names all missing files in one error."""

        def attempt(read: Callable[[], T]) -> Any:
            try:
                return read()
            except FileNotFoundError as missing:
                return missing

        if len(readers) == 1:  # in this thread, where Ctrl-C reaches it
            results = [attempt(readers[0])]
        else:
            with ThreadPoolExecutor(8) as pool:
                progress = partial(tqdm, desc="Checking NSD", unit="file", delay=2)
                results = list(progress(pool.map(attempt, readers), total=len(readers)))
        if missing := [result for result in results if isinstance(result, FileNotFoundError)]:
            raise InputError(
                f"{self.source.root} lacks {first_few(missing)}. `root` must hold NSD in the "
                "bucket's layout: add what is missing, or choose fewer `subjects` or `sessions`."
            )
        return results
