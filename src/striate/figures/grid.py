"""Score against each setting, for the models that have a grid."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from striate.figures import style
from striate.inference.best_layer import compared, label
from striate.inference.grid_columns import PREFIX, varied
from striate.metrics import metric_named
from striate.models.grid import as_text

MOST_TICKS = 12
DOT: dict[str, Any] = {"ls": "", "marker": "o", "ms": 2.2, "mew": 0, "color": "#999999"}
LINE: dict[str, Any] = {"color": style.PALETTE[0], "lw": 1, "marker": "o", "ms": 2.8, "mew": 0}
RING: dict[str, Any] = {"ls": "", "marker": "o", "ms": 6.5, "mfc": "none", "mec": style.INK}
BAND: dict[str, Any] = {"facecolor": style.PALETTE[0], "alpha": 0.12, "lw": 0, "zorder": 0}
CAPTION = (
    "Each dot is one setting's score in its best layer, averaged over any subjects. The panels of "
    "a row show the same dots, against each of the things that the grid varies. These scores are "
    "not cross-fitted, nor is the reference's, so the best of many settings is flattered here. The "
    "ranking and the tests allow for that."
)
OF_THE_BAND = (
    " The band gives the scale: it is how uncertain the model's score is. It is no test of one "
    "setting against another."
)


@style.styled()
def grid(
    summary: pd.DataFrame, scores: pd.DataFrame, *, reference: str | None, title: str
) -> Figure:
    """A row of panels for each model and metric, with a panel for each key of the model's grid."""
    names = {row.model: label(row) for row in compared(summary, reference).itertuples()}
    with_grid = scores[scores["setting"].notna() & scores["model"].isin(names)]
    rows = dict(list(with_grid.groupby("model", sort=False)))
    metrics = scores["metric"].unique().tolist()
    columns = max(max(len(varied(own)) for own in rows.values()), 1)
    of_reference = best_scores(scores[scores["model"] == reference], ["metric"])
    bands = summary[summary["model"].isin(rows)].dropna(subset=["low", "high"])
    bands = bands.set_index(["model", "metric"])
    legend = [
        Line2D([], [], label="a setting", **DOT),
        Line2D([], [], label="the best at each value", **LINE),
        Line2D([], [], label="the best of all", **RING),
        *(Patch(label=name, **BAND) for name in dict.fromkeys(map(band_name, bands["basis"]))),
        *style.reference_legend(summary, reference, star=False),
    ]
    figure, panels = style.page(
        [str(index) for index in range(len(rows) * len(metrics) * columns)],
        (max(1.7, 5 / columns), 1.65),
        title=title,
        legend=legend,
        caption=CAPTION + (OF_THE_BAND if len(bands) else ""),
        max_columns=columns,
    )
    lines = iter(np.reshape(np.array(list(panels.values())), (-1, columns)))
    headings = {}
    for model, own in rows.items():
        for metric, line in zip(metrics, lines, strict=False):
            for axes in line:
                axes.set_title("")
            draw_row(line, own[own["metric"] == metric], of_reference.get(metric, np.nan))
            draw_scale(line, bands[bands.index.isin([(model, metric)])])
            headings[line[0]] = f"{names[model]}: {style.metric_title(metric)}"
            line[0].set_title("Heading")  # keeps room for the real one
            line[0].set_ylabel(metric_named(metric).unit)
    style.fix_layout(figure)
    for axes, heading in headings.items():  # only now, since it runs on over the row's other panels
        axes.set_title(heading)
    return figure


def band_name(basis: str) -> str:
    return "cross-fitted 95% interval" if basis == "crossfit" else "the best ± SEM over subjects"


def draw_scale(panels: np.ndarray, band: pd.DataFrame) -> None:
    """Or the axis would zoom in until any bump looks like a peak. `band` has one row or none."""
    for axes in (axes for axes in panels if axes.lines):
        if band.empty:
            axes.update_datalim([(0, 0)])
            axes.autoscale(axis="y")
        else:
            axes.axhspan(*band[["low", "high"]].iloc[0], **BAND)


def best_scores(scores: pd.DataFrame, by: list[str]) -> pd.Series:
    """That of the best layer, averaged over subjects, for each group of rows."""
    return scores.groupby([*by, "layer"])["score"].mean().groupby(by).max()


def draw_row(panels: np.ndarray, scores: pd.DataFrame, of_reference: float) -> None:
    """`scores` are one model's under one metric."""
    settings = scores.drop_duplicates("setting").set_index("setting")
    best, keys = best_scores(scores, ["setting"]).reindex(settings.index), varied(scores)
    for axes in panels[len(keys) :]:
        axes.set_axis_off()
    for axes, key in zip(panels, keys, strict=False):
        if best.isna().all():
            style.say_missing(axes)
            continue
        values = [as_text(None if pd.isna(value) else value) for value in settings[key]]
        draw_panel(axes, values, best.to_numpy())
        axes.axhline(of_reference, **style.REFERENCE_LINE)
        axes.set_xlabel(key.removeprefix(PREFIX))
        if axes is not panels[0]:
            axes.sharey(panels[0])
            axes.tick_params(labelleft=False)


def draw_panel(axes: Axes, values: list[str], scores: np.ndarray) -> None:
    """The values stand evenly apart, in the grid's order."""
    x, names = pd.factorize(pd.Series(values))
    axes.plot(x, scores, **DOT)
    axes.plot(pd.Series(scores).groupby(x).max().to_numpy(), **LINE)
    axes.plot(x[np.nanargmax(scores)], np.nanmax(scores), **RING, mew=0.7)
    ticks = range(0, len(names), 1 + (len(names) - 1) // MOST_TICKS)
    labels = [names[tick][:24] for tick in ticks]
    is_crowded = style.text_width(labels) * len(labels) > 1.2
    axes.set_xticks(ticks, labels, rotation=90 if is_crowded else 0)
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.margins(y=0.1)
