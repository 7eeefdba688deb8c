"""Models sorted by score, each tested against the reference."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from striate.figures import style
from striate.inference.best_layer import compared, label, scored, stars

ROW_HEIGHT = 0.125  # inches
ERROR_BAR: dict[str, Any] = {"color": style.INK, "elinewidth": 0.7, "capsize": 1.3, "mew": 0.7}
INTERVALS = (
    " Right of the bars: the difference from {} with layers chosen without the scored images, and"
    " its 95% interval over {} (thick) and after Bonferroni's correction (thin)."
    " A tie is a difference shown to lie within the yellow margin."
)


@style.styled()
def bars(summary: pd.DataFrame, *, reference: str | None, title: str) -> Figure:
    """A bar per model and metric, and beside it any interval. Training series are left out."""
    shown = compared(summary, reference)
    metrics = summary["metric"].unique().tolist()
    has_intervals = "difference" in shown and shown["difference"].notna().any()
    width = max(3.6, style.text_width(map(label, shown.itertuples())) + 2.3)
    height = 0.75 + ROW_HEIGHT * max(shown["model"].nunique(), 4)
    over = "images" if summary["subjects"].max() == 1 else "subjects and images"
    caption = _caption(summary, reference)
    if has_intervals:
        width, caption = width + 2.2, caption + INTERVALS.format(reference, over)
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
        rows = shown[shown["metric"] == metric].sort_values("score", ascending=False, kind="stable")
        _panel(axes, rows, reference)
        axes.set_xlabel(style.score_label(metric))
        if has_intervals:
            place: Any = axes.get_subplotspec()
            halves = place.subgridspec(1, 2, width_ratios=[5, 4])
            axes.set_subplotspec(halves[0])
            _intervals(figure.add_subplot(halves[1], ylim=axes.get_ylim()), rows, reference)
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
            ends = [row.family_low, row.ci_low], [row.family_high, row.ci_high]
            axes.hlines([y, y], *ends, color=marker["mfc"], linewidth=[0.6, 1.8])
            axes.plot(row.difference, y, **marker)
            edge = axes.get_yaxis_transform()
            axes.text(1.02, y, row.verdict, va="center_baseline", transform=edge)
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
        if pd.notna(row.sem):
            axes.errorbar(row.score, y, xerr=row.sem, **ERROR_BAR)
        if verdict := _verdict(row):
            axes.text(1.02, y, verdict, va="center_baseline", transform=edge)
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


def _verdict(row: Any) -> str:
    if pd.isna(row.p_bonferroni):
        return ""
    if significance := stars(row.p_bonferroni):
        return f"{'▲' if row.t > 0 else '▽'} {significance}"
    return "n.s."


def _caption(summary: pd.DataFrame, reference: str | None) -> str:
    caption = style.error_caption(summary)
    if summary["p_bonferroni"].notna().any():
        caption += (
            f" ▲ above and ▽ below {reference} in a two-sided paired t-test over subjects,"
            " Bonferroni-corrected within each panel: * p < 0.05, ** p < 0.01, *** p < 0.001;"
            " n.s., no difference found."
            " The test uses best-layer scores and speaks only for these images."
        )
    return caption
