"""What the methods say of the score and the test on show. `scored` has no missing scores."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from striate.inference.shown import is_cross_fitted
from striate.metrics import metric_named


def on_show(scored: pd.DataFrame, statistics: str) -> Iterator[str]:
    several = scored["subjects"].max() > 1
    averaged = ", averaged over subjects" if several else ""
    best = f"that of its best layer{averaged}" + (", with the SEM as error bar" if several else "")
    if statistics == "paper":
        yield f"A model's score is {best}."
        if scored["difference"].notna().any():
            yield "Cross-fitted scores and their tests served only to judge the paper's claims."
        return
    by_metric = dict(list(scored.groupby("metric", sort=False)))
    lacking = [str(name) for name, rows in by_metric.items() if not is_cross_fitted(rows)]
    if len(lacking) < len(by_metric):
        yield (
            "A model's score is cross-fitted: that of each set of test images in the layer that "
            f"was best without it{averaged}. Error bars are its 95% interval."
        )
    if lacking:
        titles = ", ".join(f"“{metric_named(name).title}”" for name in lacking)
        yield f"Under {titles} the data were too few to cross-fit, so a model's score is {best}."


def without_unshown_test(scored: pd.DataFrame, statistics: str) -> pd.DataFrame:
    """The methods describe the paper's t-test only if the figures show it."""
    return scored if statistics == "paper" else scored.assign(p=np.nan)
