"""What each model adds to each control, and the control to it."""

from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from striate.figures import style
from striate.inference.best_layer import label
from striate.metrics import metric_named

ROW_HEIGHT, PANEL_WIDTH = 0.19, 2.3  # inches
TITLE_WIDTH = 40  # characters
# By the suffix of the table's columns: the legend's text, the look, and the place within a row.
DIRECTIONS: dict[str, tuple[str, dict[str, Any], float]] = {
    "": ("the model adds to the control", {"color": style.PALETTE[0], "marker": "o"}, -0.17),
    "_of_control": (
        "the control adds to the model",
        {"color": style.PALETTE[4], "marker": "s"},
        0.17,
    ),
}
CAPTION = (
    "Each model is taken in the layer that is best without the scored images. Lines are 95% "
    "intervals, widened for the number of models in the panel. A marker is filled where its "
    "interval lies above 0. A gain below 0 adds nothing."
)


@style.styled()
def beyond(table: pd.DataFrame, *, title: str) -> Figure:
    """A row of panels for each metric, with one for each control. Training series are left out."""
    table = table[table["series"].isna()]
    metrics, controls = (table[column].unique().tolist() for column in ("metric", "control"))
    labels = {row.model: label(row) for row in table.itertuples()}
    width = style.text_width(labels.values()) + 0.3 + PANEL_WIDTH * len(controls)
    legend = [Line2D([], [], label=text, ms=3.5, **look) for text, look, _ in DIRECTIONS.values()]
    figure, panels = style.page(
        metrics,
        (max(width, 4.2), 1.0 + ROW_HEIGHT * max(len(labels), 2)),
        title=title,
        legend=legend,
        caption=CAPTION,
        max_columns=1,
    )
    for metric, whole in panels.items():
        place: Any = whole.get_subplotspec()
        whole.remove()
        row = place.subgridspec(1, len(controls)).subplots(sharex=True, sharey=True, squeeze=False)
        rows = table[table["metric"] == metric]
        models = rows["model"].unique().tolist()
        for axes, control in zip(row[0], controls, strict=True):
            _panel(axes, rows[rows["control"] == control], models)
            unit = "gain in r" if metric_named(metric).method == "ridge" else "partial ρ"
            axes.set_xlabel(f"{style.metric_title(metric)}: {unit}", weight="bold")
        row[0, 0].set_yticks(range(len(models)), [labels[model] for model in models])
        row[0, 0].set_ylim(len(models) - 0.4, -0.6)
    style.fix_layout(figure)
    return figure


def _panel(axes: Axes, rows: pd.DataFrame, models: list[str]) -> None:
    first = rows.assign(model=rows["control"], note=rows["note_of_control"]).iloc[0]
    control = f"Control: {label(first)}"
    for layers in rows["layers_of_control"].dropna().head(1):
        mostly, *others = layers.split(", ")
        control += f", {'mostly ' if others else ''}in its layer {mostly}"
    axes.set_title(fill(control, TITLE_WIDTH), size=style.TEXT_SIZE, weight="normal")
    axes.axvline(0, **style.REFERENCE_LINE)
    for y in range(0, len(models), 2):
        axes.axhspan(y - 0.5, y + 0.5, color="#F3F3F3", linewidth=0, zorder=0)
    for row in rows.to_dict("records"):
        y = models.index(row["model"])
        if pd.isna(row["gain"]):
            axes.text(
                0.03,
                y,
                "too few images or units",
                va="center",
                transform=axes.get_yaxis_transform(),
            )
            continue
        for suffix, (_, look, shift) in DIRECTIONS.items():
            ends = row[f"family_low{suffix}"], row[f"family_high{suffix}"]
            axes.hlines(y + shift, *ends, color=look["color"], linewidth=1.1)
            face = look["color"] if row[f"verdict{suffix}"] == "above" else "white"
            axes.plot(row[f"gain{suffix}"], y + shift, ms=3.5, mfc=face, mew=0.8, **look)
    axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
