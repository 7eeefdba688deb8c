"""What the columns of a table hold: stimulus ids, labels of the trials, or voxels."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from striate.errors import InputError, first_few

# Names are compared in lower case, without punctuation and without an ending such as "id" or "nr".
NAMES = {
    "stimulus": "stimulus|stimuli|stim|image|img|picture|file|filename|id",
    "run": "run",
    "group": "group",
    "session": "session|sess|ses",
    "subject": "subject|subj|sub|participant",
    "roi": "roi",
    "row": r"row|index|idx|no|nr|number|unnamed\d+",
    "trial": "trial|repeat|repetition|rep|block|onset|offset|duration|time|timestamp|volume"
    "|category|note|comment|remark",
}
ENDING = "(s|id|name|file|number|num|no|nr|index|idx|label|time|type)?"
IN_A_TABLE = (
    "Remove them, or name them in a table's header: stimulus, run, group or, to be ignored, trial."
)
SILENT = 0.9  # the share of the images without a response
RISES_PER_FALL = 10  # a clock or a counter falls only where a run starts; noise half of the time


def role(name: str) -> str | None:
    """One of NAMES, or None for any other name."""
    plain = re.sub(r"[\W_]+|\(.*\)", "", name.casefold())
    return next((key for key in NAMES if re.fullmatch(f"({NAMES[key]}){ENDING}", plain)), None)


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2, … or 1, 2, 3, …"""
    texts = [cell.strip() for cell in cells]
    return any(texts == [str(first + step) for step in range(len(texts))] for first in (0, 1))


def could_number_rows(cells: Sequence[str]) -> bool:
    """R and pandas keep the row numbers of a sorted or filtered table, so any order will do."""
    return len(set(cells)) == len(cells) and all(re.fullmatch(r"0|[1-9]\d*", c) for c in cells)


def refuse_other_measures(
    values: np.ndarray,
    names: Sequence[str],
    columns: Sequence[str],
    source: object,
    mend: str = IN_A_TABLE,
    *,
    averaged: bool = False,
) -> None:
    """Finds columns of numbers that are no voxels, whatever they are called."""
    varying = np.fmin.reduce(values) < np.fmax.reduce(values)  # these two pass over NaN
    whole = varying & ((values == np.round(values)) | np.isnan(values)).all(axis=0)
    if averaged:  # the mean counts of a nearly silent neuron may be whole by chance
        whole &= (values == 0).mean(axis=0) < SILENT
    rises, falls = (values[1:] > values[:-1]).sum(axis=0), (values[1:] < values[:-1]).sum(axis=0)
    rising = varying & (rises > RISES_PER_FALL * np.maximum(falls, 1))
    numbered = np.array([bool(re.search(r"\d", name)) for name in names])
    worded = np.array([bool(name) for name in names]) & ~numbered
    stems = np.array([re.sub(r"[\d\W_]+", "", name.casefold()) for name in names])
    kinds, counts = np.unique(stems[numbered], return_counts=True)
    lone = numbered & np.isin(stems, kinds[counts == 1])
    mostly_alike = counts.max(initial=0) > max(len(names) / 2, 2)
    signs = {
        "are not numbered as the other columns are": worded & (numbered.sum() > worded.sum()),
        "are named like none of the other columns": lone & mostly_alike,
        "hold only whole numbers, unlike the rest": whole & (2 * whole.sum() <= varying.sum()),
        "rise from row to row, unlike the rest": rising & (2 * rising.sum() <= varying.sum()),
    }
    for sign, odd in signs.items():
        if odd.any():
            suspects = first_few(compress(columns, odd))
            raise InputError(
                f"{source} has columns that {sign}, so they may be no voxels: {suspects}. {mend}"
            )
