"""Lists of stimulus ids: in the config, one to a line, or a column of a table of events."""

from collections.abc import Collection, Sequence
from pathlib import Path

from striate.errors import InputError, first_few
from striate.io.stimulus_ids import Stimuli
from striate.io.tables.columns import counts_up
from striate.io.tables.decimals import MISSING, to_number
from striate.io.tables.layout import Table
from striate.io.tables.rows import Row, read_rows

ID_COLUMNS = ("stim_file", "stimulus")  # the first is BIDS's
NO_IMAGE = MISSING | {"blank", "fixation", "rest", "none"}
OTHER_MEDIA = (".wav", ".mp3", ".ogg", ".flac", ".mp4", ".avi", ".mov", ".mkv", ".webm", ".txt")


def ids_in_config(listing: Sequence[object], known: Collection[str] = ()) -> list[str]:
    """A YAML list as text. A bare number passes only if it is a known id as it stands."""
    if bare := [x for x in listing if not isinstance(x, str) and str(x) not in known]:
        raise InputError(
            "`stimuli` in the config has ids that YAML did not read as text (it reads 010 as 8): "
            f"{first_few(bare)}. Put each id in quotes."
        )
    return [str(each) for each in listing]


def read_id_list(path: Path, known: Collection[str] = ()) -> tuple[Table, list[Row], int]:
    """The table, its rows, and the column that holds the ids."""
    table = Table(path, read_rows(path, separators="\t;,"), Stimuli(known), of_ids=True)
    rows = list(table.rows())
    if len(table.names) == table.start + 1 and table.roles[table.start] in (None, "stimulus"):
        return table, rows, table.start
    if not table.has_header:
        raise InputError(
            f"{path} has several columns. Give it one id to a line, or name the columns in a "
            "header: stimulus, run, group."
        )
    return table, rows, _id_column(table, rows)


def is_blank(cell: str, stimuli: Stimuli) -> bool:
    """Whether the cell says that no image was shown."""
    text = cell.strip().lower()
    return text.endswith(OTHER_MEDIA) or (text in NO_IMAGE and cell not in stimuli)


def _id_column(table: Table, rows: list[Row]) -> int:
    """`stim_file`, else `stimulus`, else the one column whose values name images."""
    values = {
        column: [cell for row in rows if not is_blank(cell := row.cells[column], table.stimuli)]
        for column in range(table.start, len(table.names))
    }
    names = [name.casefold() for name in table.names]
    for name in ID_COLUMNS:
        if name in names and values[names.index(name)]:
            return names.index(name)
    naming = [column for column, cells in values.items() if _names_images(table, column, cells)]
    # Where the images are numbered, buttons and trigger codes seem to name them too.
    called = [column for column in naming if table.roles[column] == "stimulus"]
    worded = [column for column in naming if not _are_numbers(values[column])]
    if not (likeliest := called or worded or naming):
        if (column := table.column("stimulus")) is not None:
            return column  # pairing says which of its ids have no image
        raise InputError(
            f"{table.path} has no column whose values clearly name images, such as "
            f"{first_few(table.stimuli.ids, 3) or 'cat.png'}. Its columns are "
            f"{first_few(table.names, 20)}. Name the ids' column 'stimulus'."
        )
    readings = {
        tuple(tuple(table.stimuli.candidates(row.cells[column])) for row in rows)
        for column in likeliest
    }
    if len(readings) > 1:
        raise InputError(
            f"{table.path} has several columns that name images, and they disagree: "
            f"{first_few(map(table.describe, likeliest))}. Name the one to use 'stimulus'."
        )
    return likeliest[0]


def _names_images(table: Table, column: int, cells: list[str]) -> bool:
    kind = table.roles[column]
    if kind not in (None, "stimulus", "row", "trial", "label"):
        return False
    if _are_numbers(cells) and kind != "stimulus":
        is_condition = kind is None or table.names[column].casefold() == "trial_type"
        if counts_up(cells) or not is_condition:
            return False
    # Distinct values, as every other row may be a button press. A constant column holds no ids.
    distinct = set(cells)
    return 2 * sum(cell in table.stimuli for cell in distinct) > max(len(distinct), 2)


def _are_numbers(cells: list[str]) -> bool:
    return all(to_number(cell) is not None for cell in cells)
