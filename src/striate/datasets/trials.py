"""Tables of trials: with their responses, or the ids that go with a file that has none."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from striate.datasets.missing import Missing, with_nan
from striate.errors import InputError, first_few
from striate.io import arrays
from striate.io.paths import locate, split_key
from striate.io.stimulus_ids import Stimuli, pair
from striate.io.stored_arrays import refuse_pickled_list
from striate.io.tables.decimals import MISSING, to_number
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
    sessions: list[str] | None = None
    onsets: list[float] | None = None

    def taken(self, rows: Sequence[int]) -> "Trials":
        columns = {name: x for name, x in vars(self).items() if isinstance(x, list)}
        picked: dict[str, Any] = {name: [x[row] for row in rows] for name, x in columns.items()}
        return replace(self, **picked)


def read_trial_list(
    listing: str | Sequence[object], known: Sequence[str], subject: str, roi: str
) -> Trials:
    """`listing` is the config's `stimuli`: a list of ids, or a path that may end in `:key`."""
    if not isinstance(listing, str):
        source = "`stimuli` in the config"
        return Trials(source, _shown(ids_in_config(listing, set(known)), Stimuli(known), source))
    name, key = split_key(str(locate(listing, subject, roi)))
    if (path := Path(name)).suffix.lower() in arrays.SUFFIXES:
        return _list_in_array(path, key, known)
    table, rows, id_column = read_id_list(path, known)
    trials = _trials(table, id_column, {line: dict(enumerate(cells)) for line, cells in rows})
    if (column := _onset_column(table)) is None:
        return trials
    onsets = [to_number(row.cells[column]) for row in rows]
    return replace(trials, onsets=[math.nan if onset is None else onset for onset in onsets])


def _onset_column(table: Table) -> int | None:
    names = [name.casefold() for name in table.names]
    alike = [x for x, name in enumerate(names) if "onset" in name]
    return names.index("onset") if "onset" in names else next(iter(alike), None)


def _list_in_array(path: Path, key: str | None, known: Sequence[str]) -> Trials:
    source = str(path) if key is None else f"{path}:{key}"
    refuse_pickled_list(path)
    with arrays.reading(path), arrays.open_variables(path, key) as variables:
        ids = arrays.named_after_colon(variables, key, path)
    if ids.squeeze().ndim != 1:
        raise InputError(f"{source} has the shape {ids.shape}. Give a list of each trial's id.")
    return Trials(source, _shown(arrays.as_texts(ids), Stimuli(known), source))


def read_response_table(
    path: Path,
    sheet: str | None,
    known: Sequence[str],
    *,
    listed: bool,
    missing: Missing = None,
    voxels: str | None = None,
    read_as: Mapping[str, str] | None = None,
) -> tuple[Trials | None, np.ndarray]:
    """The trials, and trials × units with NaN for no data, from a wide or a long table.

    A wide table may lack ids if they are `listed` elsewhere. `voxels` is a pattern for the names
    of the units to score. `read_as` has the subject and the roi that the table is taken for.
    """
    table = Table(path, read_rows(path, sheet), Stimuli(known), of_ids=False)
    found = read_long(table, voxels) if is_long(table) else read_wide(table, voxels, listed=listed)
    values = with_nan(found.values, missing, path)
    _refuse_pooled(table, found.labels, read_as or {})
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
        what = "columns are ignored" if is_long(table) else "columns are not scored"
        log.warning("%s: these %s: %s.", path, what, first_few(found.left_out))
    if found.unscored_units:
        log.warning("%s: `voxels` leaves out the units %s.", path, first_few(found.unscored_units))
    return trials, values


def _trials(table: Table, id_column: int, labels: Labels) -> Trials:
    shown = _shown([row[id_column].strip() for row in labels.values()], table.stimuli, table.path)
    run, group = table.column("run"), table.column("group")
    runs = groups = sessions = None
    if run is not None:
        runs = _filled(table, run, labels)
        if (session := table.column("session")) is not None:  # runs may count from 1 in each
            sessions = _filled(table, session, labels)
            runs = [f"{a} of session {b}" for a, b in zip(runs, sessions, strict=True)]
    elif table.roles.count("session") == 1:
        sessions = [row[table.roles.index("session")].strip() for row in labels.values()]
    if group is not None:
        with_image = [line for line, each in zip(labels, shown, strict=True) if each is not None]
        _filled(table, group, {line: labels[line] for line in with_image})
        groups = [row[group].strip() for row in labels.values()]
    return Trials(str(table.path), shown, runs, groups, sessions)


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


def _refuse_pooled(table: Table, labels: Labels, read_as: Mapping[str, str]) -> None:
    """The rows of several subjects or ROIs would be averaged as if they were repeats."""
    for column, kind in enumerate(table.roles):
        if kind in ("subject", "roi"):
            names = dict.fromkeys(row[column].strip() for row in labels.values())
            if len(names) > 1:
                raise InputError(
                    f"{table.path} holds more than one {kind}: {first_few(names)}. Save a table "
                    f"for each, and put {{{kind}}} into `responses`. If they belong together, "
                    f"remove the column '{table.names[column]}'."
                )
            if kind == "roi" and kind in read_as:
                require_own_roi(next(iter(names)), read_as[kind], table.path)
            elif kind in read_as and _numbers_differ(stated := next(iter(names)), read_as[kind]):
                log.warning("%s is of %s, but is scored as %s.", table.path, stated, read_as[kind])


def require_own_roi(stated: str, roi: str, source: object) -> None:
    """A file's V1 may be lh.V1 or V1v, and a number says nothing."""
    is_named = re.search(rf"{re.escape(roi)}(?!\d)", stated, re.IGNORECASE)
    if not is_named and to_number(stated) is None:
        raise InputError(
            f"{source} says that it holds {stated}, but would be scored as {roi}. Set "
            f"`rois: [{stated}]`, or correct the file."
        )


def _numbers_differ(first: str, second: str) -> bool:
    one, other = ({int(x) for x in re.findall(r"\d+", name)} for name in (first, second))
    return bool(one and other) and one.isdisjoint(other)
