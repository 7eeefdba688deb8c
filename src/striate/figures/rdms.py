"""The brain's RDM beside each model's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import rankdata

from striate.figures import style
from striate.inference.best_layer import compared, label, scored


@style.styled()
def rdms(
    summary: pd.DataFrame,
    brain: np.ndarray,
    models: Mapping[str, np.ndarray],
    *,
    reference: str | None,
    title: str,
) -> Figure:
    """`models` has the RDM of each one's best layer under `rsa`."""
    shown = compared(summary, reference).query("metric == 'rsa'")
    rows = scored(shown).itertuples()
    squares = {"Brain\nmean of the subjects": brain}
    squares |= {heading(x): models[x.model] for x in rows}
    side = max(1.8, style.text_width(squares, 7) + 0.5)
    figure, panels = style.page(
        list(squares),
        (side, side + 0.125 * max(len(name.splitlines()) for name in squares)),
        title=title,
        legend=[],
        caption=f"Dissimilarities (1 − Pearson’s r) between {len(brain)} images in the natural "
        "order of their ids, as percentiles within each matrix. Each model is in its best layer "
        f"under RSA. {style.score_caption(shown, error_bars=False)}",
        max_columns=4 if len(squares) <= 16 else 6,
    )
    for name, axes in panels.items():
        percentiles = rankdata(squares[name]).reshape(brain.shape) * 100 / brain.size
        image = axes.imshow(percentiles, vmin=0, vmax=100, cmap="viridis", interpolation="nearest")
        axes.set_title(name, size=7, weight="normal")
        axes.set_axis_off()
        if np.isnan(squares[name]).all():
            style.say_missing(axes)
    figure.colorbar(image, ax=list(panels.values()), label="Percentile", shrink=0.6, aspect=30)
    style.fix_layout(figure)
    return figure


def heading(row: Any) -> str:
    """A cross-fitted score comes from all of a model's layers, not from the one that is shown."""
    layer = str(row.best_layer).replace(" [", "\n[", 1)  # a grid's setting
    if row.basis == "crossfit":
        return f"{label(row)}\nmodel's cross-fitted τ = {row.score:.3f}\nlayer shown: {layer}"
    return f"{label(row)}\nτ = {row.score:.3f} in layer {layer}"
