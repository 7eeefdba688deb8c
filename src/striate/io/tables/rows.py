"""The cells of a text table or a workbook's sheet, all as text."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from striate.errors import InputError, first_few
from striate.io.arrays import reading
from striate.io.paths import require_file

TEXT = (".csv", ".tsv", ".txt")
WORKBOOKS = (".xlsx", ".xls", ".ods")
SUFFIXES = TEXT + WORKBOOKS
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # a table has too few words to tell more of them apart
MAX_BYTES = 2 * 10**9
SAMPLE = 50  # the rows that decide the separator and the layout


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def extent(self) -> int:
        """The number of cells up to the last one that is filled."""
        count = len(self.cells)
        while count and not self.cells[count - 1].strip():
            count -= 1
        return count


def read_rows(path: Path, sheet: str | None = None, separators: str = "\t;, ") -> Iterator[Row]:
    """The rows that are not empty, one by one: as text, a large table would fill the memory."""
    require_file(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**9} GB. Save the numbers as .npy.")
    is_workbook = path.suffix.lower() in WORKBOOKS
    if sheet is not None and not is_workbook:
        raise InputError(f"{path} holds one table without a name. Remove `key`.")
    with reading(path):
        rows = _sheet_rows(path, sheet) if is_workbook else _text_rows(path, separators)
        yield from (row for row in rows if row.extent)


def _text_rows(path: Path, separators: str) -> Iterator[Row]:
    import charset_normalizer

    readings = charset_normalizer.from_path(path, cp_isolation=ENCODINGS)
    # The library ranks by how much like prose they are, but bytes are not UTF-8 by chance.
    decoded = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if decoded is None:
        raise InputError(f"{path} is not text in a known encoding. Save it as CSV in UTF-8.")
    lines = str(decoded).splitlines(keepends=True)
    sample = list(islice(filter(str.strip, lines), SAMPLE))
    # The comma comes late, as it may be the decimal mark, and so does the space.
    separator = next((mark for mark in separators if _splits(sample, mark)), "\t")
    if separator == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield Row(reader.line_num, cells)


def _splits(lines: list[str], separator: str) -> bool:
    """Whether the separator stands, outside quotes, within most of the lines."""
    unquoted = ("_".join(line.split('"')[::2]).strip() for line in lines)
    return 2 * sum(separator in line for line in unquoted) > len(lines)


def _sheet_rows(path: Path, name: str | None) -> Iterator[Row]:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        sheets = {each: book.get_sheet_by_name(each, load_merged_cells=False) for each in names}
    filled = [each for each, sheet in sheets.items() if sheet.height]
    if name is None and len(filled) <= 1:
        name = next(chain(filled, sheets))
    if name not in sheets:
        raise InputError(
            f"{path} has the sheets {first_few(filled, 20)}. Name the one to read with "
            "`key`, or save the table as a file of its own."
        )
    for line, cells in enumerate(sheets[name].to_python(skip_empty_area=False), start=1):
        yield Row(line, [_as_text(cell) for cell in cells])


def _as_text(cell: object) -> str:
    """A sheet stores the id 7 as 7.0."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(cell)
    return str(cell)
