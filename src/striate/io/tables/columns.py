"""What the columns of a table hold: stimulus ids, labels of the trials, or voxels."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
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
    "trial": "trial|repeat|repetition|rep|block",
    "label": "onset|offset|duration|time|timestamp|volume|category|note|comment|remark",
}
# Elsewhere these words may be ids, or describe the images.
IN_A_LONG_TABLE = {"subject": "animal|monkey|mouse|rat", "roi": "(brain|visual)?(area|region)"}
ENDING = "(s|id|name|file|number|num|no|nr|index|idx|label|time|type)?"
UNIT = "unit|voxel|neuron|cell|cluster|channel|electrode|vertex"  # in a long table
IN_A_TABLE = (
    "Remove them, or name them in a table's header: stimulus, run, group or, to be ignored, trial."
)
SILENT = 0.9  # the share of the rows in which a nearly silent neuron has no spike
RISES_PER_FALL = 10  # a clock or a counter falls only where a run starts; noise half of the time


def role(name: str, names: Mapping[str, str] = NAMES) -> str | None:
    """One of `names`, or None for any other name."""
    plain = _plain(name)
    found = next((key for key in names if re.fullmatch(f"({names[key]}){ENDING}", plain)), None)
    # stim_type holds no ids.
    return "label" if found == "stimulus" and plain.endswith(("type", "time")) else found


def is_unit(name: str) -> bool:
    return bool(re.fullmatch(f"({UNIT})(s|id|name|number|num|no|nr|index|idx)?", _plain(name)))


def is_response(name: str) -> bool:
    return _plain(name) in ("response", "responses")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+|\(.*\)", "", name.casefold())


def matches(name: str, pattern: str) -> bool:
    """`pattern` is the config's `voxels`: the shell's wildcards, and | between alternatives."""
    return any(
        name == each or fnmatchcase(name, each) for each in map(str.strip, pattern.split("|"))
    )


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
) -> None:
    """Finds columns of numbers that may be no voxels. `values` is trials × columns."""
    signs = {
        "are named like none of the other columns": _named_unlike_the_rest(names),
        "hold only whole numbers, unlike the rest": _whole_unlike_the_rest(values),
        "rise from row to row, unlike the rest": rising_unlike_the_rest(values),
    }
    for sign, odd in signs.items():
        if odd.any():
            suspects = first_few(compress(columns, odd))
            raise InputError(
                f"{source} has columns that {sign}, so they may be no voxels: {suspects}. {mend}"
            )


def rising_unlike_the_rest(values: np.ndarray) -> np.ndarray:
    rises, falls = (values[1:] > values[:-1]).sum(axis=0), (values[1:] < values[:-1]).sum(axis=0)
    rising = rises > RISES_PER_FALL * np.maximum(falls, 1)
    return rising & (2 * rising.sum() <= _varying(values).sum())


def _whole_unlike_the_rest(values: np.ndarray) -> np.ndarray:
    varying, absent = _varying(values), np.isnan(values)
    whole = varying & ((values == np.round(values)) | absent).all(axis=0)
    # The few rates or mean counts of a nearly silent neuron may be whole by chance.
    active = ((values != 0) & ~absent).sum(axis=0)
    is_silent = (active == 1) | ((values == 0).sum(axis=0) >= SILENT * (~absent).sum(axis=0))
    odd = whole & ~is_silent
    return odd & (2 * odd.sum() <= (varying & ~(whole & is_silent)).sum())


def _named_unlike_the_rest(names: Sequence[str]) -> np.ndarray:
    """Such as `rt` or `pupil2` among v1, v2, v3."""
    numbered = np.array([bool(re.search(r"\d", name)) for name in names])
    worded = np.array([bool(name) for name in names]) & ~numbered
    stems = np.array([re.sub(r"[\d\W_]+", "", name.casefold()) for name in names])
    kinds, counts = np.unique(stems[numbered], return_counts=True)
    lone = numbered & np.isin(stems, kinds[counts == 1])
    mostly_alike = counts.max(initial=0) > max(len(names) / 2, 2)
    return (worded & (numbered.sum() > worded.sum())) | (lone & mostly_alike)


def _varying(values: np.ndarray) -> np.ndarray:
    return np.fmin.reduce(values) < np.fmax.reduce(values)  # these two pass over NaN
