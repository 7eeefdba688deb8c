"""The summary holds two scores and two tests. Rankings, figures and reports show one of each."""

import numpy as np
import pandas as pd

from striate.inference.best_layer import ALPHA, compared, scored

DESCRIBING = [
    *["model", "metric", "year", "family", "note", "series", "step", "top1", "subjects", "warning"],
    *["best_layer", "voxels_matched", "ceiling", "ceiling_low", "ceiling_high"],
]
# Each column that is shown, with the summary's column that it is under `statistics: crossfit`.
CROSS_FITTED = {
    "score": "score_crossfit",
    "low": "score_low",
    "high": "score_high",
    "difference": "difference",
    "difference_low": "family_low",
    "difference_high": "family_high",
    "margin": "margin",
    "p": "p_difference",
    "verdict": "verdict",
    "verdict_chance": "verdict_chance",
    "verdict_ceiling": "verdict_ceiling",
    "among_best": "among_best",
}
NOT_SIGNIFICANT = "n.s."
STARS = "* p < 0.05, ** p < 0.01, *** p < 0.001"


def as_shown(summary: pd.DataFrame, reference: str | None, statistics: str) -> pd.DataFrame:
    """One ROI's summary with the score and the test that `statistics` names, and no other.

    `low` and `high` end the score's error bar. Each metric's best model comes first. A checkpoint
    of a series has no `rank`, nor has a model whose score is missing. `basis` says what a row has:

    - "crossfit": the cross-fitted score, its interval, and the test over subjects and images.
    - "paper": the best layer's score, its SEM, and the t-test over subjects.
    - "stand-in": that score and SEM with no test, for a metric that could not be cross-fitted.
    """
    parts = []
    for _, rows in summary.reset_index(drop=True).groupby("metric", sort=False):
        if statistics == "paper":
            numbers = with_t_test(rows, reference).assign(basis="paper")
        elif is_cross_fitted(rows):
            numbers = cross_fitted(rows, reference).assign(basis="crossfit")
        else:
            numbers = of_best_layer(rows).assign(basis="stand-in")
        shown = rows.reindex(columns=DESCRIBING).join(numbers)
        has_divisor = rows.reindex(columns=["normalized"])["normalized"].notna()
        ranks = compared(shown, reference)["score"].rank(method="min", ascending=False)
        shown = shown.assign(
            normalized=shown["score"] / shown["ceiling"].where(has_divisor),
            rank=ranks.astype("Int64"),
        )
        parts.append(shown.sort_values("score", ascending=False, kind="stable"))
    columns = [*DESCRIBING, *CROSS_FITTED, "sem", "normalized", "rank", "basis"]
    return pd.concat(parts, ignore_index=True).reindex(columns=columns)


def is_cross_fitted(rows: pd.DataFrame) -> bool:
    """Of one metric's rows: all or none, since the two kinds of score cannot be ranked together."""
    return bool(scored(rows)["score_crossfit"].notna().all())


def cross_fitted(rows: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    shown = pd.DataFrame({name: rows[column] for name, column in CROSS_FITTED.items()})
    shown["among_best"] &= ~below_the_best(rows, reference)
    return shown.mask(shown.eq("")).astype({"score": float, "low": float, "high": float})


def below_the_best(rows: pd.DataFrame, reference: str | None) -> pd.Series:
    """By the verdicts against the reference, which the stricter test of all pairs must not undo."""
    rivals = compared(rows, reference)
    best = rivals[rivals["score_crossfit"] == rivals["score_crossfit"].max()]
    if (best["model"] == reference).any():
        return rows["verdict"] == "below"
    return (rows["model"] == reference) & (best["verdict"] == "above").any()


def of_best_layer(rows: pd.DataFrame) -> pd.DataFrame:
    shown = rows[["score", "sem"]].astype(float)
    return shown.assign(low=shown["score"] - shown["sem"], high=shown["score"] + shown["sem"])


def with_t_test(rows: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    shown, p = of_best_layer(rows), rows["p_bonferroni"]
    is_reference = rows["model"] == reference
    difference = shown["score"] - shown["score"][is_reference].max()
    is_rival = rows.index.isin(compared(rows, reference).index) & ~is_reference
    verdict = np.where(p < ALPHA, np.where(rows["t"] > 0, "above", "below"), NOT_SIGNIFICANT)
    return shown.assign(
        difference=difference.where(is_rival),
        p=p,
        verdict=pd.Series(verdict, rows.index).where(p.notna()),
    )


def metrics_by(shown: pd.DataFrame, basis: str) -> list[str]:
    """Those that have a score on this basis."""
    return scored(shown[shown["basis"] == basis])["metric"].unique().tolist()
