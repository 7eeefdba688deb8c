"""Score against year of publication: have newer models become more like the brain?"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from striate.errors import InputError, first_few
from striate.figures import style
from striate.figures.points import (
    FEW,
    baseline_lines,
    draw_levels,
    draw_points,
    label_points,
    panel_size,
)
from striate.inference.best_layer import compared, label, scored
from striate.inference.frontier import leaders

CURVE: dict[str, Any] = {"color": style.INK, "dashes": (4, 2), "linewidth": 1.1}
WHY_EMPTY = (
    "There are no points, because no model has a year, and baselines are only level lines. Give "
    "your model a `year` in its zoo entry, or add a published one such as hmax to `models`. The "
    "figure `bars` needs no years."
)


@style.styled()
def frontier(
    summary: pd.DataFrame, *, reference: str | None, title: str, top: int = 3, window: int = 5
) -> Figure:
    """A panel per metric and a point per model with a year. Training series are left out.

    If the summary has a column `roi`, each ROI gets a column of panels.
    """
    if top < 1 or window < 1:
        raise InputError(f"The frontier's top ({top}) and window ({window}) must be at least 1.")
    names = summary["metric"].map(style.metric_title)
    summary = summary.assign(panel=names + ", " + summary["roi"] if "roi" in summary else names)
    shown = compared(summary, reference)
    is_baseline = shown["family"] == "baseline"
    points = _dodge(scored(shown[~is_baseline & shown["year"].notna()]))
    knee = _knee(points)
    undated = shown[~is_baseline & shown["year"].isna()]
    is_empty = not (~is_baseline & shown["year"].notna()).any()
    has_star = bool((points["model"] == reference).any())
    has_curve = points["year"].nunique() > 1

    legend = style.family_legend(points[points["model"] != reference])
    legend += style.reference_legend(shown, reference, star=has_star)
    legend += [Line2D([], [], **look) for look in baseline_lines(shown, reference).values()]
    legend += style.ceiling_legend(shown)
    caption = [WHY_EMPTY] if is_empty else []
    caption.append(style.score_caption(summary, error_bars=not is_empty))
    if has_star:
        caption.append("The star and the dotted line mark the reference.")
    if has_curve:
        legend.append(Line2D([], [], label="frontier", **CURVE))
        caption.append(
            f"The frontier is the mean of the top {top} models (all, if fewer) published in the"
            f" {window} years up to and including each year; baselines do not count."
        )
    if (points["x"] != points["year"]).any():
        caption.append("Models of the same year are set side by side.")
    if knee is not None:
        caption.append(f"The years before {knee} (grey band) are compressed.")
    if not undated.empty:
        names = first_few(dict.fromkeys(map(label, undated.itertuples())))
        caption.append(f"Left off the points and the frontier for want of a year: {names}.")

    size, columns = panel_size(points)
    if style.ceiling_of(shown) and points["model"].nunique() > FEW:  # the band takes room
        size = size[0], 1.4 * size[1]
    order = summary.groupby("metric", sort=False).ngroup().sort_values(kind="stable").index
    metrics = summary.loc[order].groupby("panel", sort=False)["metric"].first()
    figure, panels = style.page(
        list(metrics.index),
        size,
        title=title,
        legend=legend,
        caption=" ".join(caption),
        max_columns=summary["roi"].nunique() if "roi" in summary else columns,
    )
    for panel, axes in panels.items():
        rows, own = shown[shown["panel"] == panel], points[points["panel"] == panel]
        draw_levels(axes, rows, reference)
        if has_curve:
            axes.plot(frontier_curve(own, top, window), label="frontier", **CURVE)
        draw_points(axes, own, reference)
        _ceiling(axes, rows)
        _year_axis(axes, points["year"], knee)
        if is_empty and axes.axison:
            _say_empty(axes)
        axes.set_ylabel(style.score_label(metrics[panel], rows))
    style.fix_layout(figure)
    for panel, axes in panels.items():
        label_points(axes, points[points["panel"] == panel], reference)
    return figure


def frontier_curve(points: pd.DataFrame, top: int, window: int) -> pd.Series:
    best = leaders(points, top, window)
    return pd.Series({year: rows["score"].mean() for year, rows in best.items()}, dtype=float)


def _say_empty(axes: Axes) -> None:
    text, box = "No points: no model has a year,\nbaselines aside", {"fc": "white", "lw": 0.4}
    axes.text(0.5, 0.5, text, ha="center", va="center", transform=axes.transAxes, bbox=box)


def _ceiling(axes: Axes, rows: pd.DataFrame) -> None:
    """One that would flatten the frontier stands as a strip at the top, with its figures."""
    if (band := style.ceiling_of(rows)) is None:
        return
    low, high = axes.get_ylim()
    if band[0] <= high + (high - low):
        axes.axhspan(*band, **style.CEILING)
        axes.set_ylim(min(low, band[0]), max(high, band[1] + 0.03 * (high - low)))
    else:
        text = "↑ ceiling " + " to ".join(dict.fromkeys(f"{bound:.2f}" for bound in band))
        box = {"facecolor": style.CEILING["facecolor"], "linewidth": 0, "pad": 1.5}
        axes.set_title(text, loc="right", size=6, weight="normal", bbox=box)


def _dodge(points: pd.DataFrame) -> pd.DataFrame:
    """Adds `x`, the year shifted so that no model hides another, alike in every panel."""
    models = points.drop_duplicates("model").sort_values("model").set_index("model")
    peers = models.groupby("year")["year"]
    count = peers.transform("size").astype(float)
    shift = (peers.cumcount() - (count - 1) / 2) * np.minimum(0.5, 1 / count)
    return points.join((models["year"].astype(float) + shift).rename("x"), on="model")


def _knee(points: pd.DataFrame) -> int | None:
    """The year before which to compress time, if a few old models would take most of the axis."""
    years = points.drop_duplicates("model")["year"].to_numpy(float)
    if len(years) <= FEW:
        return None
    knee = int(np.quantile(years, 0.25, method="higher") - 1) // 5 * 5
    return knee if knee - years.min() > years.max() - knee else None


def _year_axis(axes: Axes, years: pd.Series, knee: int | None) -> None:
    axes.set_xlabel("Year of publication")
    if years.empty:
        axes.set_xticks([])
        return
    first, last = int(years.min()), int(years.max())
    start = first if knee is None else knee
    room = 0.12 * max(last - start, 8)  # for the labels of the outermost models
    left = first - room
    ticks = _round_years(left if knee is None else knee, last + room)
    if knee is not None:
        squeeze = (last - knee) / (knee - first) / 3  # a quarter of the axis for the early years

        def forward(year: Any) -> Any:
            return np.where(year < knee, squeeze, 1) * (year - knee)

        def inverse(x: Any) -> Any:
            return x / np.where(x < 0, squeeze, 1) + knee

        axes.set_xscale("function", functions=(forward, inverse))
        left = first - room / squeeze / 3
        early = _round_years(left, knee - (knee - first) / 6, bins=4)
        ticks = [*early, knee, *(year for year in ticks if year > knee)]
        axes.axvspan(left, knee, ymax=0.025, color="#CCCCCC", linewidth=0, zorder=0)
    axes.set_xticks(ticks, [str(year) for year in ticks])
    axes.set_xlim(left, last + room)


def _round_years(first: float, last: float, bins: int = 8) -> list[int]:
    locator = MaxNLocator(bins, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    ticks = locator.tick_values(first, last)
    return [int(year) for year in ticks if first <= year <= last]
