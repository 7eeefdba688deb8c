"""Scores as a share of their noise ceiling. `ceilings` has a row for each metric and subject."""

import pandas as pd

from striate.errors import first_few
from striate.metrics import CEILING_ALPHA, metric_named


def from_repeats(metrics: pd.Series) -> pd.Series:
    """Which have each subject's own ceiling, as ridge has."""
    return metrics.map(lambda name: metric_named(name).ceiling_from_repeats).astype(bool)


def bands(ceilings: pd.DataFrame) -> pd.DataFrame:
    """For each metric: what its scores are divided by, and the band that the figures draw."""
    # A subject whose ridge ceiling is not known would pull the mean below what models can reach.
    if unreliable(ceilings):
        ceilings = ceilings[~from_repeats(ceilings["metric"])]
    bounds = ceilings.astype({"lower": float, "upper": float}).groupby("metric")
    lower, upper = bounds["lower"].mean(), bounds["upper"].mean()
    # A ceiling from repeats has one bound, so its band is its standard error over subjects.
    sem = bounds["lower"].sem().fillna(0).where(from_repeats(lower.index.to_series()), 0)
    return pd.DataFrame({"ceiling": lower, "ceiling_low": lower - sem, "ceiling_high": upper + sem})


def unreliable(ceilings: pd.DataFrame) -> list[str]:
    """The subjects whose ridge ceiling is not shown to be above 0."""
    return ceilings["subject"][from_repeats(ceilings["metric"]) & (ceilings["lower"] == 0)].tolist()


def divisors(ceilings: pd.DataFrame) -> pd.Series:
    """For each metric whose ceiling is shown to be above 0, that ceiling."""
    p = ceilings.reindex(columns=["p"])["p"].astype(float).groupby(ceilings["metric"]).max()
    ceiling = bands(ceilings)["ceiling"]
    return ceiling[(ceiling > 0) & ~(p.reindex(ceiling.index) > CEILING_ALPHA)]


def normalized_scores(scores: pd.DataFrame, ceilings: pd.DataFrame) -> pd.Series:
    """Ridge's ceiling is each subject's own. RSA's, which compares subjects, is the group's."""
    own = scores.merge(ceilings, how="left", on=["metric", "subject"])["lower"].astype(float)
    ceiling = own.where(from_repeats(scores["metric"]), scores["metric"].map(divisors(ceilings)))
    return scores["score"] / ceiling.where(ceiling > 0)


def doubtful_ceiling(metric: str, ceilings: pd.DataFrame) -> str:
    if metric not in set(ceilings["metric"]) or metric in divisors(ceilings):
        return ""
    from_own_repeats = metric_named(metric).ceiling_from_repeats
    whose = f" for {first_few(unreliable(ceilings))}" if from_own_repeats else ""
    return (
        f"{metric}'s noise ceiling is not shown to be above 0{whose}, "
        "so the model has no normalised score"
    )
