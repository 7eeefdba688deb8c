"""Score against training step, for checkpoints of one network."""

from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from striate.errors import InputError, first_few
from striate.figures import style
from striate.inference.best_layer import in_series, scored


@style.styled()
def series(summary: pd.DataFrame, *, reference: str | None, title: str) -> Figure:
    """A panel per metric and a line per series."""
    members = summary[in_series(summary)]
    if members.empty:
        raise InputError("No model belongs to a series. Give its checkpoints a series and a step.")
    if stepless := members.loc[members["step"].isna(), "model"].unique().tolist():
        raise InputError(f"Checkpoints in a series need a step. Give one to {first_few(stepless)}.")
    members = members.astype({"step": int}).sort_values("step", kind="stable")
    looks: dict[str, dict[str, Any]] = {
        name: {"label": _label(name, rows), "color": colour, "marker": marker, "ms": 3.5, "lw": 1}
        for (name, rows), colour, marker in zip(
            members.groupby("series"), cycle(style.PALETTE), cycle(style.MARKERS)
        )
    }
    legend = [Line2D([], [], **look) for look in looks.values()]
    legend += style.reference_legend(summary, reference, star=False)
    caption = f"{style.score_caption(summary)} Each checkpoint has its own choice of layer."
    figure, panels = style.page(
        summary["metric"].unique().tolist(), (3.6, 2.4), title=title, legend=legend, caption=caption
    )
    for metric, axes in panels.items():
        own = scored(members[members["metric"] == metric])
        if own.empty:
            style.say_missing(axes)
        for name, rows in own.groupby("series"):
            lengths = [rows["score"] - rows["low"], rows["high"] - rows["score"]]
            axes.errorbar(rows["step"], rows["score"], lengths, elinewidth=0.6, **looks[name])
        is_reference = summary["metric"].eq(metric) & summary["model"].eq(reference)
        for score in summary["score"][is_reference].dropna():
            axes.axhline(score, **style.REFERENCE_LINE)
        axes.set_ylabel(style.score_label(metric, own))
        _step_axis(axes, members["step"])
    style.fix_layout(figure)
    return figure


def _label(name: str, checkpoints: pd.DataFrame) -> str:
    """The series' name and its notes. A note on only some checkpoints names their steps."""
    notes = [
        note if len(rows) == len(checkpoints) else f"step {first_few(rows.step.unique())}: {note}"
        for note, rows in checkpoints.groupby("note", sort=False)
        if note
    ]
    return f"{name} ({'; '.join(notes)})" if notes else str(name)


def _step_axis(axes: Axes, steps: pd.Series) -> None:
    """Logarithmic where a linear axis would heap most checkpoints up at its start."""
    first = steps[steps > 0].min()
    if steps.median() < steps.max() / 10 and steps.max() >= 100 * first:
        axes.set_xscale("symlog", linthresh=10 ** (len(str(first)) - 1), linscale=0.6)
        axes.set_xlabel("Training step (logarithmic)")
    else:
        axes.xaxis.set_major_locator(
            MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
        )
        axes.set_xlabel("Training step")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.autoscale_view()
