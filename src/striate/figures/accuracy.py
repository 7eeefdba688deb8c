"""Score against ImageNet accuracy: are better classifiers more like the brain?"""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from striate.figures import style
from striate.figures.points import (
    baseline_lines,
    draw_levels,
    draw_points,
    label_points,
    panel_size,
)
from striate.inference.best_layer import compared, scored

LEAST_FOR_A_TREND = 5


@style.styled()
def accuracy(summary: pd.DataFrame, *, reference: str | None, title: str) -> Figure:
    """A panel per metric and a point per model with a `top1`."""
    shown = compared(summary, reference)
    points = scored(shown).dropna(subset="top1").assign(x=lambda rows: rows["top1"])
    legend = style.family_legend(points) + style.reference_legend(shown, reference, star=False)
    legend += [Line2D([], [], **look) for look in baseline_lines(shown, reference).values()]
    size, columns = panel_size(points)
    figure, panels = style.page(
        summary["metric"].unique().tolist(),
        size,
        title=title,
        legend=legend,
        caption=f"{style.score_caption(summary)} Accuracies are the zoo's published figures, "
        "which for self-supervised models are those of a linear probe or zero-shot.",
        max_columns=columns,
    )
    for metric, axes in panels.items():
        own = points[points["metric"] == metric]
        draw_levels(axes, shown[shown["metric"] == metric], reference)
        draw_points(axes, own, reference)
        axes.margins(x=0.2)
        axes.set(xlabel="ImageNet top-1 accuracy (%)", ylabel=style.score_label(metric, shown))
        if own[["x", "score"]].nunique().min() >= LEAST_FOR_A_TREND:
            rho = own["x"].corr(own["score"], method="spearman")
            axes.set_title(f"Spearman’s ρ = {rho:.2f}", loc="right", size=7, weight="normal")
    style.fix_layout(figure)
    for metric, axes in panels.items():
        label_points(axes, points[points["metric"] == metric], reference)
    return figure
