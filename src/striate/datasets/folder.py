"""`kind: folder`: a folder of images, and a file of responses for each subject."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from striate.datasets.missing import Missing, with_nan
from striate.datasets.responses import Responses, average_repeats, log_dropped, zscore
from striate.datasets.trials import Trials, read_response_table, read_trial_list
from striate.errors import InputError, first_few
from striate.io import arrays, nifti
from striate.io.images import list_images
from striate.io.paths import fill, locate, require_own_data, subject_names
from striate.io.tables import rows
from striate.io.tables.columns import refuse_other_measures

log = logging.getLogger(__name__)


class FolderReader:
    """Takes the config's keys. It is no dataclass, as two of them are also names of methods."""

    def __init__(
        self,
        *,
        images: str,
        responses: str,
        subjects: Sequence[object],
        key: str | None = None,
        mask: str | None = None,
        stimuli: str | Sequence[object] | None = None,
        intersect: bool = False,
        missing: Missing = None,
    ) -> None:
        self.images = locate(images)
        self.pattern, self.key, self.mask = responses, key, mask
        self.missing = missing
        self.subject_names = subject_names(subjects)
        self.listing = None if stimuli == "intersect" else stimuli
        self.intersect = intersect or stimuli == "intersect"
        self._parsed: dict[tuple[str, str], tuple[Trials, np.ndarray, np.ndarray | None]] = {}

    def stimuli(self, rois: Sequence[str]) -> dict[str, Path]:
        """The images to score. Reads every file, so that a bad one stops the run at its start."""
        require_own_data("subject", self.subject_names, responses=self.pattern, key=self.key)
        require_own_data("roi", rois, responses=self.pattern, key=self.key, mask=self.mask)
        images = list_images(self.images)
        seen: dict[str, set[str]] = {}
        listed: list[Trials] = []
        for subject in self.subject_names:
            for roi in rois:
                trials, values, voxels = self._read(subject, roi, list(images))
                name = f"{locate(self.pattern, subject, roi)} ({subject}, {roi})"
                _average(name, trials, values, voxels, list(dict.fromkeys(trials.shown)))
                seen[name] = set(trials.shown)
                listed.append(trials)
        _groups(listed)
        shared = self._shared(seen, list(images))
        return {stimulus: path for stimulus, path in images.items() if stimulus in shared}

    def responses(self, subject: str, roi: str, stimuli: Sequence[str]) -> Responses:
        trials, values, voxels = self._read(subject, roi, list(list_images(self.images)))
        found = _average(locate(self.pattern, subject, roi), trials, values, voxels, stimuli)
        log_dropped(found, subject, roi)
        return found if self.mask is None else found.on_grid_of(locate(self.mask, subject, roi))

    def groups(self, roi: str, stimuli: Sequence[str]) -> list[str] | None:
        """All subjects agree on them, or `stimuli` would have objected."""
        trials, _, _ = self._read(self.subject_names[0], roi, list(list_images(self.images)))
        group_of = _groups([trials])
        return [group_of[stimulus] for stimulus in stimuli] if group_of else None

    def _shared(self, seen: dict[str, set[str]], images: list[str]) -> set[str]:
        shared, shown = set.intersection(*seen.values()), set.union(*seen.values())
        lost = [stimulus for stimulus in images if stimulus in shown and stimulus not in shared]
        if lost and not (self.intersect and shared):
            name, own = next((name, own) for name, own in seen.items() if own != shown)
            mend = "Set `intersect: true` to score only the stimuli that all subjects saw."
            raise InputError(
                f"{name} lacks stimuli that other files have: "
                f"{first_few(stimulus for stimulus in lost if stimulus not in own)}. "
                + (mend if shared else "No stimulus is in every file; list fewer subjects.")
            )
        if lost:
            log.warning(
                "Scoring the %d of %d stimuli that all subjects saw. Left out: %s.",
                *(len(shared), len(shown), first_few(lost)),
            )
        if unseen := [stimulus for stimulus in images if stimulus not in shown]:
            log.warning(
                "%d of the %d images in %s have no responses and are left out: %s.",
                *(len(unseen), len(images), self.images, first_few(unseen)),
            )
        return shared

    def _read(
        self, subject: str, roi: str, known: list[str]
    ) -> tuple[Trials, np.ndarray, np.ndarray | None]:
        """The trials, trials × voxels with NaN for no data, and a volume's voxels' coordinates."""
        if (subject, roi) not in self._parsed:
            self._parsed[subject, roi] = self._parse(subject, roi, known)
        return self._parsed[subject, roi]

    def _parse(
        self, subject: str, roi: str, known: list[str]
    ) -> tuple[Trials, np.ndarray, np.ndarray | None]:
        path = locate(self.pattern, subject, roi)
        key = None if self.key is None else fill(self.key, subject, roi)
        name = path.name.lower()
        is_volume = name.endswith(nifti.SUFFIXES)
        if not name.endswith(formats := rows.SUFFIXES + arrays.SUFFIXES + nifti.SUFFIXES):
            raise InputError(f"{path} has no known format. Save it as {', '.join(formats)}.")
        if is_volume != (self.mask is not None) or (is_volume and key is not None):
            raise InputError(f"{path}: a NIfTI file takes a `mask` and no `key`, others no `mask`.")
        own = voxels = None
        if name.endswith(rows.SUFFIXES):
            own, values = read_response_table(
                path, key, known, listed=self.listing is not None, missing=self.missing
            )
        elif self.mask is None:
            values = _read_matrix(path, key, self.missing)
        else:
            values, voxels = nifti.read_volumes(path, locate(self.mask, subject, roi))
            values = with_nan(values, self.missing, path)
        if self.listing is not None:
            listed = read_trial_list(self.listing, known, subject, roi)
            _check_shape(path, values.shape, listed)
            return (listed if own is None else _merge(own, listed)), values, voxels
        if own is None:
            raise InputError(
                f"{path} holds no stimulus ids. Set `stimuli` to a file that lists each trial's "
                "id, one per line, in the order of the trials."
            )
        return own, values, voxels


def _read_matrix(path: Path, key: str | None, missing: Missing) -> np.ndarray:
    values = arrays.read_array(path, key)
    if values.ndim != 2 or not values.size:
        raise InputError(f"{path} has the shape {values.shape}. Save it as trials × voxels.")
    values = with_nan(values, missing, path)
    columns = [str(column + 1) for column in range(values.shape[1])]
    refuse_other_measures(values, [""] * len(columns), columns, path)
    return values


def _check_shape(path: Path, shape: tuple[int, ...], listed: Trials) -> None:
    count = len(listed.shown)
    if shape[0] != count:
        mend = "It looks transposed: save it as trials × voxels."
        raise InputError(
            f"{path} has {shape[0]} trials of {shape[1]} voxels, but {listed.source} lists {count} "
            "trials. " + (mend if shape[1] == count else "List one id for each trial.")
        )


def _merge(own: Trials, listed: Trials) -> Trials:
    """A table with ids may take its runs and groups from a list that agrees with it."""
    for column in ("shown", "runs", "groups"):
        pairs = zip(getattr(own, column) or [], getattr(listed, column) or [], strict=False)
        for trial, (first, second) in enumerate(pairs, start=1):
            if first != second:
                raise InputError(
                    f"Trial {trial} has '{first}' in {own.source} but '{second}' in "
                    f"{listed.source}. Remove `stimuli`: a table with ids needs no list."
                )
    return Trials(own.source, own.shown, own.runs or listed.runs, own.groups or listed.groups)


def _average(
    name: object,
    trials: Trials,
    values: np.ndarray,
    voxels: np.ndarray | None,
    stimuli: Sequence[str],
) -> Responses:
    shown = set(trials.shown)
    if absent := [stimulus for stimulus in stimuli if stimulus not in shown]:
        raise InputError(f"{name} has no trials of {first_few(absent)}. Add their responses.")
    if trials.runs is not None:
        values = _zscore_runs(values, trials.runs, trials.source)
    group_of = _groups([trials])
    groups = [group_of[stimulus] for stimulus in stimuli] if group_of else None
    responses = average_repeats(values, trials.shown, stimuli, voxels=voxels, groups=groups)
    if not responses.responses.size:
        raise InputError(
            f"{name} has no usable voxel: {responses.why_dropped}. If an image has no data, "
            "remove its trials."
        )
    return responses


def _zscore_runs(values: np.ndarray, runs: list[str], source: str) -> np.ndarray:
    sizes = Counter(runs)
    if single := [run for run, size in sizes.items() if size == 1]:
        raise InputError(
            f"{source} has runs of one trial, which cannot be z-scored: {first_few(single)}. "
            "Correct the run column or remove it."
        )
    scaled, run_of = np.empty(values.shape), np.array(runs)
    for run in sizes:
        scaled[run_of == run] = zscore(values[run_of == run])
    return scaled


def _groups(lists: Sequence[Trials]) -> dict[str, str]:
    """Each stimulus's group. All subjects share the folds, so they must agree on it."""
    first: dict[str, tuple[str, str]] = {}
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
