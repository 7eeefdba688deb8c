"""The ranking as text. `shown` is the summary from `as_shown`."""

import math
import textwrap
from itertools import zip_longest
from typing import Any, NamedTuple

import pandas as pd

from striate.inference.best_layer import compared, label, scored, stars
from striate.io.wording import reworded
from striate.report.footnotes import cautions, footnotes

WIDTH = 100  # of a terminal
GAP = "  "
RANK, MODEL, LAYER = 0, 1, 2  # columns


class Table(NamedTuple):
    """One metric's."""

    heading: list[str]
    rows: list[list[str]]
    remarks: list[str]


def ranking(shown: pd.DataFrame, reference: str | None, unit_name: str = "voxel") -> str:
    """A table per metric, the best model first."""
    tables, notes = ranking_cells(shown, reference)
    notes = [reworded(note, unit_name) for note in notes]
    widths = column_widths([row for table in tables for row in (table.heading, *table.rows)])
    blocks = [
        [line for row in (table.heading, *table.rows) for line in lines_of(row, widths)]
        + [wrapped(remark, indent=" " * (widths[RANK] + len(GAP))) for remark in table.remarks]
        for table in tables
    ]
    return "\n\n".join([*map("\n".join, blocks), *map(wrapped, notes)])


def ranking_cells(shown: pd.DataFrame, reference: str | None) -> tuple[list[Table], list[str]]:
    """The tables, and the notes below them. Training series are left out."""
    shown = as_printed(shown, reference)
    if shown.empty:
        return [], ["No ranking: every model belongs to a training series."]
    tables = [
        Table(
            heading(rows, reference), [cells(x, reference) for x in rows.itertuples()], said(rows)
        )
        for _, rows in shown.groupby("metric", sort=False)
    ]
    return tables, footnotes(shown, reference) + cautions(shown)


def as_printed(shown: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    """The ranked models, with each difference that of the two scores at three decimals."""
    shown = compared(shown, reference)
    score = shown["score"].map("{:.3f}".format).astype(float)
    of_reference = (
        score.where(shown["model"] == reference).groupby(shown["metric"]).transform("max")
    )
    difference = (score - of_reference).combine(shown["difference"], math.copysign).astype(float)
    difference = difference.where(shown["difference"].notna())
    # Rounding may not move a difference out of a very narrow interval.
    return shown.assign(
        difference=difference,
        difference_low=shown["difference_low"].clip(upper=difference),
        difference_high=shown["difference_high"].clip(lower=difference),
    )


def heading(rows: pd.DataFrame, reference: str | None) -> list[str]:
    score = " score"
    if rows["sem"].notna().any():
        score += " ± SEM"
    elif rows["low"].notna().any():
        score += " [95% interval]"
    difference = "difference" if rows["difference"].notna().any() else ""
    if rows["difference_low"].notna().any():
        difference += " [interval]"
    verdict = "verdict" if rows["verdict"].notna().any() else ""
    return ["", rows["metric"].iloc[0], "best layer", score, difference, verdict]


def cells(row: Any, reference: str | None) -> list[str]:
    role = "reference" if row.model == reference else ""
    if pd.isna(row.score):
        return ["", label(row), "", " missing", "", role]
    score, difference = f"{row.score: .3f}", ""
    if pd.notna(row.sem):
        score += f" ± {row.sem:.3f}"
    elif pd.notna(row.low):
        score += f" [{row.low:.3f}, {row.high:.3f}]"
    if pd.notna(row.difference):
        difference = f"{row.difference:+.3f}"
    if pd.notna(row.difference_low):
        difference += f" [{row.difference_low:+.3f}, {row.difference_high:+.3f}]"
    verdict = f"{row.verdict} {stars(row.p)}".strip() if pd.notna(row.verdict) else role
    return [f"{row.rank:>2}", label(row), str(row.best_layer), score, difference, verdict]


def said(rows: pd.DataFrame) -> list[str]:
    """How one metric's models stand against the best, chance and the ceiling."""
    rows, remarks = scored(rows), []
    if (rows["basis"] == "stand-in").any():
        return ["Not cross-fitted: these are the best layers' scores, with no test."]
    if len(rows) > 1 and rows["low"].notna().any() and rows["among_best"].notna().any():
        best, others = rows["model"].iloc[0], rows.iloc[1:]
        if (is_close := others["among_best"].astype(bool)).any():
            close = "all the others" if is_close.all() else named(others, is_close)
            remarks.append(f"The best is {best}. Cannot be told from it: {close}.")
        else:
            remarks.append(f"The best is {best}, which is shown to be above all the others.")
    chance, ceiling = rows["verdict_chance"], rows["verdict_ceiling"]
    parts = []
    if chance.notna().any():
        parts.append(f"Shown to be above chance: {named(rows, chance == 'above')}.")
    if ceiling.notna().any():
        parts.append(f"Shown to be below the noise ceiling: {named(rows, ceiling == 'below')}.")
    if (ceiling == "above").any():
        parts.append(f"Above it: {named(rows, ceiling == 'above')}.")
    if (is_open := ceiling == "undecided").any():
        parts.append(f"Undecided, which does not mean that they reach it: {named(rows, is_open)}.")
    return [*remarks, " ".join(parts)] if parts else remarks


def named(rows: pd.DataFrame, holds: pd.Series) -> str:
    """The models for which it holds, or the exceptions if those are fewer."""
    these, rest = rows["model"][holds], rows["model"][~holds]
    if len(these) > len(rest) + 1:
        return f"all but {', '.join(rest)}" if len(rest) else "all"
    return ", ".join(these) or "none"


def column_widths(rows: list[list[str]]) -> list[int]:
    """Numbers stay whole. If the table is too wide, the longest names go on in the next line."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if not widths:
        return []
    narrowest = [  # in the order in which they give way
        (LAYER, max(len(row[LAYER].partition(" [")[0]) for row in rows)),  # without any setting
        (MODEL, max(len(word) for row in rows for word in row[MODEL].split(" "))),  # or note
        (LAYER, len(rows[0][LAYER])),  # its heading
        (MODEL, 1),
    ]
    for column, least in narrowest:
        excess = sum(width + len(GAP) for width in widths if width) - len(GAP) - WIDTH
        widths[column] = max(least, widths[column] - max(excess, 0))
    return widths


def lines_of(row: list[str], widths: list[int]) -> list[str]:
    parts = [parts_of(cell, width) for cell, width in zip(row, widths, strict=True)]
    if len(row[LAYER]) > widths[LAYER]:
        room = WIDTH - sum(widths[:LAYER]) - LAYER * len(GAP)
        parts[LAYER] = layer_parts(row[LAYER], widths[LAYER], room)
    columns = [
        [part.ljust(width) for part in own]
        for own, width in zip(parts, widths, strict=True)
        if width
    ]
    blanks = [" " * width for width in widths if width]
    return [
        GAP.join(part or blank for part, blank in zip(parts, blanks, strict=True)).rstrip()
        for parts in zip_longest(*columns)
    ]


def layer_parts(name: str, width: int, room: int) -> list[str]:
    """What does not fit goes below, where the columns to its right are empty and leave `room`."""
    layer = name.partition(" [")[0]
    first = layer if len(layer) <= width else ""
    return [first, *parts_of(name.removeprefix(first).strip(), room)]


def parts_of(cell: str, width: int) -> list[str]:
    return [cell] if len(cell) <= width else textwrap.wrap(cell, width, break_on_hyphens=False)


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
