"""From the scores of every layer and subject to one score per model, tested against a reference."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from striate.compute.constancy import TOLERANCE
from striate.errors import InputError, first_few, suggest
from striate.inference.layer_choice import best_layer
from striate.metrics import metric_named

ALPHA = 0.05
COLUMNS = [
    *["model", "metric", "year", "family", "best_layer", "score", "sem", "score_heldout"],
    *["t", "p", "p_bonferroni", "subjects", "note", "series", "step"],
]


def summarize(scores: pd.DataFrame, models: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    """A row per metric and model: metrics in order of appearance, the best model first.

    `scores` has the columns model, layer, metric, subject and score. `models` has a row per model
    and the columns model, year, family, note, series and step. A positive `t` is above the
    reference. What cannot be computed, such as the SEM of one subject, is NaN. So is the score of a
    model with no RDM; layers and subjects that have none are left out.
    """
    _check(scores, models, reference)
    described = models.set_index("model").astype({"year": "Int64", "step": "Int64"})
    for text in ("note", "series"):
        described[text] = described[text].astype("string").fillna("").astype(str)
    metrics = [
        _summarize_metric(rows, described, reference).assign(metric=metric)
        for metric, rows in scores.groupby("metric", sort=False)
    ]
    return pd.concat(metrics, ignore_index=True)[COLUMNS]


def compared(summary: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    """The reference and its rivals. The checkpoints of a training series are not rivals."""
    return summary[~in_series(summary) | (summary["model"] == reference)]


def with_last_steps(summary: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    """One row for each of the models `compared`, and for the last step of each training series."""
    last = summary.sort_values("step").drop_duplicates("series", keep="last").dropna(subset="step")
    return pd.concat([compared(summary, reference), last]).drop_duplicates("model")


def scored(summary: pd.DataFrame) -> pd.DataFrame:
    """Without the rows whose score is missing."""
    return summary[summary["score"].notna()]


def in_series(summary: pd.DataFrame) -> pd.Series:
    return summary["series"].notna() & (summary["series"] != "")


def label(row: Any, gap: str = " ") -> str:
    """A model's name, with the note that a reader needs in order not to misread its score."""
    return f"{row.model}{gap}({row.note})" if pd.notna(row.note) and row.note else str(row.model)


def stars(p: float) -> str:
    return "".join("*" for level in (ALPHA, 0.01, 0.001) if p < level)


def _summarize_metric(
    scores: pd.DataFrame, models: pd.DataFrame, reference: str | None
) -> pd.DataFrame:
    subjects = _subjects(scores)
    rows, best = [], {}
    for model, own in scores.groupby("model", sort=False):
        table = _layers_by_subjects(own, subjects)
        if table.empty:
            rows.append({"model": model})
            continue
        layer = table.index[best_layer(table)]
        best[model] = table.loc[layer].to_numpy()
        rows.append(
            {
                "model": model,
                "best_layer": layer,
                "score": table.loc[layer].mean(),
                "sem": table.loc[layer].sem(ddof=1),
                "score_heldout": _heldout_score(table.to_numpy()),
            }
        )
    summary = pd.DataFrame(rows, columns=["model", "best_layer", "score", "sem", "score_heldout"])
    summary = summary.astype({"best_layer": object}).join(models, on="model")
    summary = summary.assign(subjects=len(subjects), t=np.nan, p=np.nan, p_bonferroni=np.nan)
    if reference in best:
        rivals = scored(summary[~in_series(summary) & (summary["model"] != reference)])["model"]
        for index, model in rivals.items():
            summary.loc[index, ["t", "p"]] = _paired_t_test(best[model], best[reference])
        summary["p_bonferroni"] = (summary["p"] * len(rivals)).clip(upper=1)
    return summary.sort_values("score", ascending=False, kind="stable")


def _may_be_missing(scores: pd.DataFrame) -> bool:
    return metric_named(scores["metric"].iloc[0]).compares_rdms


def _subjects(scores: pd.DataFrame) -> list[str]:
    """Of one metric's scores, but for those subjects that have no RDM."""
    known = scores.groupby("subject", sort=False)["score"].count()
    return list(known.index[known > 0] if _may_be_missing(scores) else known.index)


def _layers_by_subjects(scores: pd.DataFrame, subjects: list[str]) -> pd.DataFrame:
    """One model's scores under one metric, with the subjects in the given order."""
    table = scores.pivot(index="layer", columns="subject", values="score")
    table = table.reindex(index=scores["layer"].unique(), columns=subjects).astype(float)
    if _may_be_missing(scores):
        table = table.dropna(how="all")
    if gaps := np.argwhere(~np.isfinite(table.to_numpy())).tolist():
        model, metric = scores[["model", "metric"]].iloc[0]
        where = first_few(f"{table.index[row]} of {subjects[column]}" for row, column in gaps)
        raise InputError(
            f"'{model}' has no finite {metric} score for {where}. "
            "Score every layer of every model on the same subjects."
        )
    return table


def _heldout_score(table: np.ndarray) -> float:
    """The mean of each subject's score in the layer that is best for the other subjects.

    `table` is layers × subjects.
    """
    subjects = np.arange(table.shape[1])
    if len(subjects) == 1:
        return np.nan
    layers = [best_layer(np.delete(table, subject, axis=1)) for subject in subjects]
    return float(table[layers, subjects].mean())


def _paired_t_test(model: np.ndarray, reference: np.ndarray) -> tuple[float, float]:
    """Two-sided. The t statistic ignores scale, so left alone it finds rounding significant."""
    if len(model) == 1:
        return np.nan, np.nan
    differences = model - reference
    rounding = TOLERANCE * np.abs([model, reference]).max()
    if np.abs(differences).max() <= rounding:
        return 0.0, 1.0
    if np.ptp(differences) <= rounding:  # as when subjects are copies: no variance to test against
        return np.nan, np.nan
    result = stats.ttest_rel(model, reference)
    return float(result.statistic), float(result.pvalue)


def _check(scores: pd.DataFrame, models: pd.DataFrame, reference: str | None) -> None:
    keys = scores[["model", "layer", "metric", "subject"]]
    if scores.empty:
        raise InputError("There are no scores to summarise. Name at least one model and metric.")
    if unnamed := keys.columns[keys.isna().any()].tolist():
        raise InputError(f"Some scores have no {first_few(unnamed)}. Fill in every name.")
    if repeated := keys[keys.duplicated()].to_numpy().tolist():
        where = first_few(" / ".join(map(str, key)) for key in repeated)
        raise InputError(f"There is more than one score for {where}. Keep one of each.")
    rows = models["model"].value_counts()
    if unclear := [model for model in scores["model"].unique() if rows.get(model) != 1]:
        raise InputError(f"Give the table of models exactly one row for {first_few(unclear)}.")
    for metric, names in scores.groupby("metric", sort=False)["model"].unique().items():
        if reference is not None and reference not in names:
            raise InputError(
                f"The reference '{reference}' has no {metric} scores. {suggest(reference, names)}"
            )
