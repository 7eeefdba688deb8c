"""The frontier: the best models of recent years."""

import pandas as pd


def leaders(points: pd.DataFrame, top: int, window: int) -> dict[int, pd.DataFrame]:
    """At each year with a model, the rows of the `top` best scores in (year − window, year]."""
    years = points["year"].astype(int)
    return {
        year: points[(year - window < years) & (years <= year)].nlargest(top, "score")
        for year in sorted(set(years))
    }
