"""Tables with a row per trial: of responses, or of the ids that go with a file that has none."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from striate.datasets.missing import Missing, with_nan
from striate.errors import InputError, first_few
from striate.io.paths import locate
from striate.io.stimulus_ids import Stimuli, pair
from striate.io.tables.columns import refuse_other_measures
from striate.io.tables.decimals import MISSING, read_numbers
from striate.io.tables.layout import Table
from striate.io.tables.rows import Row, read_rows

log = logging.getLogger(__name__)

Labels = dict[int, dict[int, str]]  # line → column → cell


@dataclass(frozen=True)
class Trials:
    """For each trial, the stimulus shown and, where the source says, its run and its group."""

    source: str
    shown: list[str]
    runs: list[str] | None = None
    groups: list[str] | None = None


def read_trial_list(
    listing: str | Sequence[object], known: Sequence[str], subject: str, roi: str
) -> Trials:
    """`listing` is the config's `stimuli`: a list of ids, or the pattern of a file's path."""
    if not isinstance(listing, str):
        source, exact = "`stimuli` in the config", set(known)
        bare = [each for each in listing if not isinstance(each, str) and str(each) not in exact]
        if bare:
            raise InputError(
                f"{source} has ids that YAML did not read as text (it reads 010 as 8): "
                f"{first_few(bare)}. Put each id in quotes."
            )
        return Trials(source, pair(listing, known, source))
    path = locate(listing, subject, roi)
    table = Table(path, read_rows(path, separators="\t;,"), Stimuli(known), of_ids=True)
    if not table.has_header and len(table.names) > table.start + 1:
        raise InputError(
            f"{path} has several columns. Give each trial a line, and name the columns in a "
            "header: stimulus, run, group."
        )
    id_column = table.id_column()
    assert id_column is not None
    return _trials(table, id_column, {line: dict(enumerate(cells)) for line, cells in table.rows()})


def read_response_table(
    path: Path, sheet: str | None, known: Sequence[str], *, listed: bool, missing: Missing = None
) -> tuple[Trials | None, np.ndarray]:
    """The trials, and trials × voxels. The table may lack ids if they are `listed` elsewhere."""
    table = Table(path, read_rows(path, sheet), Stimuli(known), of_ids=False)
    id_column = table.id_column(optional=listed)
    content = range(table.start, len(table.names))
    others = [column for column in content if table.roles[column] or column == id_column]
    voxels = [column for column in content if column not in others]
    if not voxels:
        raise InputError(
            f"{path} has no voxel columns. Give each trial a row with its stimulus id and its "
            "responses, separated by commas, semicolons or tabs."
        )
    labels: Labels = {}

    def voxel_cells() -> Iterator[Row]:
        for line, cells in table.rows():
            labels[line] = {column: cells[column] for column in others}
            yield Row(line, [cells[column] for column in voxels])

    columns = [table.describe(column) for column in voxels]
    values = with_nan(read_numbers(voxel_cells(), columns, path), missing, path)
    if id_column is None and {"run", "group"} & set(table.roles):
        raise InputError(f"{path} has no ids, so move its run and group columns to `stimuli`.")
    _refuse_pooled(table, labels)
    trials = None if id_column is None else _trials(table, id_column, labels)
    refuse_other_measures(values, [table.names[column] for column in voxels], columns, path)
    used = {id_column, table.column("run"), table.column("group")}
    if ignored := [table.names[column] for column in others if column not in used]:
        log.warning("%s: these columns are not scored: %s.", path, first_few(ignored))
    return trials, values


def _trials(table: Table, id_column: int, labels: Labels) -> Trials:
    def filled(column: int, blank: frozenset[str] = MISSING) -> list[str]:
        if lines := [line for line, row in labels.items() if row[column].strip().lower() in blank]:
            raise InputError(
                f"{table.path} has no value in column {table.describe(column)} of line "
                f"{first_few(lines)}. Fill that column in every line."
            )
        return [row[column].strip() for row in labels.values()]

    shown = pair(filled(id_column, frozenset({""})), table.stimuli.ids, table.path)
    run, group = table.column("run"), table.column("group")
    runs = None if run is None else filled(run)
    if runs and (session := table.column("session")) is not None:  # runs may count from 1 in each
        runs = [f"{a} of session {b}" for a, b in zip(runs, filled(session), strict=True)]
    return Trials(str(table.path), shown, runs, None if group is None else filled(group))


def _refuse_pooled(table: Table, labels: Labels) -> None:
    """The rows of several subjects or ROIs would be averaged as if they were repeats."""
    for column, kind in enumerate(table.roles):
        if kind in ("subject", "roi"):
            names = dict.fromkeys(row[column].strip() for row in labels.values())
            if len(names) > 1:
                raise InputError(
                    f"{table.path} holds more than one {kind}: {first_few(names)}. Save a table "
                    f"for each, and put {{{kind}}} into `responses`."
                )
