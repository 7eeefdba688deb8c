"""One ROI's tables, from the scores of its models."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from striate.errors import InputError, first_few
from striate.inference import comparisons as inference
from striate.inference.best_layer import in_series, scored
from striate.inference.comparisons import Comparison
from striate.io.files import REMAKE
from striate.metrics import CEILING_ALPHA, LEAST_FOR_AN_RDM, METRICS

SMALL_FOLD = 20  # a correlation over fewer images is mostly noise
DETAILS = ["voxels_matched", "alpha_at_edge"]


def describe_models(
    zoo: Mapping[str, Mapping[str, Any]], records: Mapping[str, Mapping[str, Any]]
) -> pd.DataFrame:
    """`records` are what extraction found out, such as that a model's weights are random."""
    rows = [
        {
            "model": name,
            **{key: entry.get(key) for key in ("year", "family", "series", "step", "top1")},
            "note": ", ".join(filter(None, [entry.get("note"), records[name]["note"]])),
        }
        for name, entry in zoo.items()
    ]
    return pd.DataFrame(rows)


def gather(
    tables: Mapping[str, pd.DataFrame],
    records: Mapping[str, Mapping[str, Any]],
    metrics: Sequence[str],
) -> pd.DataFrame:
    """The scores in `tables`, each under its path, by metric, then model, depth and subject."""
    for path, table in tables.items():
        layers = records[table["model"].iloc[0]]["units"]
        whole = len(layers) * table["metric"].nunique() * table["subject"].nunique()
        if len(table) != whole:
            raise InputError(f"{path} lacks scores of some of {first_few(layers)}. {REMAKE}")
    scores = pd.concat(tables.values())
    scores = scores.reindex(columns=[*scores.columns[:5], *DETAILS])
    return pd.concat([scores[scores["metric"] == metric] for metric in metrics], ignore_index=True)


def bands(ceilings: pd.DataFrame) -> pd.DataFrame:
    """For each metric: what its scores are divided by, and the band that the figures draw."""
    # A subject whose ridge ceiling is not known would pull the mean below what models can reach.
    if unreliable(ceilings):
        ceilings = ceilings[ceilings["metric"] != "ridge"]
    bounds = ceilings.astype({"lower": float, "upper": float}).groupby("metric")
    lower, upper = bounds["lower"].mean(), bounds["upper"].mean()
    sem = bounds["lower"].sem().fillna(0) * (lower.index == "ridge")  # its bounds are one
    return pd.DataFrame({"ceiling": lower, "ceiling_low": lower - sem, "ceiling_high": upper + sem})


def unreliable(ceilings: pd.DataFrame) -> list[str]:
    """The subjects whose ridge ceiling is not shown to be above 0."""
    return ceilings["subject"][(ceilings["metric"] == "ridge") & (ceilings["lower"] == 0)].tolist()


def divisors(ceilings: pd.DataFrame) -> pd.Series:
    """For each metric whose ceiling is shown to be above 0, that ceiling."""
    p = ceilings.reindex(columns=["p"])["p"].astype(float).groupby(ceilings["metric"]).max()
    ceiling = bands(ceilings)["ceiling"]
    return ceiling[(ceiling > 0) & ~(p.reindex(ceiling.index) > CEILING_ALPHA)]


def normalized_scores(scores: pd.DataFrame, ceilings: pd.DataFrame) -> pd.Series:
    """Ridge's ceiling is each subject's own. RSA's, which compares subjects, is the group's."""
    own = scores.merge(ceilings, how="left", on=["metric", "subject"])["lower"].astype(float)
    ceiling = own.where(scores["metric"] == "ridge", scores["metric"].map(divisors(ceilings)))
    return scores["score"] / ceiling.where(ceiling > 0)


def with_controls(
    summary: pd.DataFrame, scores: pd.DataFrame, ceilings: pd.DataFrame, data: pd.DataFrame
) -> pd.DataFrame:
    """Adds the warnings, the ceilings and the best layers' details. `data` is the overview."""
    details = scores.groupby(["model", "metric", "layer"])[DETAILS].mean()
    summary = summary.join(details, on=["model", "metric", "best_layer"])
    smallest = data["smallest_test_fold"].min() if "smallest_test_fold" in data else SMALL_FOLD
    has_folds = summary["metric"].map(lambda name: METRICS[name].has_folds)
    warnings = [
        np.where(
            has_folds & (smallest < SMALL_FOLD),
            f"test folds of as few as {smallest:.0f} images",
            "",
        ),
        np.where(summary["alpha_at_edge"] > 0, "ridge's α at the edge of its grid", ""),
        summary["metric"].map(lambda metric: doubtful_ceiling(metric, ceilings)),
        missing_scores(summary, scores, data),
    ]
    warning = ["; ".join(filter(None, row)) for row in zip(*warnings, strict=True)]
    summary.insert(len(summary.columns) - len(DETAILS), "warning", warning)
    summary = summary.join(bands(ceilings), on="metric")
    divisor = summary["metric"].map(divisors(ceilings)).astype(float)
    return summary.assign(normalized=summary["score"] / divisor)


def doubtful_ceiling(metric: str, ceilings: pd.DataFrame) -> str:
    if metric not in set(ceilings["metric"]) or metric in divisors(ceilings):
        return ""
    whose = f" for {first_few(unreliable(ceilings))}" if metric == "ridge" else ""
    return (
        f"{metric}'s noise ceiling is not shown to be above 0{whose}, "
        "so the model has no normalised score"
    )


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


def with_intervals(
    summary: pd.DataFrame, comparisons: Mapping[str, Comparison], reference: str | None
) -> pd.DataFrame:
    parts = []
    for metric, rows in summary.groupby("metric", sort=False):
        comparison, models = comparisons[str(metric)], rows["model"]
        chosen = models.map(
            lambda x, found=comparison.evidence: ", ".join(dict.fromkeys(found[x].layers))
        )
        rows = rows.assign(score_crossfit=models.map(comparison.score), layers_crossfit=chosen)
        if reference is not None:
            rivals = scored(rows[~in_series(rows) & (models != reference)])["model"].tolist()
            rows = rows.join(comparison.table(reference, rivals), on="model")
        parts.append(rows.reindex(columns=dict.fromkeys([*rows.columns, *inference.COLUMNS])))
    return pd.concat(parts)
