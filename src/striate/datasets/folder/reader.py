"""The subjects of a `kind: folder` data set: the images that they share, and their responses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from striate.datasets.folder.entry import Entry
from striate.datasets.folder.recordings import Recording, StudyFiles
from striate.datasets.responses import Responses, average_repeats, log_dropped
from striate.datasets.stimuli import shared_images, stimulus_images
from striate.datasets.trials import Trials
from striate.errors import InputError, about, first_few
from striate.io.paths import subject_names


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
        _groups(listed)
        shared = shared_images(
            self._files.images, seen, intersect=self.entry.intersect, source=self.entry.images
        )
        for subject in self.subject_names:
            for roi in rois:
                self._average(subject, roi, list(shared))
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
            self._read |= {(subject, x): y for x, y in self._files.read(subject, unread).items()}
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
