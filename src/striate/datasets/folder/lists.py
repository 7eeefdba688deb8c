"""What the config's `stimuli` says about the trials in each file of responses."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from striate.datasets.folder import runs
from striate.datasets.folder.entry import Entry
from striate.datasets.rdms.order import ORDERS, sorted_stimuli
from striate.datasets.stimuli import is_image_array
from striate.datasets.trials import Trials, read_trial_list
from striate.errors import InputError, about
from striate.io import arrays
from striate.io.paths import RUN_FIELDS, fill, fill_fields, find_files, locate, split_key

Fields = Mapping[str, str]  # what {recording}, {session} and {run} stand for in one file's path
BY_POSITION = ("in_order", *ORDERS)


class TrialLists:
    def __init__(self, entry: Entry, images: Mapping[str, Path]) -> None:
        self.entry, self.images = entry, images
        self._read: dict[tuple[Path, str | None], Trials] = {}

    def batches(self, paths: Mapping[Path, Fields]) -> list[list[Path]]:
        """The files of responses that one list, or one series of lists, runs through."""
        listing, axes = self.entry.stimuli, set(self.entry.axes or [])
        if listing is None or listing in BY_POSITION or axes & {"stimulus", "repeat"}:
            return [[path] for path in paths]
        batches = defaultdict(list)
        for path, fields in paths.items():
            batches[fill_fields(listing, fields)].append(path)
        return list(batches.values())

    def files(self, fields: Fields, subject: str, roi: str) -> dict[Path, dict[str, str]]:
        pattern = locate(split_key(str(self.entry.stimuli))[0], subject, roi)
        return find_files(Path(fill_fields(pattern, fields)))

    def read(
        self, responses: Path, fields: Fields, subject: str, roi: str
    ) -> tuple[Trials | None, set[Path]]:
        """The trials of the batch that starts with `responses`, and the files that list them."""
        listing, known = self.entry.stimuli, list(self.images)
        if listing is None:
            return None, set()
        if not isinstance(listing, str):
            return read_trial_list(listing, known, subject, roi), set()
        if listing in BY_POSITION:
            if not is_image_array(self.entry.images):
                order = listing if listing in ORDERS else None
                known = sorted_stimuli(self.images, order, responses)
            return Trials(f"`stimuli: {listing}`", list(known)), set()
        lists, paths = [], self.files(fields, subject, roi)
        key = split_key(fill(listing, subject, roi))[1]
        for path, own in paths.items():
            if (path, key) not in self._read:
                self._read[path, key] = _read_list(path, key, known, subject, roi)
            trials = self._read[path, key]
            lists.append(runs.within(trials, [run_name(own) for _ in trials.shown]))
        return runs.joined(lists), set(paths)


def _read_list(path: Path, key: str | None, known: list[str], subject: str, roi: str) -> Trials:
    if path.suffix.lower() not in arrays.SUFFIXES:
        return read_trial_list(str(path), known, subject, roi)
    source = str(path) if key is None else f"{path}:{key}"
    with arrays.reading(path), arrays.open_variables(path, key) as variables:
        ids = arrays.named_after_colon(variables, key, path)
    if ids.squeeze().ndim != 1:
        raise InputError(f"{source} has the shape {ids.shape}. Give a list of each trial's id.")
    with about(source):
        return replace(read_trial_list(arrays.as_texts(ids), known, subject, roi), source=source)


def run_name(fields: Fields) -> str:
    return ", ".join(f"{field} {fields[field]}" for field in RUN_FIELDS if field in fields)
