"""Models as named points, with the reference and the baselines as level lines."""

from typing import Any

import numpy as np
import pandas as pd
import textalloc
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from seaborn import set_hls_values

from striate.figures import style
from striate.inference.best_layer import label, scored

LABEL_SIZE = 6
FEW = 6  # as many labels as fit a panel of half a page's width
BASELINE_TINTS = ("#888888", "#B8962E", "#5FA8A8", "#8E6FC1")  # none is a family's colour


def panel_size(points: pd.DataFrame) -> tuple[tuple[float, float], int]:
    """Inches and columns. Many labels need a page's width each, not smaller type."""
    count = points["model"].nunique()
    widest = style.text_width([label(row, gap="\n") for row in points.itertuples()], LABEL_SIZE)
    if count <= FEW:
        return (max(3.6, 2 * widest), 2.7), 2
    return (max(7.2, 0.24 * count), max(2.4, 2 * widest + 1)), 1


def baseline_lines(summary: pd.DataFrame, reference: str | None) -> dict[str, dict[str, Any]]:
    """Told apart by the number of dots between their dashes and, at a glance, by their tint."""
    baselines = summary[(summary["family"] == "baseline") & (summary["model"] != reference)]
    rows = baselines.drop_duplicates("model").sort_values("model").itertuples()
    return {
        row.model: {
            "label": f"{label(row)}, baseline",
            "color": BASELINE_TINTS[dots % len(BASELINE_TINTS)],
            "linewidth": 0.8,
            "dashes": (6, 1.5, *(1, 1.5) * dots) if dots else (),
            "zorder": 1,
        }
        for dots, row in enumerate(rows)
    }


def draw_levels(axes: Axes, rows: pd.DataFrame, reference: str | None) -> None:
    lines = baseline_lines(rows, reference)
    if len(rows) and scored(rows).empty:
        style.say_missing(axes)
    for row in scored(rows).itertuples():
        if row.model == reference:
            axes.axhline(row.score, **style.REFERENCE_LINE)
        elif row.model in lines:
            axes.axhline(row.score, **lines[row.model])


def draw_points(axes: Axes, points: pd.DataFrame, reference: str | None) -> None:
    for row in points.itertuples():
        is_reference = row.model == reference
        marker = style.REFERENCE_STAR if is_reference else style.family_marker(row.family)
        colour = style.INK if is_reference else marker["mfc"]
        axes.vlines(row.x, row.low, row.high, color=colour, linewidth=1.1, alpha=0.4)
        axes.plot(row.x, row.score, zorder=4 + is_reference, **marker)
    axes.margins(y=0.15)
    if len(points) > FEW:  # keep the crowd off the edges, so that labels fit on both sides of it
        low, high = axes.get_ylim()
        middle, room = points["score"].median(), 0.45 * (high - low)
        axes.set_ylim(min(low, middle - room), max(high, middle + room))


def label_points(axes: Axes, points: pd.DataFrame, reference: str | None) -> None:
    """Names the points, clear of each other, the markers, the error bars and the curve.

    In a crowd the names stand upright, so that each can stay in line with its own point.
    """
    if points.empty:
        return
    axes.set_autoscale_on(False)
    upright = len(points) > FEW
    # The first get the nearest places: the reference, then the names that are hardest to fit.
    rows = sorted(points.itertuples(), key=lambda row: (row.model != reference, -len(label(row))))
    x, y, low, high = np.array([(row.x, row.score, row.low, row.high) for row in rows]).T
    lines = [
        (line.get_transform() - axes.transData).transform(line.get_xydata())
        for line in axes.lines
        # Upright names must be free to cross the level lines.
        if line.get_label() == "frontier" or (line.get_marker() == "None" and not upright)
    ]
    point = axes.figure.dpi / 72
    # textalloc takes distances as shares of the panel's width, and of this height.
    height = axes.bbox.height * axes.figure.bbox.width / axes.figure.bbox.height
    obstacles: dict[str, Any] = {
        "x_scatter": np.tile(x, 3),
        "y_scatter": np.concatenate([y, np.fmin(y, low), np.fmax(y, high)]),
        "scatter_sizes": np.repeat([3 * point, 0, 0], len(x)),
        "x_lines": [line[:, 0] for line in lines] or None,
        "y_lines": [line[:, 1] for line in lines] or None,
    }
    stance: dict[str, Any] = {"rotation": 90, "direction": ["north", "south"]} if upright else {}
    drawn = len(axes.lines)
    textalloc.allocate(
        axes,
        x,
        y,
        [label(row, gap="\n") for row in rows],
        **obstacles,
        **stance,
        margin=0.5 * point / axes.bbox.width,
        min_distance=5.5 * point / height,
        max_distance=0.55 * axes.bbox.height / height,
        nbr_candidates=6000,
        va="center",
        textsize=LABEL_SIZE,
        textcolor=[style.INK if row.model == reference else _ink(row.family) for row in rows],
        fontweight=["bold" if row.model == reference else "normal" for row in rows],
        bbox={"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 0},
        linecolor=style.INK,
        linewidth=0.3,
    )
    for leader in axes.lines[drawn:]:  # or one that passes behind a marker seems to end there
        leader.set_zorder(4.5)


def _ink(family: str) -> str:
    """The family's colour, dark enough for small type."""
    return to_hex(set_hls_values(style.family_marker(family)["mfc"], l=0.3))
