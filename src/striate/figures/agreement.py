"""Whether the metrics rank the models alike."""

import pandas as pd
import seaborn
from matplotlib.figure import Figure

from striate.figures import style
from striate.inference.best_layer import compared


@style.styled()
def agreement(summary: pd.DataFrame, *, reference: str | None, title: str) -> Figure:
    shown, metrics = compared(summary, reference), summary["metric"].unique()
    scores = shown.pivot(index="model", columns="metric", values="score").reindex(columns=metrics)
    taus = scores.rename(columns=style.metric_title).corr("kendall").iloc[1:, :-1]
    noted = sorted(set(shown["note"].dropna()) - {""})
    side = 2 + 0.42 * len(metrics)
    figure, panels = style.page(
        ["Rank agreement"],
        (side + 0.8, side - 0.5),
        title=title,
        legend=[],
        caption=f"Kendall’s τ between two metrics' rankings of the {len(scores)} models. 1 is the "
        f"same order, and −1 its reverse. {style.score_caption(shown, error_bars=False)}"
        + (f" Some models are labelled: {'; '.join(noted)}." if noted else ""),
    )
    (axes,) = panels.values()
    above = [[column > row for column in range(len(taus))] for row in range(len(taus))]
    seaborn.heatmap(
        taus.mask(above),
        **{"vmin": -1, "vmax": 1, "cmap": "RdBu", "annot": True, "fmt": ".2f", "linewidths": 1},
        cbar_kws={"label": "Kendall’s τ"},
        ax=axes,
    )
    if taus.isna().all(axis=None):
        style.say_missing(axes)
    axes.set(xlabel="", ylabel="")
    axes.set_xticklabels(axes.get_xticklabels(), rotation=35, ha="right")
    axes.tick_params(axis="y", labelrotation=0)
    style.fix_layout(figure)
    return figure
