"""What the config's `stimuli` says about the trials in each file of responses."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from striate.datasets.folder import runs
from striate.datasets.folder.entry import Entry
from striate.datasets.folder.files import ResponseFile
from striate.datasets.folder.order import Fields, files_in_turn, rows_in_turn
from striate.datasets.rdms.order import ORDERS, sorted_stimuli
from striate.datasets.stimuli import is_image_array
from striate.datasets.trials import Trials, read_trial_list
from striate.io.paths import (
    RUN_FIELDS,
    NoFileError,
    fill,
    fill_fields,
    find_files,
    locate,
    split_key,
)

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
        batches: dict[str, dict[Path, Fields]] = defaultdict(dict)
        for path, fields in paths.items():
            batches[fill_fields(listing, fields)][path] = fields
        return [files_in_turn(batch, self.entry) for batch in batches.values()]

    def files(self, fields: Fields, subject: str, roi: str) -> dict[Path, dict[str, str]]:
        pattern = locate(split_key(str(self.entry.stimuli))[0], subject, roi)
        try:
            return find_files(Path(fill_fields(pattern, fields)))
        except NoFileError:
            if alike := _padded_otherwise(pattern, fields):
                return alike
            raise

    def read(
        self, responses: ResponseFile, fields: Fields, subject: str, roi: str
    ) -> tuple[Trials | None, Mapping[Path, Fields]]:
        """The trials of the batch that starts with `responses`, and the files that list them."""
        listing, known = self.entry.stimuli, list(self.images)
        if listing is None:
            return None, {}
        if not isinstance(listing, str):
            return read_trial_list(listing, known, subject, roi), {}
        if listing in BY_POSITION:
            if not is_image_array(self.entry.images):
                order = listing if listing in ORDERS else None
                known = sorted_stimuli(self.images, order, responses.path)
            return Trials(f"`stimuli: {listing}`", list(known)), {}
        lists, paths = [], self.files(fields, subject, roi)
        key = split_key(fill(listing, subject, roi))[1]
        for path in files_in_turn(paths, self.entry):
            if (path, key) not in self._read:
                source = str(path) if key is None else f"{path}:{key}"
                self._read[path, key] = read_trial_list(source, known, subject, roi)
            trials = self._read[path, key]
            if responses.trials is None and "stimulus" not in (self.entry.axes or []):
                rows = rows_in_turn(
                    trials, self.entry, is_one_run="{run}" in listing, by_time=responses.by_time
                )
                trials = trials.taken(rows)
            lists.append(runs.within(trials, [run_name(paths[path]) for _ in trials.shown]))
        return runs.joined(lists), paths


def _padded_otherwise(pattern: Path, fields: Fields) -> dict[Path, dict[str, str]]:
    """The files that fit if run-1 may be run-01, and the other fields that they have."""

    def plain(name: str) -> str:
        return name.lstrip("0") if name.isdecimal() else name

    found = {}
    with suppress(NoFileError):
        for path, own in find_files(pattern).items():
            if all(plain(own[field]) == plain(fields[field]) for field in own.keys() & fields):
                found[path] = {field: name for field, name in own.items() if field not in fields}
    are_distinct = len({tuple(own.values()) for own in found.values()}) == len(found)
    return found if are_distinct else {}


def run_name(fields: Fields) -> str:
    return ", ".join(f"{field} {fields[field]}" for field in RUN_FIELDS if field in fields)
