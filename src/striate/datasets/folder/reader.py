"""The subjects of a `kind: folder` data set: the images that they share, and their responses."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from striate.datasets.folder.entry import Entry
from striate.datasets.folder.recordings import Recording, StudyFiles
from striate.datasets.responses import (
    ZSCORED,
    Responses,
    average_repeats,
    log_dropped,
    refuse_copies,
)
from striate.datasets.stimuli import shared_images, stimulus_images
from striate.datasets.trials import Trials
from striate.errors import InputError, about, first_few
from striate.io.paths import fields_in, hinting_at_quotes, subject_names

log = logging.getLogger(__name__)


class FolderReader:
    """Takes the config's keys. It reads each file once, and keeps only the ROIs' units."""

    def __init__(self, **keys: Any) -> None:
        if keys.get("stimuli") == "intersect":
            keys |= {"stimuli": None, "intersect": True}
        self.entry = Entry(**keys)
        self.subject_names = subject_names(self.entry.subjects)
        self._read: dict[tuple[str, str], list[Recording]] = {}

    def stimuli(self, rois: Sequence[str]) -> dict[str, Path]:
        """The images to score. Reads every file, so that a bad one stops the run at its start."""
        self.entry.check(rois)
        seen: dict[str, set[str]] = {}
        listed: list[Trials] = []
        for subject in self.subject_names:
            for roi, recordings in self._recordings(subject, rois).items():
                seen |= {f"{x.source} ({subject}, {roi})": set(x.shown) for x in recordings}
                listed += [recording.trials for recording in recordings]
        if not _groups(listed) and listed[0].groups:
            log.warning("The `group` column has one value for all images, and is ignored.")
        shared = shared_images(
            self._files.images, seen, intersect=self.entry.intersect, source=self.entry.images
        )
        refuse_copies(
            (
                f"{self._read[subject, roi][0].source} ({subject}, {roi})",
                self._average(subject, roi, list(shared)).responses,
            )
            for subject in self.subject_names
            for roi in rois
        )
        if self.entry.zscore is not False:
            each = "recording" if "recording" in fields_in(self.entry.responses) else "subject"
            _log_zscoring([trials for trials in listed if trials.runs], each)
        return shared

    def responses(self, subject: str, roi: str, stimuli: Sequence[str]) -> Responses:
        found = self._average(subject, roi, stimuli)
        log_dropped(found, subject, roi)
        return found

    def groups(self, roi: str, stimuli: Sequence[str]) -> list[str] | None:
        """All subjects agree on them, or `stimuli` would have objected."""
        first = self._recordings(self.subject_names[0], [roi])[roi][0]
        group_of = _groups([first.trials])
        return [group_of[stimulus] for stimulus in stimuli] if group_of else None

    @cached_property
    def _files(self) -> StudyFiles:
        return StudyFiles(self.entry, stimulus_images(self.entry.images, self.entry.pixel_range))

    def _recordings(self, subject: str, rois: Sequence[str]) -> dict[str, list[Recording]]:
        if unread := [roi for roi in rois if (subject, roi) not in self._read]:
            self.entry.check(unread)
            with hinting_at_quotes(self.entry.subjects):
                found = self._files.read(subject, unread)
            self._read |= {(subject, roi): own for roi, own in found.items()}
        return {roi: self._read[subject, roi] for roi in rois}

    def _average(self, subject: str, roi: str, stimuli: Sequence[str]) -> Responses:
        recordings = self._recordings(subject, [roi])[roi]
        for recording in recordings:
            shown = set(recording.shown)
            if absent := [stimulus for stimulus in stimuli if stimulus not in shown]:
                raise InputError(
                    f"{recording.source} has no trials of {first_few(absent)}. Add their responses."
                )
        first, group_of = recordings[0], _groups([each.trials for each in recordings])
        names = [each.name for each in recordings for _ in each.voxels]
        responses = average_repeats(
            *_side_by_side(recordings),
            stimuli,
            voxels=np.concatenate([recording.voxels for recording in recordings]),
            recordings=names if first.name else None,
            groups=[group_of[stimulus] for stimulus in stimuli] if group_of else None,
        )
        name = f"{first.source} ({subject}, {roi})"
        if not responses.responses.size:
            raise InputError(
                f"{name} has no usable voxel: {responses.why_dropped}. If an "
                "image has no data, remove its trials."
            )
        if self.entry.min_reliability is not None:
            from striate.datasets.reliability import keep_reliable  # it loads SciPy

            with about(name):
                responses = keep_reliable(responses, self.entry.min_reliability)
        if len(recordings) > 1:  # each has a grid of its own
            return responses
        return replace(responses, volume=first.volume, affine=first.affine)


def _log_zscoring(lists: Sequence[Trials], each: str) -> None:
    counts, are_apart = [], False
    for trials in lists:
        images = defaultdict(set)
        for run, stimulus in zip(trials.runs or [], trials.shown, strict=True):
            images[run].add(stimulus)
        counts.append(len(images))
        are_apart |= any(a.isdisjoint(b) for a, b in combinations(images.values(), 2))
    if counts:
        span = " to ".join(map(str, sorted({min(counts), max(counts)})))
        mend = "`zscore: false` turns that off."
        if are_apart:
            mend = "Some runs share no image. If they show different kinds, set `zscore: false`."
        log.warning("%s (%s per %s). %s", ZSCORED, span, each, mend)


def _side_by_side(recordings: Sequence[Recording]) -> tuple[np.ndarray, list[str]]:
    """Trials × all units, and what each trial showed.

    Each recording's first trial of an image shares a row, as does its second, and so on. A unit
    has NaN in the rows of repeats that its recording lacks.
    """
    if len(recordings) == 1:
        return recordings[0].values, recordings[0].shown
    row_of: dict[tuple[str, int], int] = {}
    rows: list[list[int]] = []
    for recording in recordings:
        repeats: Counter[str] = Counter()
        rows.append([])
        for stimulus in recording.shown:
            repeats[stimulus] += 1
            rows[-1].append(row_of.setdefault((stimulus, repeats[stimulus]), len(row_of)))
    ends = np.cumsum([len(recording.voxels) for recording in recordings])
    values = np.full((len(row_of), ends[-1]), np.nan)
    for recording, own, end in zip(recordings, rows, ends, strict=True):
        values[own, end - len(recording.voxels) : end] = recording.values
    return values, [stimulus for stimulus, _ in row_of]


def _groups(lists: Sequence[Trials]) -> dict[str | None, str]:
    """Each stimulus's group. All subjects share the folds, so they must agree on it."""
    if all(len(set(trials.groups or [])) == 1 for trials in lists):  # such as control or patient
        return {}
    first: dict[str | None, tuple[str, str]] = {}
    for trials in lists:
        if (trials.groups is None) != (lists[0].groups is None):
            raise InputError(
                f"Only one of {lists[0].source} and {trials.source} has a group column. "
                "Give it to every subject or to none."
            )
        for stimulus, group in zip(trials.shown, trials.groups or [], strict=False):
            other, source = first.setdefault(stimulus, (group, trials.source))
            if other != group:
                raise InputError(
                    f"'{stimulus}' has the group '{other}' in {source} and '{group}' in "
                    f"{trials.source}. Give each stimulus one group."
                )
    return {stimulus: group for stimulus, (group, _) in first.items()}
