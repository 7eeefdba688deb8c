"""A subject's files, put together: runs follow one another, and recordings stand side by side."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from natsort import natsorted

from striate.datasets.folder import runs
from striate.datasets.folder.entry import Entry
from striate.datasets.folder.files import ResponseFile, read_file
from striate.datasets.folder.lists import TrialLists, run_name
from striate.datasets.folder.masks import GRID_TOLERANCE, Mask, read_mask
from striate.datasets.folder.odd_trials import refuse_far_trials, without_unfilled
from striate.datasets.folder.order import Fields, skipped_runs
from striate.datasets.trials import Trials
from striate.errors import InputError, first_few, suggest
from striate.io.brain_files import HEMISPHERES
from striate.io.paths import fields_in, fill, fill_fields, find_files, locate, split_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recording:
    """An ROI's units that were recorded together, in the trials that have an image and data."""

    name: str  # what {recording} stands for
    source: str
    trials: Trials
    values: np.ndarray  # trials × units, with NaN for no data
    voxels: np.ndarray  # this and the rest as in Responses
    volume: np.ndarray | None
    affine: np.ndarray | None

    @property
    def shown(self) -> list[str]:
        return [stimulus for stimulus in self.trials.shown if stimulus is not None]


class StudyFiles:
    def __init__(self, entry: Entry, images: Mapping[str, Path]) -> None:
        self.entry, self.images, self.known = entry, images, list(images)
        self._lists = TrialLists(entry, images)
        self._owners: dict[Path, str] = {}
        self._said: set[str] = set()

    def read(self, subject: str, rois: Sequence[str]) -> dict[str, list[Recording]]:
        """Each ROI's recordings. ROIs that differ only in their masks are read in one pass."""
        entry, together = self.entry, defaultdict(list)
        for roi in rois:
            patterns = entry.responses, entry.key, entry.stimuli
            together[tuple(fill(str(each), subject, roi) for each in patterns)].append(roi)
        return {
            roi: x for same in together.values() for roi, x in self._read(subject, same).items()
        }

    def _read(self, subject: str, rois: Sequence[str]) -> dict[str, list[Recording]]:
        by_recording: dict[str, dict[Path, Fields]] = defaultdict(dict)
        for path, fields in self._response_files(subject, rois[0]).items():
            by_recording[fields.get("recording", "")][path] = fields
        masks = self._masks(subject, rois, list(by_recording))
        found: dict[str, list[Recording]] = {roi: [] for roi in rois}
        contents: dict[bytes, Path] = {}
        for name in natsorted(by_recording):
            if masks[name] and not any(mask.inside.any() for mask in masks[name].values()):
                continue
            files, trials, values = self._read_runs(
                by_recording[name], masks[name], subject, rois[0]
            )
            _refuse_copies(files, contents)
            first = files[0]
            picked = first.selection
            voxels = np.arange(values.shape[1]) if picked is None else picked.voxels
            voxels = voxels if first.unit_ids is None else first.unit_ids
            grid = (None, None) if picked is None else (picked.volume, picked.affine)
            source = fill_fields(self._pattern(subject, rois[0]), {"recording": name})
            for roi in rois:
                own = slice(None) if picked is None else picked.in_roi[roi]
                if len(voxels[own]):
                    found[roi].append(
                        Recording(name, source, trials, values[:, own], voxels[own], *grid)
                    )
        for roi in rois:
            mask = fill(str(self.entry.mask), subject, roi)
            if not found[roi]:
                raise InputError(
                    f"{mask} picks nothing from {self._pattern(subject, roi)}. Give a mask that "
                    "is not 0 in the ROI."
                )
            if unused := natsorted(set(by_recording) - {each.name for each in found[roi]}):
                self._warn(f"{mask} has no {roi} in these recordings: {first_few(unused)}.")
        return found

    def _pattern(self, subject: str, roi: str) -> Path:
        return locate(split_key(self.entry.responses)[0], subject, roi)

    def _response_files(self, subject: str, roi: str) -> dict[Path, dict[str, str]]:
        files = find_files(self._pattern(subject, roi))
        if "{subject}" in split_key(self.entry.responses)[0]:
            for path in files:
                if (other := self._owners.setdefault(path, subject)) != subject:
                    raise InputError(
                        f"{path} fits `responses` for both {other} and {subject}. Write the text "
                        "that follows {subject} into the pattern, or give each subject a folder."
                    )
        return files

    def _masks(
        self, subject: str, rois: Sequence[str], recordings: Sequence[str]
    ) -> dict[str, dict[str, Mask]]:
        """By recording and ROI."""
        pattern, labels = self.entry.mask, self.entry.labels or {}
        masks: dict[str, dict[str, Mask]] = {name: {} for name in recordings}
        if pattern is None:
            return masks
        if len(recordings) > 1 and "recording" not in fields_in(pattern):
            raise InputError(
                f"The recordings {first_few(recordings)} have units of their own, but share "
                f"{pattern}. Put {{recording}} into `mask`."
            )
        for roi in rois:
            for name in recordings:
                source = _mask_of(str(locate(pattern, subject, roi)), name)
                masks[name][roi] = read_mask(source, labels.get(roi))
            self._check_labels([masks[name][roi] for name in recordings], labels.get(roi, []), roi)
        return masks

    def _check_labels(self, atlases: Sequence[Mask], labels: Sequence[object], roi: str) -> None:
        """One hemisphere may lack a label, and so may one subject."""
        used = frozenset().union(*(atlas.labels for atlas in atlases))
        if absent := [label for label in labels if str(label) not in used]:
            alike = [x for x in used if x.isdigit() == str(absent[0]).isdigit()] or used
            lacks = f"{atlases[0].source} has nothing with the label {first_few(absent)}"
            if len(absent) == len(labels):
                hint = suggest(absent[0], natsorted(alike))
                raise InputError(f"{lacks}. Correct `labels`. {hint}")
            self._warn(f"{lacks}, so {roi} is made of its other labels.")

    def _read_runs(
        self, paths: Mapping[Path, Fields], masks: Mapping[str, Mask], subject: str, roi: str
    ) -> tuple[list[ResponseFile], Trials, np.ndarray]:
        """A recording's files, its trials, and trials × units."""
        key = split_key(self.entry.responses)[1] or self.entry.key
        files, lists, unmatched, read_as = [], [], 0, {"subject": subject, "roi": roi}
        used: dict[Path, Fields] = {}
        for batch in self._lists.batches(paths):
            read = []
            for path in batch:
                own_key = key and fill_fields(fill(key, subject, roi), paths[path])
                read.append(read_file(path, own_key, masks, self.entry, self.known, read_as))
            listed, list_files = self._lists.read(read[0], paths[batch[0]], subject, roi)
            used |= list_files
            read, trials = runs.paired(read, listed)
            unmatched += 0 if listed is None else len(listed.shown) - len(trials.shown)
            sizes = [file.values.shape[1] for file in read]
            names = np.repeat([run_name(paths[path]) for path in batch], sizes).tolist()
            trials = runs.within(trials, names)
            files += read
            lists += [trials for _ in range(len(read[0].values))]  # once for each repeat
        _require_same_units(files)
        if skipped := skipped_runs(list(paths.values())) or skipped_runs(list(used.values())):
            self._warn(f"{subject} has no file of run {first_few(skipped)}.")
        if unmatched:
            self._warn(
                f"{unmatched} rows of {lists[0].source} are blank trials without responses, and "
                "are left out."
            )
        if used:
            recording = {k: x for k, x in paths[files[0].path].items() if k == "recording"}
            every = self._lists.files(recording, subject, roi)
            if spare := [path for path in every if path not in used]:
                self._warn(f"These lists have no responses and are left out: {first_few(spare)}.")
        values = np.concatenate([repeat for file in files for repeat in file.values])
        return files, *self._cleaned(runs.joined(lists), values, files)

    def _cleaned(
        self, trials: Trials, values: np.ndarray, files: Sequence[ResponseFile]
    ) -> tuple[Trials, np.ndarray]:
        """Without the trials that lack an image or any data, and z-scored within runs."""
        name = f"{files[0].path}{' and its other runs' if files[1:] else ''}"
        has_image = np.array([stimulus is not None for stimulus in trials.shown])
        if not self.entry.keep_odd_trials:
            # A volume that has a blank row of its own is left out anyway.
            of_images = np.where(has_image[:, None], values, np.nan)
            refuse_far_trials(of_images, trials.runs or trials.sessions, name)
            values = without_unfilled(of_images, name, self._warn)
        if blank := int((~has_image).sum()):
            self._warn(f"{blank} of the {len(values)} trials in {name} are blank and are left out.")
            trials, values = runs.only(trials, has_image.tolist()), values[has_image]
        has_data = ~np.isnan(values).all(axis=1)
        if not has_data.any():
            raise InputError(f"{name} has no data in any trial of an image. Check what it holds.")
        trials = self._with_runs(trials)
        if self.entry.zscore is not False and trials.runs is not None:
            values = runs.zscore_runs(values, trials.runs, trials.source)
        if has_data.all():
            return trials, values
        if "repeat" not in (self.entry.axes or []):  # where empty places only fill the array
            empty = int((~has_data).sum())
            self._warn(
                f"{empty} of the {len(values)} trials in {name} have no data and are left out."
            )
        return runs.only(trials, has_data.tolist()), values[has_data]

    def _with_runs(self, trials: Trials) -> Trials:
        """A column of sessions stands in for the runs only if `zscore` is asked for."""
        if trials.runs is None and self.entry.zscore:
            if trials.sessions is None:
                raise InputError(
                    f"`zscore` is true, but {trials.source} names no runs. Give it a column 'run', "
                    "or put {run} into `responses` or `stimuli`, or remove `zscore`."
                )
            return replace(trials, runs=trials.sessions)
        if (
            trials.runs is None
            and self.entry.zscore is None
            and len(set(trials.sessions or [])) > 1
        ):
            self._warn(
                "The trials have a `session` column but no `run`, so they are not z-scored. "
                "`zscore: true` z-scores them within each session."
            )
        return trials

    def _warn(self, sentence: str) -> None:
        if sentence not in self._said:
            self._said.add(sentence)
            log.warning("%s", sentence)


def _mask_of(pattern: str, recording: str) -> str:
    """A hemisphere may be L in the responses' names and lh in the masks'."""
    synonyms = next((names for names in HEMISPHERES.values() if recording in names), ())
    sources = [fill_fields(pattern, {"recording": name}) for name in (recording, *synonyms)]
    return next((each for each in sources if Path(split_key(each)[0]).is_file()), sources[0])


def _refuse_copies(files: Sequence[ResponseFile], contents: dict[bytes, Path]) -> None:
    """A copy that happens to fit the pattern would pass for a perfect repeat, or for more units."""
    for file in files:
        content = hashlib.sha256(np.ascontiguousarray(file.values).data).digest()
        original = contents.setdefault(content, file.path)
        if original != file.path and np.nan_to_num(file.values).any():
            raise InputError(
                f"{original} and {file.path} both fit `responses`, and hold the same numbers. "
                "Move one away."
            )


def _require_same_units(files: Sequence[ResponseFile]) -> None:
    def units(file: ResponseFile) -> tuple[object, ...]:
        voxels = None if file.selection is None else file.selection.voxels.tolist()
        return file.values.shape[2], voxels, None if file.unit_ids is None else list(file.unit_ids)

    for file in files[1:]:
        one, other = (getattr(each.selection, "affine", None) for each in (files[0], file))
        if (
            one is not None
            and other is not None
            and not np.allclose(one, other, atol=2 * GRID_TOLERANCE)
        ):
            raise InputError(
                f"{files[0].path} and {file.path} are stored in different orientations. Save all "
                "runs in one, as with nibabel's as_closest_canonical."
            )
        if units(file) != units(files[0]):
            raise InputError(
                f"{files[0].path} and {file.path} do not hold the same units in the same order, as "
                "runs must. For files with units of their own, write {recording} in `responses`."
            )
