"""Pairs the trials in files of responses with the lists of what was shown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from striate.datasets.folder.files import ResponseFile
from striate.datasets.responses import zscore
from striate.datasets.trials import Trials
from striate.errors import InputError, first_few
from striate.io.tables.columns import refuse_other_measures


def paired(
    files: Sequence[ResponseFile], listed: Trials | None
) -> tuple[list[ResponseFile], Trials]:
    """The files with their trials along the rows, and what all those rows showed in turn."""
    own = [file.trials for file in files if file.trials is not None]
    if listed is None:
        if not own:
            raise InputError(
                f"{files[0].path} holds no stimulus ids. Set `stimuli` to a file that lists each "
                "trial's id, one per line, in the order of the trials. If there is one trial for "
                "each image, in the images' order, set `stimuli: in_order`."
            )
        return list(files), joined(own)
    # A GLM may or may not have estimated a response to the blank trials.
    with_image = only(listed, [stimulus is not None for stimulus in listed.shown])
    lists = {len(listed.shown): listed, len(with_image.shown): with_image}
    readings = [list(files)]
    if all(file.may_be_transposed for file in files):
        readings.append([replace(file, values=file.values.swapaxes(1, 2)) for file in files])
    fitting = [reading for reading in readings if _trial_count(reading) in lists]
    if len(fitting) != 1:
        raise _misfit(files, listed, is_ambiguous=bool(fitting))
    (reading,) = fitting
    if reading[0].may_be_transposed:
        _refuse_labels(reading)
    listed = lists[_trial_count(reading)]
    return reading, _merged(joined(own), listed) if own else listed


def _trial_count(files: Sequence[ResponseFile]) -> int:
    return sum(file.values.shape[1] for file in files)


def _misfit(files: Sequence[ResponseFile], listed: Trials, *, is_ambiguous: bool) -> InputError:
    first, count = files[0], len(listed.shown)
    if is_ambiguous:
        return InputError(
            f"{first.path} has the shape {first.values.shape[1:]}, so either axis could be the "
            f"trials of {listed.source}. Set `axes: [trial, unit]` or `axes: [unit, trial]`."
        )
    has = f"{first.path} has" if len(files) == 1 else f"{first.path} and the other runs have"
    mend = (
        "List one id for each trial. An fMRI file must hold an estimate for each, no time series."
    )
    if len(files) > 1 and count in first.values.shape[1:]:
        mend = (
            "Give each run a list, with {run} in `stimuli`. If every run has the same order, write "
            "stimulus in place of trial in `axes`, as in `axes: [stimulus, unit]`."
        )
    return InputError(
        f"{has} {_trial_count(files)} trials of {first.values.shape[2]} units, but "
        f"{listed.source} lists {count} trials. {mend}"
    )


def _refuse_labels(files: Sequence[ResponseFile]) -> None:
    """A bare matrix may have been a table, with the trials' numbers or onsets in a column."""
    mend = "Remove them. If they are units, say so by naming the array's `axes`."
    # Over all runs, as in a short one a neuron's few rates may be whole by chance.
    if len({file.values.shape[2] for file in files}) == 1:
        values = np.concatenate([file.values[0] for file in files])
        columns = [str(column + 1) for column in range(values.shape[1])]
        refuse_other_measures(values, ["" for _ in columns], columns, files[0].path, mend)


def _merged(own: Trials, listed: Trials) -> Trials:
    """A table with ids may take its runs and groups from a list that agrees with it."""
    for column in ("shown", "runs", "groups"):
        pairs = zip(getattr(own, column) or [], getattr(listed, column) or [], strict=False)
        for trial, (first, second) in enumerate(pairs, start=1):
            if first != second:
                raise InputError(
                    f"Trial {trial} has '{first}' in {own.source} but '{second}' in "
                    f"{listed.source}. Remove `stimuli`: a table with ids needs no list."
                )
    return Trials(
        own.source,
        own.shown,
        own.runs or listed.runs,
        own.groups or listed.groups,
        own.sessions or listed.sessions,
    )


def joined(lists: Sequence[Trials]) -> Trials:
    """One after the other."""
    first = lists[0]
    for other in lists:
        for column, name in ("runs", "run"), ("groups", "group"):
            if (getattr(other, column) is None) != (getattr(first, column) is None):
                raise InputError(
                    f"Only one of {first.source} and {other.source} has a {name} column. Give it "
                    "to all or to none."
                )
    is_one_file = all(other.source == first.source for other in lists)
    return Trials(
        first.source if is_one_file else f"{first.source} (with the other runs)",
        [stimulus for each in lists for stimulus in each.shown],
        [run for each in lists for run in each.runs or []] or None,
        [group for each in lists for group in each.groups or []] or None,
        [x for each in lists for x in each.sessions or []]
        if all(x.sessions for x in lists)
        else None,
    )


def only(trials: Trials, kept: Sequence[bool]) -> Trials:
    return trials.taken(np.flatnonzero(kept).tolist())


def within(trials: Trials, parts: Sequence[str]) -> Trials:
    """`parts` names each trial's file. Runs of the same name in two files are two runs."""
    if not any(parts):
        return trials
    if trials.runs is None:
        return replace(trials, runs=list(parts))
    runs = [f"{run} of {part}" for run, part in zip(trials.runs, parts, strict=True)]
    return replace(trials, runs=runs)


def zscore_runs(values: np.ndarray, runs: Sequence[str], source: str) -> np.ndarray:
    sizes = Counter(runs)
    if single := [run for run, size in sizes.items() if size == 1]:
        raise InputError(
            f"{source} has runs of one trial, which cannot be z-scored: {first_few(single)}. "
            "Correct the runs, or set `zscore: false`."
        )
    scaled, run_of = np.empty(values.shape), np.array(runs)
    for run in sizes:
        scaled[run_of == run] = zscore(values[run_of == run])
    return scaled
