"""`kind: rdms`: images, and each subject's dissimilarities between them."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from striate.datasets.missing import Missing
from striate.datasets.rdms.formats import RdmFile, read_rdm_file
from striate.datasets.rdms.order import WORDS, row_order
from striate.datasets.rdms.subjects import named_rois, subjects_of
from striate.datasets.rdms.values import dissimilarities, stacked
from striate.datasets.responses import refuse_copies
from striate.datasets.stimuli import PixelRange, shared_images, stimulus_images
from striate.datasets.trials import Trials, read_trial_list
from striate.errors import InputError, first_few
from striate.io.paths import fill, hinting_at_quotes, locate, require_own_data, subject_names
from striate.io.stimulus_ids import Stimuli

log = logging.getLogger(__name__)


class Rdm(NamedTuple):
    title: str  # its name in messages
    stimuli: list[str]
    square: np.ndarray  # stimuli × stimuli


class RdmReader:
    """Takes the config's keys. It is no dataclass, as `stimuli` is also the name of a method."""

    def __init__(
        self,
        *,
        images: str,
        rdms: str,
        pixel_range: PixelRange = None,
        key: str | None = None,
        subjects: Sequence[object] | None = None,
        stimuli: str | Sequence[object] | None = None,
        intersect: bool = False,
        measure: str | None = None,
        ignore_diagonal: bool = False,
        missing: Missing = None,
    ) -> None:
        self.images, self.pixel_range = images, pixel_range
        self.pattern, self.key = rdms, key
        self.listing = None if stimuli == "intersect" else stimuli
        self.intersect = intersect or stimuli == "intersect"
        self.measure, self.missing, self.ignore_diagonal = measure, missing, ignore_diagonal
        self._as_written = subjects
        self.subjects = None if subjects is None else subject_names(subjects)
        self.is_per_subject = "{subject}" in f"{rdms} {key}"
        if self.is_per_subject and subjects is None:
            raise InputError(f"The RDMs in {rdms} go by {{subject}}. List the `subjects`.")
        # What fills {subject}, for each file or key of one ROI.
        self._owners = self.subjects if self.subjects and self.is_per_subject else ["{subject}"]
        self._files: dict[tuple[Path, str | None], RdmFile] = {}
        self._lists: dict[str, Trials] = {}
        self._rdms: dict[str, dict[str, Rdm]] = {}  # by ROI and subject
        self._unlisted: dict[str, None] = {}  # subjects of a file whom `subjects` leaves out

    def stimuli(self, rois: Sequence[str]) -> dict[str, Path]:
        """The images to score. Reads every file, so that a bad one stops the run at its start."""
        with hinting_at_quotes(self._as_written):
            self._parse(rois)
        if not all(named_rois(file.descriptors or {}) for file in self._files.values()):
            require_own_data("roi", rois, rdms=self.pattern, key=self.key)
        seen = {rdm.title: set(rdm.stimuli) for roi in rois for rdm in self._of_roi(roi).values()}
        if self._unlisted:
            log.warning(
                "%s also holds the RDMs of %s, which `subjects` leaves out.",
                *(self.pattern, first_few(self._unlisted)),
            )
        shared = shared_images(self._images, seen, intersect=self.intersect, source=self.images)
        refuse_copies(
            (f"{self._of_roi(roi)[subject].title} for {roi}", square)
            for roi in rois
            for subject, square in self.rdms(roi, list(shared)).items()
        )
        return shared

    def rdms(self, roi: str, stimuli: Sequence[str]) -> dict[str, np.ndarray]:
        """Each subject's square RDM, with its rows in the order of `stimuli`."""
        squares = {}
        for subject, rdm in self._of_roi(roi).items():
            row_of = {stimulus: row for row, stimulus in enumerate(rdm.stimuli)}
            if absent := [stimulus for stimulus in stimuli if stimulus not in row_of]:
                raise InputError(f"{rdm.title} lacks {first_few(absent)}. Correct `stimuli`.")
            rows = [row_of[stimulus] for stimulus in stimuli]
            squares[subject] = rdm.square[np.ix_(rows, rows)]
        return squares

    @cached_property
    def _images(self) -> dict[str, Path]:
        return stimulus_images(self.images, self.pixel_range)

    def _place(self, subject: str, roi: str) -> tuple[Path, str | None]:
        """The file, and the RDMs' key in it."""
        key = None if self.key is None else fill(self.key, subject, roi)
        return locate(self.pattern, subject, roi), key

    def _parse(self, rois: Sequence[str]) -> None:
        """Opens each file once, however many subjects and ROIs it holds."""
        places = dict.fromkeys(self._place(owner, roi) for roi in rois for owner in self._owners)
        keys = defaultdict(list)
        for path, key in places:
            if (path, key) not in self._files:
                keys[path].append(key)
        for path in keys:
            for key, file in read_rdm_file(path, keys[path], Stimuli(self._images)).items():
                self._files[path, key] = file

    def _of_roi(self, roi: str) -> dict[str, Rdm]:
        if roi not in self._rdms:
            self._parse([roi])
            self._rdms[roi] = {
                subject: rdm
                for owner in self._owners
                for subject, rdm in self._of_file(owner, roi).items()
            }
        return self._rdms[roi]

    def _of_file(self, owner: str, roi: str) -> dict[str, Rdm]:
        path, key = self._place(owner, roi)
        file, source = self._files[path, key], f"{path} ({key})" if key else str(path)
        order = row_order(
            self._listed(owner, roi), file.labels, file.unreadable, self._images, path
        )
        stack = stacked(
            file.values, len(order), source, subjects_first=file.descriptors is not None
        )
        listed = [owner] if self.is_per_subject else self.subjects
        places, unlisted = subjects_of(len(stack), file.descriptors or {}, listed, roi, source)
        self._unlisted |= {name: None for name in unlisted if name not in (self.subjects or [])}
        if named_rois(file.descriptors or {}):
            source = f"{path} ({roi})"
        rdms = {}
        for subject, place in places.items():
            title, measure = f"The RDM of {subject} in {source}", self.measure or file.measure
            rdm = stack[place]
            if self.ignore_diagonal and rdm.ndim == 2:
                rdm = np.where(np.eye(len(rdm), dtype=bool), np.nan, rdm)
            stimuli, square = dissimilarities(rdm, order, measure, self.missing, title)
            rdms[subject] = Rdm(title, stimuli, square)
        return rdms

    def _listed(self, owner: str, roi: str) -> str | Trials | None:
        """What the config says about the order of the rows: nothing, a word or a list."""
        if self.listing is None or (isinstance(self.listing, str) and self.listing in WORDS):
            return self.listing
        name = fill(str(self.listing), owner, roi)
        if name not in self._lists:
            self._lists[name] = read_trial_list(self.listing, list(self._images), owner, roi)
        return self._lists[name]
