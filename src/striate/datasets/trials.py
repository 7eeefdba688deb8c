"""Tables of trials: with their responses, or the ids that go with a file that has none."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from striate.datasets.missing import Missing, with_nan
from striate.errors import InputError, first_few
from striate.io.paths import locate
from striate.io.stimulus_ids import Stimuli, pair
from striate.io.tables.decimals import MISSING
from striate.io.tables.id_lists import ids_in_config, is_blank, read_id_list
from striate.io.tables.layout import Table
from striate.io.tables.long import is_long, read_long
from striate.io.tables.rows import read_rows
from striate.io.tables.wide import Labels, read_wide, refuse_doubtful_columns

log = logging.getLogger(__name__)

BLANK = " For a trial without an image to score, write n/a."


@dataclass(frozen=True)
class Trials:
    """For each trial, the stimulus shown and, where the source says, its run and its group.

    A blank trial, which showed no image, has None in `shown` and may have any group.
    """

    source: str
    shown: list[str | None]
    runs: list[str] | None = None
    groups: list[str] | None = None


def read_trial_list(
    listing: str | Sequence[object], known: Sequence[str], subject: str, roi: str
) -> Trials:
    """`listing` is the config's `stimuli`: a list of ids, or the pattern of a file's path."""
    if not isinstance(listing, str):
        source = "`stimuli` in the config"
        return Trials(source, _shown(ids_in_config(listing, set(known)), Stimuli(known), source))
    table, rows, id_column = read_id_list(locate(listing, subject, roi), known)
    return _trials(table, id_column, {line: dict(enumerate(cells)) for line, cells in rows})


def read_response_table(
    path: Path,
    sheet: str | None,
    known: Sequence[str],
    *,
    listed: bool,
    missing: Missing = None,
    voxels: str | None = None,
) -> tuple[Trials | None, np.ndarray]:
    """The trials, and trials × units with NaN for no data, from a wide or a long table.

    A wide table may lack ids if they are `listed` elsewhere. `voxels` is a pattern for the names
    of the units to score.
    """
    table = Table(path, read_rows(path, sheet), Stimuli(known), of_ids=False)
    found = read_long(table, voxels) if is_long(table) else read_wide(table, voxels, listed=listed)
    values = with_nan(found.values, missing, path)
    _refuse_pooled(table, found.labels)
    trials = None
    if found.id_column is not None:
        # Not a blank trial: a spreadsheet may give an id only beside the first of its repeats.
        _filled(table, found.id_column, found.labels, gaps=frozenset({""}))
        trials = _trials(table, found.id_column, found.labels)
    elif {"run", "group"} & set(table.roles):
        raise InputError(f"{path} has no ids, so move its run and group columns to `stimuli`.")
    if not is_long(table):
        refuse_doubtful_columns(table, found.response_columns, values, voxels)
    if found.left_out:
        kind = "columns and units" if is_long(table) else "columns"
        log.warning("%s: these %s are not scored: %s.", path, kind, first_few(found.left_out))
    return trials, values


def _trials(table: Table, id_column: int, labels: Labels) -> Trials:
    shown = _shown([row[id_column].strip() for row in labels.values()], table.stimuli, table.path)
    run, group = table.column("run"), table.column("group")
    runs = groups = None
    if run is not None:
        runs = _filled(table, run, labels)
        if (session := table.column("session")) is not None:  # runs may count from 1 in each
            sessions = _filled(table, session, labels)
            runs = [f"{a} of session {b}" for a, b in zip(runs, sessions, strict=True)]
    if group is not None:
        with_image = [line for line, each in zip(labels, shown, strict=True) if each is not None]
        _filled(table, group, {line: labels[line] for line in with_image})
        groups = [row[group].strip() for row in labels.values()]
    return Trials(str(table.path), shown, runs, groups)


def _filled(table: Table, column: int, labels: Labels, gaps: frozenset[str] = MISSING) -> list[str]:
    """The cells of a column that must have no gaps."""
    if lines := [line for line, row in labels.items() if row[column].strip().lower() in gaps]:
        raise InputError(
            f"{table.path} has no value in column {table.describe(column)} of line "
            f"{first_few(lines)}. Fill that column in every line."
        )
    return [row[column].strip() for row in labels.values()]


def _shown(ids: Sequence[str], stimuli: Stimuli, source: object) -> list[str | None]:
    named = [text for text in dict.fromkeys(ids) if not is_blank(text, stimuli)]
    stimulus_of = dict(zip(named, pair(named, stimuli.ids, source, BLANK), strict=True))
    return [stimulus_of.get(text) for text in ids]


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
