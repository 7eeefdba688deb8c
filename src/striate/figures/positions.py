"""Where in the image the units lie that the voxels matched."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from striate.errors import first_few
from striate.figures import style
from striate.inference.best_layer import label, with_last_steps
from striate.inference.matched_units import METRIC
from striate.io.wording import reworded

LARGEST_DOT, MOST_FOR_ONE, SMALLEST_DOT = 70, 7, 0.6  # areas in square points


@style.styled()
def positions(
    summary: pd.DataFrame,
    voxels: pd.DataFrame,
    *,
    degrees: float | None,
    reference: str | None,
    title: str,
) -> Figure:
    """A panel per model. `voxels` has a row per model and voxel, with its score and position."""
    rows = with_last_steps(summary[summary["metric"] == METRIC], reference)
    names = {row.model: f"{label(row)}\n{row.best_layer}" for row in rows.itertuples()}
    dots = {model: dots_of(voxels[voxels["model"] == model]) for model in names}
    unplaced = voxels[voxels["matched_x"].isna()]["model"].value_counts()
    lacking = [f"{unplaced[model]:,} for {model}" for model in names if model in unplaced]
    side = max(2.1, style.text_width(names.values(), 7) + 0.6)
    figure, panels = style.page(
        list(names),
        (side + 0.7 / min(len(names), 3), side + 0.4),  # with room for the colour bar
        title=title,
        legend=[],
        caption="Each voxel of each subject stands at the unit that it matched in the most folds, "
        "in the model's best layer under matching per voxel. A dot's area grows with its number "
        "of voxels, and its colour is their mean test r: the place of a pale dot says little. The "
        "frame is the image, padded to a square."
        + (f" Voxels whose unit has no known place: {first_few(lacking)}." if lacking else ""),
        max_columns=3 if len(names) <= 9 else 5,
    )
    every = pd.concat(dots.values())
    highest = np.quantile(every["r"], 0.98) if len(every) else 1
    colours = ScalarMappable(Normalize(0, max(highest, 0.1)), "YlGnBu")
    reach = 0.04 + np.abs(every[["x", "y"]].to_numpy()).max(initial=0.5)
    for model, axes in panels.items():
        axes.set_title(names[model], size=7, weight="normal")
        axes.set_aspect("equal")
        if dots[model].empty:
            style.say_missing(axes)
        else:
            _draw(axes, dots[model], colours, reach, degrees)
    bar = figure.colorbar(colours, ax=list(panels.values()), shrink=0.6, aspect=30, extend="both")
    bar.ax.set_title("Test r", size=7, weight="normal")
    style.fix_layout(figure)
    return figure


def dots_of(voxels: pd.DataFrame) -> pd.DataFrame:
    """One for each place. The best matched come last, so that they lie on top."""
    at_place = voxels.groupby(["matched_x", "matched_y"])[METRIC]
    dots = at_place.agg(voxels="size", r="mean").rename_axis(["x", "y"]).reset_index()
    return dots.astype(float).sort_values("r")


def _draw(
    axes: Axes, dots: pd.DataFrame, colours: ScalarMappable, reach: float, degrees: float | None
) -> None:
    side, most = degrees or 1, int(dots["voxels"].max())
    areas = (dots["voxels"] * min(LARGEST_DOT / most, MOST_FOR_ONE)).clip(lower=SMALLEST_DOT)
    axes.add_patch(Rectangle((-side / 2, -side / 2), side, side, fill=False, ec="#999999", lw=0.6))
    axes.scatter(
        side * dots["x"],
        side * dots["y"],
        areas,
        colours.to_rgba(dots["r"].to_numpy()),
        edgecolors="#888888",
        linewidths=0.15,
    )
    limits, ticks = (-side * reach, side * reach), [-side / 2, 0, side / 2]
    axes.set(xlim=limits, ylim=limits, xticks=ticks, yticks=ticks)
    unit = "degrees" if degrees else "image sides"
    largest = reworded(f"Voxels in the largest dot: {most:,}", style.UNIT_NAME.get())
    axes.set_xlabel(f"Rightward, in {unit}\n{largest}")
    axes.set_ylabel(f"Upward, in {unit}")
