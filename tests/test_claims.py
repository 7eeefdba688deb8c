"""From made-up evidence to verdicts and normalised scores."""

import re

import numpy as np
import pandas as pd
import pytest

from striate.inference import summary as results
from striate.inference.best_layer import summarize
from striate.inference.comparisons import Comparison
from striate.inference.evidence import Evidence
from striate.inference.uncertainty import Sample
from striate.metrics import METRICS
from striate.studies.mendki.claims import claims

YEARS = {"hmax": 1999, "a": 2012, "b": 2018, "c": 2024}


def compared(scores, noise=0.002, subjects=8):
    random = np.random.default_rng(0)

    def evidence(score):
        own = score + np.linspace(-0.01, 0.01, subjects) * (subjects > 1)
        moves = random.normal(0, noise / 10, 100)
        images = moves + 0.5 * moves * random.normal(size=(subjects, 1))
        return Evidence(["out"], 100, Sample(own, images, np.zeros((subjects, 0)), np.zeros(0)))

    return Comparison({model: evidence(score) for model, score in scores.items()}, 0, 0.1)


def described(names):
    table = pd.DataFrame({"model": list(names)}).assign(note="", series="", step=None)
    family = table["model"].map({"pixels": "baseline"}).fillna("CNN")
    return table.assign(year=table["model"].map(YEARS).fillna(1999), family=family)


def verdicts(metrics, variants=("hmax",)):
    models = described(next(iter(metrics.values())).evidence)
    return claims(metrics, models, variants, top=3, window=5)


@pytest.mark.parametrize(
    ("claim", "metric", "rivals", "noise", "verdict"),
    [
        (1, "rsa", (0.1, 0.2, 0.3), 0.002, "supported"),
        (1, "rsa", (0.1, 0.2, 0.4), 0.002, "contradicted"),
        (1, "rsa", (0.1, 0.3, 0.3), 0.002, "contradicted"),
        (1, "rsa", (0.1, 0.2, 0.3), 0.1, "undecided"),
        (2, "match_units", (0.1, 0.2, 0.2), 0.002, "supported"),
        (3, "ridge", (0.2, 0.3, 0.34), 0.002, "supported"),
        (3, "ridge", (0.2, 0.3, 0.5), 0.002, "contradicted"),
        (3, "ridge", (0.34, 0.3, 0.2), 0.002, "contradicted"),
        (3, "ridge", (0.2, 0.3, 0.34), 0.03, "undecided"),
        (4, "rsa", (0.2, 0.3, 0.2), 0.002, "supported"),
        (4, "rsa", (0.2, 0.4, 0.2), 0.002, "contradicted"),
        (4, "rsa", (0.1, 0.15, 0.2), 0.002, "contradicted"),
        (4, "rsa", (0.2, 0.3, 0.2), 0.03, "undecided"),
        (5, "ridge", (0.25, 0.34, 0.34), 0.002, "supported"),
        (5, "ridge", (0.34, 0.34, 0.34), 0.002, "contradicted"),
        (5, "ridge", (0.2, 0.25, 0.25), 0.002, "contradicted"),
        (5, "ridge", (0.2, 0.28, 0.36), 0.002, "contradicted"),
        (5, "ridge", (0.25, 0.34, 0.34), 0.03, "undecided"),
    ],
)
def test_each_rule(claim, metric, rivals, noise, verdict):
    scores = dict(zip(YEARS, (0.3, *rivals), strict=True)) | {"pixels": 0.9}
    table = verdicts({metric: compared(scores, noise)}).set_index("claim")
    assert table.loc[claim, "verdict"] == verdict
    assert re.search(r"\[[+-]0\.\d+, [+-]0\.\d+\]", table.loc[claim, "evidence"])


def test_disagreements_are_flagged_and_gaps_explained():
    high, low = ({"hmax": score, "other": 0.3, "a": 0.2} for score in (0.3, 0.1))
    metrics = {"rsa": high, "rsa_centered": low, "match_units": high, "match_voxels": high}
    metrics = {name: compared(scores) for name, scores in metrics.items()}
    table = verdicts(metrics, ["hmax", "other"]).set_index(["claim", "hmax", "metric"]).sort_index()
    assert table["flag"][1].tolist() == [
        "the two RSAs disagree",
        "the HMAX variants disagree; the two RSAs disagree",
        "",
        "the HMAX variants disagree",
    ]
    assert set(table["flag"][2]) == {""}
    assert set(table["evidence"][3]) == {"The run has no ridge."}
    flags = verdicts({"match_units": compared(high), "match_voxels": compared(low)})["flag"]
    assert "the matching directions disagree" in set(flags)
    assert set(verdicts(metrics, [])["evidence"]) == {"The run has no HMAX."}


CEILINGS = pd.DataFrame(
    [
        ("rsa", "0", 0.1, 0.5),
        ("rsa", "1", 0.3, 0.7),
        ("ridge", "0", 0.2, 0.2),
        ("ridge", "1", 0.6, 0.6),
    ],
    columns=["metric", "subject", "lower", "upper"],
)


def scores_of(means, metrics=("rsa",), subjects=2):
    rows = [
        (model, "out", metric, str(subject), mean)
        for metric in metrics
        for model, mean in means.items()
        for subject in range(subjects)
    ]
    table = pd.DataFrame(rows, columns=["model", "layer", "metric", "subject", "score"])
    return table.assign(**dict.fromkeys(results.DETAILS, np.nan))


def summary_of(scores, comparison, reference="hmax"):
    summary = summarize(scores, described(scores["model"].unique()), reference)
    summary = results.with_controls(summary, scores, CEILINGS, pd.DataFrame())
    return results.with_intervals(
        summary, dict.fromkeys(METRICS, comparison), reference, CEILINGS[:0]
    )


def test_scores_are_divided_by_their_ceiling_unclipped():
    scores = scores_of({"hmax": 0.3}, ["rsa", "ridge", "match_units"])
    expected = [1.5, 1.5, 1.5, 0.5, np.nan, np.nan]
    np.testing.assert_allclose(results.normalized_scores(scores, CEILINGS), expected)
    summary = summary_of(scores, compared({"hmax": 0.3}))
    found = summary[["normalized", "ceiling_low", "ceiling_high"]]
    np.testing.assert_allclose(found, [[1.5, 0.2, 0.6], [0.75, 0.2, 0.6], [np.nan] * 3])
    assert results.normalized_scores(scores, CEILINGS.assign(lower=-0.1)).isna().all()


def test_ridge_warns_of_the_largest_alpha_only():
    scores = scores_of({"hmax": 0.3, "lucky": 0.5}).assign(alpha_at_edge=1.0)
    scores.loc[scores["model"] == "lucky", "alpha_at_top"] = 0.8
    summary = summary_of(scores, compared({"hmax": 0.3, "lucky": 0.2}))
    assert summary["model"][summary["warning"].str.contains("not meaningful")].tolist() == ["lucky"]
