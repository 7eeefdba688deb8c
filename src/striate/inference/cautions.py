"""What a reader must know about a row of the summary, in order not to misread it."""

import numpy as np
import pandas as pd

from striate.errors import first_few
from striate.inference.normalization import divisors, doubtful_ceiling
from striate.metrics import LEAST_FOR_AN_RDM, metric_named

SMALL_FOLD = 20  # a correlation over fewer images is mostly noise
GOOD_SHARE = 0.25  # of the ceiling
NOTHING_TO_PREDICT = "ridge found nothing to predict in this layer, so its score is not meaningful"


def cautions_for(
    summary: pd.DataFrame, scores: pd.DataFrame, ceilings: pd.DataFrame, data: pd.DataFrame
) -> list[str]:
    """For each row of the summary, joined by semicolons. `data` is the overview."""
    smallest = data["smallest_test_fold"].min() if "smallest_test_fold" in data else SMALL_FOLD
    has_folds = summary["metric"].map(lambda name: metric_named(name).has_folds)
    small_folds = f"test folds of as few as {smallest:.0f} images"
    kinds = [
        np.where(has_folds & (smallest < SMALL_FOLD), small_folds, ""),
        np.where(summary["alpha_at_top"] > 0.5, NOTHING_TO_PREDICT, ""),
        summary["metric"].map(lambda metric: doubtful_ceiling(metric, ceilings)),
        missing_scores(summary, scores, data),
    ]
    return ["; ".join(filter(None, row)) for row in zip(*kinds, strict=True)]


def missing_scores(summary: pd.DataFrame, scores: pd.DataFrame, data: pd.DataFrame) -> list[str]:
    """For each row of the summary, the subjects and layers that have no RDM, in words."""
    too_few = f"RSA needs {LEAST_FOR_AN_RDM}"
    voxels = data.reindex(columns=["subject", "voxels"])
    narrow = voxels.loc[voxels["voxels"] < LEAST_FOR_AN_RDM, "subject"].tolist()
    texts = {}
    for metric, rows in scores.groupby("metric", sort=False):
        subjects = all_missing(rows, "subject") if rows["score"].notna().any() else narrow
        rows = rows[~rows["subject"].isin(subjects)]
        for model in summary["model"].unique():
            layers = all_missing(rows[rows["model"] == model], "layer")
            reasons = [
                f"{too_few} {what} or more, so it is missing for {noun}"
                f"{'s' if len(names) > 1 else ''} {first_few(names)}"
                for what, noun, names in [
                    ("voxels", "subject", subjects),
                    ("units", "layer", layers),
                ]
                if names
            ]
            texts[model, metric] = "; ".join(reasons)
    return [texts[key] for key in zip(summary["model"], summary["metric"], strict=True)]


def all_missing(scores: pd.DataFrame, column: str) -> list[str]:
    known = scores.groupby(column, sort=False)["score"].count()
    return known.index[known == 0].tolist()


def may_be_mispaired(summary: pd.DataFrame, ceilings: pd.DataFrame) -> bool:
    """Whether the responses are reliable, and yet no model is above chance under any metric.

    With few groups even a good score is not shown to be above chance. That is no sign of a mistake.
    """
    verdicts, reliable = set(summary.get("verdict_chance", [])), divisors(ceilings)
    if "undecided" not in verdicts or "above" in verdicts or reliable.empty:
        return False
    # A metric without intervals has no verdict, but a good score under it speaks for the pairing.
    lead = summary["score_crossfit"].fillna(summary["score"]) - summary["chance"].fillna(0)
    return not (lead > GOOD_SHARE * summary["metric"].map(reliable)).any()
