"""A wide table of responses: a row for each trial, and a column for each voxel."""

import logging
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from striate.errors import InputError, first_few
from striate.io.tables.columns import (
    is_unit,
    matches,
    refuse_other_measures,
    rising_unlike_the_rest,
)
from striate.io.tables.decimals import read_numbers
from striate.io.tables.layout import Table
from striate.io.tables.rows import Row

log = logging.getLogger(__name__)

Labels = dict[int, dict[int, str]]  # a trial's line → column → cell


class Contents(NamedTuple):
    values: np.ndarray  # trials × units
    labels: Labels
    id_column: int | None
    response_columns: list[int]
    left_out: list[str]  # columns
    unscored_units: Sequence[str] = ()  # of a long table


def read_wide(table: Table, voxels: str | None, *, listed: bool) -> Contents:
    """`voxels` is a pattern for the columns to score. The ids may be `listed` elsewhere."""
    id_column = table.id_column(optional=listed)
    content = range(table.start, len(table.names))
    named = [column for column in content if table.roles[column] or column == id_column]
    scored = _scored_columns(table, [column for column in content if column not in named], voxels)
    labels: Labels = {}

    def responses() -> Iterator[Row]:
        for line, cells in table.rows():
            labels[line] = {column: cells[column] for column in named}
            yield Row(line, [cells[column] for column in scored])

    if_text = "If the column is no voxel, set `voxels` to a pattern for the columns to score."
    values = read_numbers(responses(), list(map(table.describe, scored)), table.path, if_text)
    used = {id_column, table.column("run"), table.column("group"), *scored}
    left_out = [table.names[column] or str(column + 1) for column in content if column not in used]
    return Contents(values, labels, id_column, scored, left_out)


def _scored_columns(table: Table, columns: list[int], voxels: str | None) -> list[int]:
    names = [table.names[column] for column in columns]
    if not columns:
        raise InputError(
            f"{table.path} has no voxel columns. Give each trial a row with its stimulus id and "
            "its responses, separated by commas, semicolons or tabs."
        )
    if voxels is None:
        if units := [name for name in names if is_unit(name)]:
            raise InputError(
                f"{table.path} has the column '{units[0]}', as a long table does. If each row is "
                "one unit in one trial, name the column of numbers to score 'response'. If each "
                "unit has a column, set `voxels` to a pattern for those columns."
            )
        return columns
    if scored := [column for column in columns if matches(table.names[column], voxels)]:
        return scored
    has = f"Its columns are {first_few(names)}." if any(names) else "Give it a header."
    raise InputError(f"{table.path} has no column that fits `voxels: {voxels}`. {has}")


def refuse_doubtful_columns(
    table: Table, scored: list[int], values: np.ndarray, voxels: str | None
) -> None:
    """`voxels` settles every doubt, but what looks like a clock is not scored without a word."""
    columns = [table.describe(column) for column in scored]
    if voxels is None:
        mend = (
            "Set `voxels` to a pattern for the names of the columns to score, such as 'v*', or to "
            "'*' if all of these are voxels."
        )
        mend += "" if table.has_header else " To leave some out, name the columns in a header."
        names = [table.names[column] for column in scored]
        refuse_other_measures(values, names, columns, table.path, mend)
    elif rising := list(compress(columns, rising_unlike_the_rest(values))):
        log.warning(
            "%s: these columns rise from row to row, as trial numbers and onsets do, but are "
            "scored because they fit `voxels`: %s.",
            *(table.path, first_few(rising)),
        )
