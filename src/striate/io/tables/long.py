"""A long table of responses: a row for each unit in each trial."""

import logging
from collections.abc import Iterator

import numpy as np
from natsort import natsorted

from striate.errors import InputError, first_few
from striate.io.tables.columns import is_response, is_unit, matches
from striate.io.tables.decimals import MISSING, read_numbers
from striate.io.tables.layout import Table
from striate.io.tables.rows import Row
from striate.io.tables.wide import Contents, Labels

log = logging.getLogger(__name__)

Key = tuple[str, ...]  # a row's cells in the columns that name its trial, or its unit
OF_A_TRIAL = ("subject", "roi", "session", "run", "trial", "group")  # the outermost first


def is_long(table: Table) -> bool:
    return any(map(is_unit, table.names)) and _response_column(table) is not None


def _response_column(table: Table) -> int | None:
    """The column `response` or, beside a column named for the ids, the only one that is left."""
    content = range(table.start, len(table.names))
    found = [column for column in content if is_response(table.names[column])]
    if not found and "stimulus" in table.roles:
        found = [x for x in content if not (table.roles[x] or _is_of_unit(table.names[x]))]
    return found[0] if len(found) == 1 else None


def _is_of_unit(name: str) -> bool:
    """Units may count from 1 in each recording."""
    return is_unit(name) or name.casefold().startswith(("recording", "probe"))


def read_long(table: Table, voxels: str | None) -> Contents:
    """Trials and units come in the natural order of their names, however the rows are sorted.

    A unit has NaN where it has no row for a trial. `voxels` is a pattern for the units to score.
    """
    id_column, response = table.column("stimulus"), _response_column(table)
    assert response is not None
    if id_column is None:
        raise InputError(f"{table.path} is a long table. Name the column of its ids 'stimulus'.")
    # The id is part of a trial's name, so trials may be counted throughout or for each image.
    of_trial = [x for kind in OF_A_TRIAL for x, each in enumerate(table.roles) if each == kind]
    of_trial.append(id_column)
    of_unit = [x for x, name in enumerate(table.names) if _is_of_unit(name)]
    of_unit.sort(key=lambda column: is_unit(table.names[column]))  # the recording comes first
    # Each trial and each unit is known by the first line that has it.
    trials: dict[Key, int] = {}
    units: dict[Key, int] = {}
    line_of: dict[tuple[int, int], int] = {}  # by trial and unit
    used = {*range(table.start), *of_trial, *of_unit, response}
    unused = [column for column in range(len(table.names)) if column not in used]
    # Each unit's cell, in the unused columns that have not yet been seen to vary within a unit.
    facts: dict[int, dict[Key, str]] = {column: {} for column in unused}

    def responses() -> Iterator[Row]:
        for line, cells in table.rows():
            trial = tuple(cells[column].strip() for column in of_trial)
            unit = tuple(cells[column].strip() for column in of_unit)
            place = trials.setdefault(trial, line), units.setdefault(unit, line)
            if (other := line_of.setdefault(place, line)) != line:
                raise InputError(
                    f"{table.path} has two responses of unit {_name(unit)} to '{trial[-1]}', in "
                    f"lines {other} and {line}. If they are repeats, tell them apart in a column "
                    "'trial'. If they are time bins, save their mean. If they are two units, call "
                    "the column that tells them apart 'recording'."
                )
            for column in list(facts):
                if facts[column].setdefault(unit, cells[column].strip()) != cells[column].strip():
                    del facts[column]
            yield Row(line, [cells[response]])

    numbers = read_numbers(responses(), [table.describe(response)], table.path, "")[:, 0]
    scored, ordered = _scored_units(table, units, voxels), natsorted(trials)
    row_of = {trials[trial]: row for row, trial in enumerate(ordered)}
    column_of = {units[unit]: column for column, unit in enumerate(scored)}
    values = np.full((len(ordered), len(scored)), np.nan)
    for (trial, unit), number in zip(line_of, numbers, strict=True):
        if unit in column_of:
            values[row_of[trial], column_of[unit]] = number
    labels = {trials[trial]: dict(zip(of_trial, trial, strict=True)) for trial in ordered}
    _refuse_units_across_sessions(table, of_unit, labels, line_of)
    _check_classes(table, facts, scored, voxels)
    left_out = [table.names[column] for column in unused]
    unscored = [_name(unit) for unit, line in units.items() if line not in column_of]
    return Contents(values, labels, id_column, [response], left_out, unscored)


def _check_classes(
    table: Table, facts: dict[int, dict[Key, str]], scored: list[Key], voxels: str | None
) -> None:
    """A column that sorts the units into classes may name their areas or their animals."""
    for column, cell_of in facts.items():
        classes = natsorted({cell_of[unit] for unit in scored})
        if 1 < len(classes) < len(scored):
            sorts = f"The column '{table.names[column]}' of {table.path} sorts its units"
            sorts += f" into {first_few(classes)}"
            if voxels is None:
                raise InputError(
                    f"{sorts}. If these are areas or animals, save a table for each. Otherwise "
                    "set `voxels` to a pattern for the units to score, or to '*' for all."
                )
            log.warning("%s, and these are scored together.", sorts)


def _refuse_units_across_sessions(
    table: Table, of_unit: list[int], labels: Labels, line_of: dict[tuple[int, int], int]
) -> None:
    """Unit 1 of another session is often another neuron, and must not be averaged with this one."""
    are_voxels = any(table.names[x].casefold().startswith(("voxel", "vertex")) for x in of_unit)
    if are_voxels or (column := table.column("session")) is None:
        return
    session_of: dict[int, str] = {}
    for (trial, unit), line in line_of.items():
        if session_of.setdefault(unit, labels[trial][column]) != labels[trial][column]:
            raise InputError(
                f"{table.path} has one unit's name in two sessions, in lines {unit} and {line}. If "
                f"they are different units, rename the column '{table.names[column]}' to "
                "'recording'. If they are the same, name the units' column 'voxel'."
            )


def _scored_units(table: Table, units: dict[Key, int], voxels: str | None) -> list[Key]:
    for unit, line in units.items():
        if all(cell.lower() in MISSING for cell in unit):
            raise InputError(f"{table.path} names no unit in line {line}. Name it in every line.")
    if scored := [unit for unit in units if voxels is None or matches(_name(unit), voxels)]:
        return natsorted(scored)
    raise InputError(
        f"{table.path} has no unit that fits `voxels: {voxels}`. "
        f"Its units are {first_few(map(_name, units))}."
    )


def _name(unit: Key) -> str:
    """Several columns may name a unit, such as its channel and its number on that channel."""
    return "_".join(unit)
