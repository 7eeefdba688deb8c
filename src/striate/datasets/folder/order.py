"""The order of the trials, where files or rows are matched with responses by their places alone."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, pairwise
from pathlib import Path

from natsort import natsorted

from striate.datasets.folder.entry import Entry
from striate.datasets.trials import Trials
from striate.errors import InputError, first_few
from striate.io.paths import RUN_FIELDS

Fields = Mapping[str, str]  # what {recording}, {session} and {run} stand for in one file's path
COUNT = re.compile(r"\d{4}-\d\d-\d\d|\d+")  # a date sorts as a number does


def files_in_turn(paths: Mapping[Path, Fields], entry: Entry) -> list[Path]:
    """Files that one file on the other side runs through, by session and then by run."""
    ranks = {
        field: _ranks({own.get(field, "") for own in paths.values()}, entry, next(iter(paths)))
        for field in RUN_FIELDS
    }
    return sorted(paths, key=lambda path: [ranks[x][paths[path].get(x, "")] for x in RUN_FIELDS])


def _ranks(names: Iterable[str], entry: Entry, source: object) -> dict[str, int]:
    """Names have an order of their own only if they differ in one number, as day2 and day10 do."""
    ordered, listed = natsorted(set(names)), [str(name) for name in entry.run_order or []]
    if set(ordered) <= set(listed):
        ordered = listed
    elif len({COUNT.sub("#", name, count=1) for name in ordered}) > 1:
        raise InputError(
            f"The trials of {first_few(ordered, 20)}, as in {source}, follow one another, but "
            "these names do not say which came first. List them all under `run_order`, the "
            "earliest first."
        )
    return {name: rank for rank, name in enumerate(ordered)}


def rows_in_turn(trials: Trials, entry: Entry, *, is_one_run: bool, by_time: bool) -> list[int]:
    """A list's rows in the order of the responses, which are known to go `by_time` or may not."""
    rows = list(range(len(trials.shown)))
    if trials.onsets is None or entry.trial_order == "rows":
        return rows
    onsets, unnamed = trials.onsets, ["" for _ in rows]
    # A run's name starts with what its column holds.
    names = [run.partition(" of session ")[0] for run in trials.runs or unnamed]
    runs = list(zip(trials.sessions or unnamed, names, strict=True))
    blocks = [run for run, _ in groupby(runs)]
    timed = [row for row in rows if not math.isnan(onsets[row])]
    falls = any(runs[a] == runs[b] and onsets[b] < onsets[a] for a, b in pairwise(timed))
    are_mixed = len(blocks) > len(set(blocks))
    if not (falls or are_mixed):
        return rows
    # In a list of several unnamed runs, the clock may just have started again.
    if entry.trial_order is None and not (by_time and (is_one_run or trials.runs)):
        raise InputError(
            f"The rows of {trials.source} are not in the order of their onsets. Set `trial_order: "
            "rows` if the responses follow the rows, as when the clock starts again in each run, "
            "or `trial_order: onset` if they follow the onsets."
        )
    if any(math.isnan(x) and shown for x, shown in zip(onsets, trials.shown, strict=True)):
        raise InputError(f"{trials.source} has images without an onset to sort them by. Add it.")
    if are_mixed:
        session, run = (_ranks(each, entry, trials.source) for each in zip(*blocks, strict=True))
        blocks = sorted(set(blocks), key=lambda block: (session[block[0]], run[block[1]]))
    by_onset = sorted(timed, key=lambda row: onsets[row]) + sorted(set(rows) - set(timed))
    return sorted(by_onset, key=lambda row: blocks.index(runs[row]))


def skipped_runs(files: Sequence[Fields]) -> list[str]:
    """The numbers that are absent between a session's first and last run."""
    numbers = defaultdict(set)
    for fields in files:
        if re.fullmatch(r"\d{1,3}", fields.get("run", "")):  # a longer one is a date or a time
            numbers[fields.get("session")].add(int(fields["run"]))
    return [
        f"{number} of session {session}" if session else str(number)
        for session, found in numbers.items()
        for number in range(min(found), max(found))
        if number not in found
    ]
