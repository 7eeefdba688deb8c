"""Where a table's header, row numbers and stimulus ids are."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from statistics import median_high

from striate.errors import InputError, first_few
from striate.io.stimulus_ids import Stimuli
from striate.io.tables.columns import (
    IN_A_LONG_TABLE,
    could_number_rows,
    counts_up,
    is_response,
    is_unit,
    role,
)
from striate.io.tables.decimals import to_number
from striate.io.tables.rows import SAMPLE, Row


class Table:
    """A table without its title rows. Its first rows decide the layout; `rows` reads them all."""

    def __init__(self, path: Path, rows: Iterator[Row], stimuli: Stimuli, *, of_ids: bool) -> None:
        self.path, self.stimuli, self._rest = path, stimuli, rows
        sample = list(islice(rows, SAMPLE))
        if not sample:
            raise InputError(f"{path} is empty. Give each trial a row.")
        usual = median_high(row.extent for row in sample)
        while len(sample) > 1 and self._is_title(sample[0], usual):
            del sample[0]
        self.has_header = self._is_header(sample[0], of_ids)
        if self.has_header:
            header = sample.pop(0)
            self.names = [cell.strip() for cell in header.cells[: header.extent]]
            if not sample:
                raise InputError(f"{path} has a header and nothing else. Give each trial a row.")
            if usual == header.extent + 1 and len(header.cells) < usual:
                self.names.insert(0, "")  # R's write.table has no cell above the row names
        else:
            full = median_high(len(row.cells) for row in sample)
            self.names = [""] * min(full, max(row.extent for row in sample))
        self.roles = [role(name) for name in self.names]
        if not of_ids and any(map(is_unit, self.names)):
            self.roles = [role(name) or role(name, IN_A_LONG_TABLE) for name in self.names]
        self._sample = [self._fit(row) for row in sample]
        self.start = 0  # the first column after blank ones and row numbers
        while self.start < len(self.names) - 1 and self._is_margin(self.start):
            self.start += 1

    def rows(self) -> Iterator[Row]:
        return chain(self._sample, map(self._fit, self._rest))

    def describe(self, column: int) -> str:
        return f"{column + 1} ({self.names[column]})" if self.names[column] else str(column + 1)

    def column(self, kind: str) -> int | None:
        """The column that has this role."""
        found = [column for column, each in enumerate(self.roles) if each == kind]
        found = [column for column in found if self.names[column].casefold() == kind] or found
        if len(found) > 1:
            raise InputError(
                f"{self.path} has several columns for the {kind}: "
                f"{first_few(map(self.describe, found))}. Name exactly one of them '{kind}'."
            )
        return found[0] if found else None

    def id_column(self, *, optional: bool = False) -> int | None:
        """The column named for the ids, or else the first that has no other role."""
        if (named := self.column("stimulus")) is not None:
            return named
        self._refuse_transposed()
        for column in range(self.start, len(self.names)):
            cells, kind = self._head(column), self.roles[column]
            is_text = _mostly([_is_text(cell) or bool(re.match(r"0\d", cell)) for cell in cells])
            is_known = _mostly([cell in self.stimuli for cell in cells])
            if is_text and (kind is None or (is_known and kind in ("row", "trial", "label"))):
                return column
            if kind is None:
                break
        if optional:
            return None
        is_alone = self.start == len(self.names) - 1
        could_be_ids = is_known or all(cell.isdigit() for cell in cells)
        after_numbers = self.start > 0 and any(self._head(self.start - 1))
        if kind is None and could_be_ids and (is_alone or not (after_numbers or counts_up(cells))):
            return column
        raise InputError(
            f"{self.path} has no column that clearly holds stimulus ids: its rows start with "
            f"{first_few(self._head(0), 3)}, which may be row numbers or responses. Name the ids' "
            "column 'stimulus' in a header or, if there is none, list the ids under `stimuli`."
        )

    def _refuse_transposed(self) -> None:
        ids = [name for name in self.names[1:] if name in self.stimuli]
        in_header = 2 * len(ids) > len(self.names) and not counts_up(self.names[1:])
        in_column = all(cell in self.stimuli for cell in self._head(self.start))
        if (in_header and not in_column) or re.fullmatch(r"(?i)voxels?", self.names[0]):
            raise self._transposed(ids)

    def _transposed(self, ids: Sequence[str]) -> InputError:
        return InputError(
            f"{self.path} is transposed: it has a column for each stimulus ({first_few(ids, 3)}). "
            "Save it with a row per trial and a column per voxel."
        )

    def _is_title(self, row: Row, usual: int) -> bool:
        filled = [cell for cell in row.cells if cell.strip()]
        if filled[0] in self.stimuli or (role(filled[0]) == "stimulus" and len(filled) > 1):
            return False
        return 2 * len(filled) <= usual or filled[0].startswith("# ")

    def _is_header(self, row: Row, of_ids: bool) -> bool:
        cells = [cell.strip() for cell in row.cells[: row.extent]]
        ids = [cell for cell in cells if cell in self.stimuli]
        if of_ids:
            names = [cell for cell in cells if cell not in ids]
            if len(cells) == 1 and not self.stimuli.ids:  # "block" may be an image's name
                return role(cells[0]) == "stimulus"
            return any(map(role, names)) or names in (["x"], ["", "x"])  # R calls a vector x
        if any(map(is_unit, cells)) and any(map(is_response, cells)):
            return True
        if _mostly([_is_text(cell) and cell in self.stimuli for cell in cells[1:]]):
            raise self._transposed(ids)
        if len(cells) > 2 and counts_up(cells):
            return True
        if cells[0] in ids:
            return False
        return (
            any(role(cell) for cell in cells[:2])
            or sum(map(_is_text, cells[1:])) > max(len(cells) // 2, 1)
            or all(map(_is_text, cells[1:]))
            or (all(map(str.isdigit, cells[1:])) and (not cells[0] or counts_up(cells[1:])))
        )

    def _is_margin(self, column: int) -> bool:
        cells = self._head(column)
        numbers_rows = could_number_rows(cells) if self.has_header else counts_up(cells)
        return not self.names[column] and (numbers_rows or not any(cells))

    def _head(self, column: int) -> list[str]:
        return [row.cells[column].strip() for row in self._sample]

    def _fit(self, row: Row) -> Row:
        width = len(self.names)
        if len(row.cells) < width:
            raise InputError(
                f"{self.path} ends line {row.line} before column {self.describe(len(row.cells))}, "
                f"but the table has {width} columns. Complete the line; NA marks a missing value."
            )
        if row.extent > width:
            raise InputError(
                f"{self.path} has '{row.cells[row.extent - 1]}' in line {row.line}, column "
                f"{row.extent}, but the table has {width} columns. Give all lines the same "
                "columns. With decimal commas, separate them by semicolons."
            )
        return row


def _is_text(cell: str) -> bool:
    return to_number(cell) is None


def _mostly(facts: Sequence[bool]) -> bool:
    return 2 * sum(facts) > len(facts)
