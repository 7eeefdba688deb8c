"""Cells to numbers, with a decimal point or a decimal comma but never a guess between them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from striate.errors import InputError
from striate.io.tables.rows import WORKBOOKS, Row

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})
THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
WHOLE = re.compile(r"[-+−]?[1-9]\d*")


def to_number(cell: str) -> float | None:
    """NaN for a missing value, None for text."""
    text = cell.strip().replace(",", ".").replace("−", "-")
    try:
        return np.nan if text.lower() in MISSING else float(text)
    except ValueError:
        return None


def read_numbers(
    rows: Iterable[Row], columns: Sequence[str], path: Path, if_text: str
) -> np.ndarray:
    """Rows × columns. `columns` names the columns in errors, and `if_text` mends stray text."""

    def place(row: Row, column: int) -> str:
        return f"'{row.cells[column].strip()}' in line {row.line}, column {columns[column]}"

    mend = "Save the numbers with one decimal mark and without thousands separators."
    numbers = []
    marks: dict[str, str] = {}  # where each mark first occurs
    decimal = whole = False  # whether some mark cannot stand for thousands; some number has none
    for row in rows:
        text = "\0".join(row.cells)
        try:
            cells = text.replace(",", ".").split("\0") if "," in text else row.cells
            values = np.array(cells, dtype=np.float64)
        except ValueError:
            parsed = [to_number(cell) for cell in row.cells]
            if None in parsed:
                raise InputError(
                    f"{path} has {place(row, parsed.index(None))}, where a number belongs. Write a "
                    f"plain number, without thousands separators, or NA. {if_text}".strip()
                ) from None
            values = np.array(parsed)
        numbers.append(values)
        for mark in ".,":
            if mark not in marks and mark in text:
                marks[mark] = place(row, [mark in cell for cell in row.cells].index(True))
        if not decimal:
            cells = [cell.strip() for cell in row.cells]
            decimal = any(("." in c or "," in c) and not THOUSANDS.fullmatch(c) for c in cells)
            whole = whole or any(map(WHOLE.fullmatch, cells))
    if len(marks) > 1:
        raise InputError(f"{path} has {marks['.']}, but {marks[',']}. {mend}")
    unclear_point = "." in marks and whole and path.suffix.lower() not in WORKBOOKS
    if not decimal and ("," in marks or unclear_point):
        raise InputError(
            f"{path} has {next(iter(marks.values()))}, and no value shows whether that mark stands "
            f"for decimals or thousands. {mend} If they are decimals, save four."
        )
    return np.array(numbers)
