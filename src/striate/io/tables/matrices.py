"""A matrix in a table, such as an RDM: with labels above it, beside it, on both sides or none."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from striate.errors import InputError
from striate.io.stimulus_ids import Stimuli
from striate.io.tables.columns import counts_up, role
from striate.io.tables.decimals import read_numbers, to_number
from striate.io.tables.rows import Row, read_rows

DASHES = ("-", "–", "—")  # as printed on a diagonal
MEND = "Save the RDM as a square table, with at most one row and one column of labels."


class LabelledMatrix(NamedTuple):
    values: np.ndarray  # NaN where a cell is empty
    rows: list[str] | None
    columns: list[str] | None


def read_matrix(path: Path, sheet: str | None, stimuli: Stimuli) -> LabelledMatrix:
    """Lines may be short, as in a triangle. Labels that only count, such as V1, V2, are None."""
    grid = _without_titles(list(read_rows(path, sheet)), stimuli)
    if not grid:
        raise InputError(f"{path} is empty. {MEND}")
    margin = min(next(k for k, cell in enumerate(row.cells) if cell.strip()) for row in grid)
    grid = [Row(line, [_plain(cell) for cell in cells[margin:]]) for line, cells in grid]
    if _lacks_corner(grid, stimuli):
        grid[0] = Row(grid[0].line, ["", *grid[0].cells])
    corner = grid[0].cells[0]
    has_header, has_names = _labelled_sides(grid, stimuli)
    first = 1 if has_names else 0
    columns = grid[0].cells[first : grid[0].extent] if has_header else None
    body = grid[1:] if has_header else grid
    if not body:
        raise InputError(f"{path} has a header and nothing else. {MEND}")
    rows = [row.cells[0] for row in body] if has_names else None
    width = max(max(row.extent for row in body) - first, len(columns or []))
    if columns is not None and width > len(columns):
        line = next(row.line for row in body if row.extent - first == width)
        raise InputError(
            f"{path} has {width} values in line {line} but {len(columns)} labels in its header. "
            "Label each column. With decimal commas, separate the columns by semicolons."
        )
    values = read_numbers(
        (Row(line, (cells[first:] + [""] * width)[:width]) for line, cells in body),
        [str(margin + first + column + 1) for column in range(width)],
        path,
        MEND,
    )
    if has_header and has_names and role(corner) == "stimulus":  # then 1, 2, 3 are ids
        return LabelledMatrix(values, rows, columns)
    return LabelledMatrix(values, _unless_default(rows), _unless_default(columns))


def _without_titles(grid: list[Row], stimuli: Stimuli) -> list[Row]:
    widest = max((row.extent for row in grid), default=0)
    for start, row in enumerate(grid):
        filled = [cell for cell in map(_plain, row.cells) if cell]
        is_prose = bool(filled) and _is_text(filled[0]) and filled[0] not in stimuli
        is_short = 2 * len(filled) <= widest or len(filled) == 1
        if not (is_prose and (is_short or filled[0].startswith("#"))):
            return grid[start:]
    return []


def _lacks_corner(grid: list[Row], stimuli: Stimuli) -> bool:
    """R's write.table has no cell above the row names."""
    header, names = grid[0].cells[: grid[0].extent], [row.cells[0] for row in grid[1:]]
    if not (header[1:] and header[0] and _are_labels(header) and _are_labels(names)):
        return False
    is_short = len(grid[0].cells) < max(len(row.cells) for row in grid[1:])
    are_ids = all(map(_is_text, [*header, *names])) and header[0] in stimuli
    return are_ids or (is_short and len(header) == len(names))


def _labelled_sides(grid: list[Row], stimuli: Stimuli) -> tuple[bool, bool]:
    """Whether the first row holds labels, and whether the first column does."""
    corner, top = grid[0].cells[0], grid[0].cells[1 : grid[0].extent]
    side = [row.cells[0] for row in grid[1:]]
    if corner and (corner in stimuli or not _is_text(corner)):
        # The corner is a label or a value, so the labels stand on one side at most.
        if _is_text(corner):
            return _are_text(top), _are_text(side)
        width = max(row.extent for row in grid)
        return (
            len(grid) == width + 1 and _are_labels([corner, *top]),
            len(grid) == width - 1 and _are_labels([corner, *side]),
        )
    return _are_labels(top), _are_labels(side)


def _are_labels(cells: Sequence[str]) -> bool:
    """Text, or whole numbers without repeats."""
    return _are_text(cells) or (
        len(set(cells)) == len(cells) > 1 and all(map(str.isdecimal, cells))
    )


def _are_text(cells: Sequence[str]) -> bool:
    return 2 * sum(map(_is_text, cells)) > len(cells)


def _unless_default(labels: list[str] | None) -> list[str] | None:
    """pandas counts 0, 1, 2, R counts 1, 2, 3 or V1, V2, V3, and MATLAB Var1, Var2, Var3."""
    if labels is None or counts_up([re.sub(r"^(V|X|Var)", "", label) for label in labels]):
        return None
    return labels


def _is_text(cell: str) -> bool:
    return to_number(cell) is None


def _plain(cell: str) -> str:
    return "" if cell.strip() in DASHES else cell.strip()
