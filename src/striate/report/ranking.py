"""The summary as plain text for a terminal."""

import textwrap
from typing import Any

import pandas as pd

from striate.errors import first_few
from striate.inference.best_layer import compared, label, scored
from striate.metrics.test_sets import NEEDS


def ranked(summary: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    """With a `rank` within each metric, and in its order. Training series are left out.

    A rank rests on layers that were chosen without the scored images, wherever there are any.
    A model whose score is missing has no rank, and comes last.
    """
    parts = []
    for _, rows in compared(summary, reference).groupby("metric", sort=False):
        known = scored(rows)
        basis = "score_crossfit" if known["score_crossfit"].notna().all() else "score"
        ranks = known[basis].rank(method="min", ascending=False).astype("Int64")
        parts.append(rows.assign(rank=ranks).sort_values("rank", kind="stable"))
    return pd.concat(parts or [summary[:0].assign(rank=0)])


def ranking(summary: pd.DataFrame, reference: str | None) -> str:
    """A table per metric, the best model first."""
    tables, notes = ranking_cells(summary, reference)
    lines = [line for table in tables for line in table]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    blocks = [
        "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in table)
        for table in tables
    ]
    return "\n\n".join(blocks + notes)


def ranking_cells(
    summary: pd.DataFrame, reference: str | None
) -> tuple[list[list[list[str]]], list[str]]:
    """For each metric, its heading and its rows as cells of text; and the notes below them."""
    summary = ranked(summary, reference)
    if summary.empty:
        return [], ["No ranking: every model belongs to a training series."]
    score = " score" if summary["sem"].isna().all() else " score ± SEM"
    difference = "difference [95% interval]" if summary["difference"].notna().any() else ""
    tables = [
        [[str(metric), score, "best layer", "cross-fitted", difference, ""]]
        + [_line(row, reference) for row in rows.itertuples()]
        for metric, rows in summary.groupby("metric", sort=False)
    ]
    return tables, footnotes(summary, reference) + cautions(summary)


def cautions(summary: pd.DataFrame) -> list[str]:
    warnings = summary["warning"].astype("string").fillna("").str.split("; ")
    each = summary.assign(warning=warnings).explode("warning")
    models = each[each["warning"] != ""].groupby("warning", sort=False)["model"].unique()
    everyone = summary["model"].nunique()
    return [
        f"Beware: {text} ({first_few(names)})." if len(names) < everyone else f"Beware: {text}."
        for text, names in models.items()
    ]


def _line(row: Any, reference: str | None) -> list[str]:
    if pd.isna(row.score):
        role = "reference" if row.model == reference else ""
        return [f"{'':>3}  {label(row)}", " missing", "", "", "", role]
    score = f"{row.score: .3f}" + ("" if pd.isna(row.sem) else f" ± {row.sem:.3f}")
    line = [f"{row.rank:>3}  {label(row)}", score, str(row.best_layer)]
    line.append("" if pd.isna(row.score_crossfit) else f"{row.score_crossfit: .3f}")
    if pd.isna(row.difference):
        return [*line, "", "reference" if row.model == reference else ""]
    verdict = {"tie": f"ties {reference}", "undecided": "undecided"}
    interval = f"{row.difference:+.3f} [{row.ci_low:+.3f}, {row.ci_high:+.3f}]"
    return [*line, interval, verdict.get(row.verdict, f"{row.verdict} {reference}")]


def footnotes(summary: pd.DataFrame, reference: str | None) -> list[str]:
    notes, one_subject = [], summary["subjects"].max() == 1
    if one_subject:
        notes.append("One subject: no SEM and no t-test. Intervals speak only for this subject.")
    elif alone := summary["metric"][summary["subjects"] == 1].unique().tolist():
        notes.append(f"One subject is left for {first_few(alone)}. Intervals speak only for it.")
    if summary["difference"].notna().any():
        over = "images" if one_subject else "subjects and images"
        text = (
            "The score is the best layer's. The cross-fitted score, the difference and the rank "
            f"use layers chosen without the scored images. Intervals are over {over}. Verdicts are "
            "Bonferroni-corrected, so an interval can miss 0 and be undecided. A tie is a "
            f"difference shown to be under {_share(summary, reference):.0%} of {reference}'s score."
        )
        notes.append(textwrap.fill(text, 88))
    if reference in summary["model"][summary["score"].isna()].tolist():
        notes.append(f"Where {reference}'s score is missing, no model is compared with it.")
    if scored(summary)["score_crossfit"].isna().any():
        notes.append(
            textwrap.fill(f"Where there is no cross-fitted score, ranks are by score. {NEEDS}", 88)
        )
    return notes


def _share(summary: pd.DataFrame, reference: str | None) -> float:
    scores = summary[summary["model"] == reference].set_index("metric")["score_crossfit"]
    return float((summary["margin"] / summary["metric"].map(scores).abs()).max())
