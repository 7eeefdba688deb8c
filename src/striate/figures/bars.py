"""Models sorted by score, each tested against the reference."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from striate.figures import style
from striate.inference.best_layer import compared, label, scored, stars
from striate.inference.shown import STARS

ROW_HEIGHT = 0.125  # inches
ERROR_BAR: dict[str, Any] = {"color": style.INK, "elinewidth": 0.7, "capsize": 1.3, "mew": 0.7}
ARROWS = {"above": "▲", "below": "▽"}
INTERVALS = (
    " Right of the bars: the score less {0}'s, with a 95% interval that is widened for the number"
    " of models in the panel. Where it misses 0, the model is above (▲) or below (▽) {0}: {1}."
    " A tie is a difference shown to lie within the yellow margin."
)
T_TEST = (
    " ▲ above and ▽ below {0} in a two-sided paired t-test over subjects, Bonferroni-corrected"
    " within each panel: {1}; n.s., no difference found."
    " The test uses best-layer scores and speaks only for these images."
)


@style.styled()
def bars(summary: pd.DataFrame, *, reference: str | None, title: str) -> Figure:
    """A bar per model and metric, and beside it any interval. Training series are left out."""
    shown = compared(summary, reference)
    metrics = summary["metric"].unique().tolist()
    has_intervals = shown["difference_low"].notna().any()
    width = max(3.6, style.text_width(map(label, shown.itertuples())) + 2.3)
    height = 0.75 + ROW_HEIGHT * max(shown["model"].nunique(), 4)
    caption = style.score_caption(summary)
    if has_intervals:
        width, caption = width + 2.2, caption + INTERVALS.format(reference, STARS)
    elif shown["verdict"].notna().any():
        caption += T_TEST.format(reference, STARS)
    legend = style.family_legend(shown[shown["model"] != reference])
    legend += style.reference_legend(shown, reference, star=True) + style.ceiling_legend(shown)
    figure, panels = style.page(
        metrics,
        (width, height),
        title=title,
        legend=legend,
        caption=caption,
    )
    for metric, axes in panels.items():
        rows = shown[shown["metric"] == metric]
        _panel(axes, rows, reference)
        axes.set_xlabel(style.score_label(metric, rows))
        if has_intervals:
            place: Any = axes.get_subplotspec()
            halves = place.subgridspec(1, 2, width_ratios=[5, 4])
            axes.set_subplotspec(halves[0])
            axes = figure.add_subplot(halves[1], ylim=axes.get_ylim())
            _intervals(axes, rows, reference)
        _verdicts(axes, rows)
    style.fix_layout(figure)
    return figure


def _intervals(axes: Axes, rows: pd.DataFrame, reference: str | None) -> None:
    if rows["difference"].isna().all():
        known = set(scored(rows)["model"])
        can_compare = reference in known and len(known) > 1
        why = "too few\nimages, groups or folds" if can_compare else "\nscores are missing"
        axes.set_axis_off()
        axes.text(0.5, 0.5, f"No intervals: {why}", ha="center", transform=axes.transAxes)
        return
    if pd.notna(margin := rows["margin"].max()):
        axes.axvspan(-margin, margin, color=style.GOLD, alpha=0.25, linewidth=0)
    axes.axvline(0, **style.REFERENCE_LINE)
    for y, row in enumerate(rows.itertuples()):
        if pd.notna(row.difference):
            marker = style.family_marker(row.family)
            ends = row.difference_low, row.difference_high
            axes.hlines(y, *ends, color=marker["mfc"], linewidth=1.3)
            axes.plot(row.difference, y, **marker)
    axes.set_xlabel(f"Difference from {reference}")
    axes.set_yticks([])
    axes.locator_params(axis="x", nbins=3, steps=[1, 2, 5, 10])
    axes.spines["left"].set_visible(False)


def _panel(axes: Axes, rows: pd.DataFrame, reference: str | None) -> None:
    edge = axes.get_yaxis_transform()
    beside_name = edge + ScaledTranslation(-6 / 72, 0, axes.figure.dpi_scale_trans)
    for y, row in enumerate(rows.itertuples()):
        marker = style.family_marker(row.family)
        if row.model == reference:
            marker = style.REFERENCE_STAR | {"markersize": 9}
        axes.plot(0, y, transform=beside_name, clip_on=False, in_layout=False, **marker)
        if pd.isna(row.score):
            axes.annotate(
                "missing", (0, y), (3, 0), textcoords="offset points", va="center_baseline"
            )
            continue
        if row.model == reference:
            axes.axvline(row.score, **style.REFERENCE_LINE)
        axes.barh(y, row.score, height=0.72, color=marker["mfc"], alpha=0.75, linewidth=0)
        if pd.notna(row.low):
            lengths = [[row.score - row.low], [row.high - row.score]]
            axes.errorbar(row.score, y, xerr=lengths, **ERROR_BAR)
    axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
    if scored(rows).empty:
        axes.set(xlim=(0, 1), xticks=[])
    if band := style.ceiling_of(rows):
        axes.axvspan(*band, **style.CEILING)
    axes.axvline(0, color=style.INK, linewidth=0.6, clip_on=False)
    axes.set_yticks(range(len(rows)), [label(row) for row in rows.itertuples()])
    axes.set_ylim(max(len(rows), 1) - 0.3, -0.7)
    axes.tick_params(axis="y", length=0, pad=12)
    axes.spines["left"].set_visible(False)


def _verdicts(axes: Axes, rows: pd.DataFrame) -> None:
    for y, row in enumerate(rows.to_dict("records")):
        if pd.notna(verdict := row["verdict"]):
            text = f"{ARROWS[verdict]} {stars(row['p'])}" if verdict in ARROWS else verdict
            axes.text(1.02, y, text, va="center_baseline", transform=axes.get_yaxis_transform())
