"""One ROI's two tables: every layer's scores, and each model's score with its verdict."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from striate.inference.best_layer import compared, in_series, scored, summarize
from striate.inference.cautions import cautions_for
from striate.inference.comparisons import COLUMNS, PAIR_COLUMNS, Comparison
from striate.inference.evidence import FIRST_COLUMNS, ModelScores
from striate.inference.normalization import bands, divisors, normalized_scores
from striate.models.zoo import IN_TABLES

DETAILS = ["voxels_matched", "alpha_at_edge", "alpha_at_top"]


def describe_models(
    zoo: Mapping[str, Mapping[str, Any]], records: Mapping[str, Mapping[str, Any]]
) -> pd.DataFrame:
    """`records` are what extraction found out, such as that a model's weights are random."""
    rows = [
        {
            "model": name,
            **{key: entry.get(key) for key in IN_TABLES},
            "note": ", ".join(filter(None, [entry.get("note"), records[name]["note"]])),
        }
        for name, entry in zoo.items()
    ]
    return pd.DataFrame(rows)


def comparisons_of(
    scored_models: Mapping[str, ModelScores], metrics: Sequence[str], seed: int, equivalence: float
) -> dict[str, Comparison]:
    return {
        metric: Comparison(
            {model: own.evidence[metric] for model, own in scored_models.items()}, seed, equivalence
        )
        for metric in metrics
    }


def score_table(
    scored_models: Mapping[str, ModelScores],
    metrics: Sequence[str],
    models: pd.DataFrame,
    ceilings: pd.DataFrame,
) -> pd.DataFrame:
    """By metric, then model, depth and subject. `models` is from `describe_models`."""
    rows = pd.concat(own.table for own in scored_models.values())
    rows = rows.reindex(columns=[*FIRST_COLUMNS, *DETAILS])
    scores = pd.concat([rows[rows["metric"] == metric] for metric in metrics], ignore_index=True)
    notes = scores["model"].map(models.set_index("model")["note"])
    scores.insert(len(FIRST_COLUMNS), "note", notes)
    return scores.assign(normalized=normalized_scores(scores, ceilings))


def summary_table(
    scores: pd.DataFrame,
    models: pd.DataFrame,
    comparisons: Mapping[str, Comparison],
    reference: str | None,
    ceilings: pd.DataFrame,
    data: pd.DataFrame,
) -> pd.DataFrame:
    """A row for each metric and model, the best model first. `data` is the overview."""
    summary = with_controls(summarize(scores, models, reference), scores, ceilings, data)
    summary = with_intervals(summary, comparisons, reference, ceilings)
    return summary.join(models.set_index("model")["top1"], on="model")


def with_controls(
    summary: pd.DataFrame, scores: pd.DataFrame, ceilings: pd.DataFrame, data: pd.DataFrame
) -> pd.DataFrame:
    """Adds the warnings, the ceilings and the best layers' details. `data` is the overview."""
    details = scores.groupby(["model", "metric", "layer"])[DETAILS].mean()
    summary = summary.join(details, on=["model", "metric", "best_layer"])
    warning = cautions_for(summary, scores, ceilings, data)
    summary.insert(len(summary.columns) - len(DETAILS), "warning", warning)
    summary = summary.join(bands(ceilings), on="metric")
    divisor = summary["metric"].map(divisors(ceilings)).astype(float)
    return summary.assign(normalized=summary["score"] / divisor)


def with_intervals(
    summary: pd.DataFrame,
    comparisons: Mapping[str, Comparison],
    reference: str | None,
    ceilings: pd.DataFrame,
) -> pd.DataFrame:
    reliable = ceilings[ceilings["metric"].isin(divisors(ceilings).index)]
    parts = []
    for metric, rows in summary.groupby("metric", sort=False):
        comparison, models = comparisons[str(metric)], rows["model"]
        chosen = [", ".join(comparison.evidence[model].layers) for model in models]
        rows = rows.assign(score_crossfit=models.map(comparison.score), layers_crossfit=chosen)
        if reference is not None:
            rivals = scored(rows[~in_series(rows) & (models != reference)])["model"].tolist()
            rows = rows.join(comparison.table(reference, rivals), on="model")
        rows = rows.reindex(columns=dict.fromkeys([*rows.columns, *COLUMNS]))
        family = compared(rows, reference)["model"].tolist()
        own = comparison.own_table(family, reliable[reliable["metric"] == metric])
        best = among_best(comparison, family)
        parts.append(rows.join(own, on="model").assign(among_best=models.isin(best)))
    return pd.concat(parts)


def among_best(comparison: Comparison, models: list[str]) -> list[str]:
    """The model with the top cross-fitted score, and those that are not shown to be below it."""
    ranked, pairs = [name for name in comparison.ranked if name in models], comparison.pairs(models)
    beaten = pairs["other"][pairs["model"].isin(ranked[:1]) & (pairs["verdict"] == "above")]
    return [name for name in ranked if name not in set(beaten)]


def pair_table(
    summary: pd.DataFrame, comparisons: Mapping[str, Comparison], reference: str | None
) -> pd.DataFrame:
    """A row for each metric and every two models, but for the checkpoints of a series."""
    tables = [
        comparisons[str(metric)].pairs(rows["model"].tolist()).assign(metric=metric)
        for metric, rows in compared(summary, reference).groupby("metric", sort=False)
    ]
    filled = [table for table in tables if len(table)] or [no_pairs()]
    return pd.concat(filled, ignore_index=True)[no_pairs().columns]


def no_pairs() -> pd.DataFrame:
    return pd.DataFrame(columns=["metric", *PAIR_COLUMNS])
