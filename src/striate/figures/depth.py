"""Score against depth, for each model."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from striate.figures import style
from striate.inference.best_layer import label, scored, with_last_steps
from striate.inference.grid_columns import at_best_setting
from striate.metrics import NO_RDM

MOST_TICKS = 15
OF_A_GRID = " A model with a grid is shown at each metric's best setting."
BESIDE = " At the right is the model's cross-fitted score, with its 95% interval over {}."


@style.styled()
def depth(
    summary: pd.DataFrame, scores: pd.DataFrame, *, reference: str | None, title: str
) -> Figure:
    """A panel per model and a line per metric. Of a training series, only its last step."""
    names = {row.model: label(row) for row in with_last_steps(summary, reference).itertuples()}
    looks: dict[str, dict[str, Any]] = {
        metric: {
            "label": style.metric_title(metric),
            "color": colour,
            "marker": marker,
            "ms": 2,
            "lw": 0.8,
        }
        for metric, colour, marker in zip(
            scores["metric"].unique(), cycle(style.PALETTE), cycle(style.MARKERS)
        )
    }
    for look in [*looks.values()][len(style.PALETTE) :]:
        look["linestyle"] = "--"
    cross_fitted = scored(summary[summary["basis"] == "crossfit"])
    over = "images" if summary["subjects"].max() == 1 else "subjects and images"
    figure, panels = style.page(
        list(names),
        (max(2.4, style.text_width(names.values(), 8, "bold") + 0.6), 2.3),
        title=title,
        legend=[Line2D([], [], **look) for look in looks.values()],
        caption="Every layer's score in order of depth, averaged over subjects, ± SEM where there "
        "are several. A ring marks each metric's best layer. All panels have the same scale."
        + (OF_A_GRID if "setting" in scores and scores["setting"].notna().any() else "")
        + (BESIDE.format(over) if len(cross_fitted) else "")
        + (f" {NO_RDM} Their RSA is left out." if scores["score"].isna().any() else ""),
        max_columns=3 if len(names) <= 9 else 5,
    )
    scores = at_best_setting(scores, summary.set_index(["model", "metric"])["best_layer"])
    for model, axes in panels.items():
        own = scores[scores["model"] == model]
        layers = own["layer"].unique().tolist()
        for metric, rows in own.groupby("metric", sort=False):
            by_layer, look = rows.groupby("layer", sort=False)["score"], looks[str(metric)]
            mean, sem = by_layer.mean().reindex(layers), by_layer.sem().reindex(layers)
            x = range(len(layers))
            axes.fill_between(x, mean - sem, mean + sem, color=look["color"], alpha=0.15, lw=0)
            if len(layers) == 1:  # where the band has no width
                axes.vlines(x, mean - sem, mean + sem, color=look["color"], alpha=0.3, lw=3)
            axes.plot(x, mean.to_numpy(), **look)
            for top in rows["layer"][rows["is_best"]].unique():
                ring: dict[str, Any] = {"ms": 5.5, "mfc": "none", "mec": look["color"], "mew": 0.7}
                axes.plot(layers.index(top), mean[top], "o", **ring)
        if own["score"].isna().all():
            style.say_missing(axes)
        ticks = range(0, len(layers), 1 + (len(layers) - 1) // MOST_TICKS)
        labels: dict[float, str] = {i: layers[i][-24:] for i in ticks}
        if len(rows := cross_fitted[cross_fitted["model"] == model]):
            labels[_beside(axes, rows, len(layers), looks)] = "cross-fitted"
        axes.set_xticks(list(labels), labels.values(), rotation=90, size=5.5)
        axes.set_title(names[model])
        axes.set_ylabel("Score")
    limits = [limit for axes in panels.values() for limit in axes.get_ylim()]
    for axes in panels.values():
        axes.set_ylim(min(limits), max(limits))
    style.fix_layout(figure)
    return figure


def _beside(axes: Axes, rows: pd.DataFrame, layers: int, looks: dict[str, dict[str, Any]]) -> float:
    """Draws one model's scores to the right of its layers, and returns their middle."""
    span = max(layers - 1, 1)
    places = layers - 1 + span * (0.2 + 0.04 * np.arange(len(rows)))
    axes.axvline(layers - 1 + 0.1 * span, color="#CCCCCC", linewidth=0.6)
    for x, row in zip(places, rows.to_dict("records"), strict=True):
        look: dict[str, Any] = looks[row["metric"]] | {"ms": 3}
        axes.vlines(x, row["low"], row["high"], color=look["color"], linewidth=0.8)
        axes.plot(x, row["score"], **look)
    return float(places.mean())
