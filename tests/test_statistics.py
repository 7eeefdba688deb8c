import numpy as np
import pandas as pd
import pytest
from scipy import stats

from striate.errors import InputError
from striate.inference.best_layer import stars, summarize

pytestmark = pytest.mark.filterwarnings("error")

BASE = np.array([0.21, 0.25, 0.18, 0.30])
NOISE = np.array([0.001, -0.002, 0.003, -0.001])


def scores_of(tables, metric="rsa"):
    """From {model: layers × subjects}. Layer names sort against their depth."""
    rows = [
        (model, f"layer{9 - layer}", metric, f"s{subject}", score)
        for model, table in tables.items()
        for (layer, subject), score in np.ndenumerate(np.atleast_2d(table))
    ]
    return pd.DataFrame(rows, columns=["model", "layer", "metric", "subject", "score"])


def models_of(names, **changes):
    plain = {"year": None, "family": "CNN", "note": "", "series": "", "step": None}
    return pd.DataFrame([{"model": name} | plain | changes.get(name, {}) for name in names])


def summary_of(tables, reference="ref", **changes):
    return summarize(scores_of(tables), models_of(tables, **changes), reference)


def literal_best(table, subjects):
    means = [sum(layer[subject] for subject in subjects) / len(subjects) for layer in table]
    return means.index(max(means))


@pytest.mark.parametrize("seed", range(10))
def test_the_summary_equals_its_definition_in_any_row_order(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(2, 9)
    names = ["a", "ref", "floor", "checkpoint", "b"]
    tables = {
        metric: {
            name: rng.normal(rng.normal(0, 0.1), 0.05, (rng.integers(1, 6), count))
            for name in names
        }
        for metric in ("ridge", "cka")
    }
    scores = pd.concat(
        scores_of(own, metric).sample(frac=1, random_state=seed) for metric, own in tables.items()
    )
    models = models_of(
        ["unscored", *names[::-1]],
        floor={"family": "baseline"},
        checkpoint={"series": "run", "step": 5},
    )
    summary = summarize(scores, models, "ref")

    assert summary["metric"].tolist() == ["ridge"] * 5 + ["cka"] * 5
    assert summary.groupby("metric")["score"].is_monotonic_decreasing.all()
    everyone = range(count)
    for row in summary.itertuples():
        table, reference = tables[row.metric][row.model], tables[row.metric]["ref"]
        layer = literal_best(table, everyone)
        heldout = [table[literal_best(table, set(everyone) - {s}), s] for s in everyone]
        assert (row.best_layer, row.subjects) == (f"layer{9 - layer}", count)
        assert (row.score, row.sem, row.score_heldout) == pytest.approx(
            (table[layer].mean(), stats.sem(table[layer]), np.mean(heldout))
        )
        if row.model in ("ref", "checkpoint"):
            assert np.isnan([row.t, row.p, row.p_bonferroni]).all()
            continue
        differences = table[layer] - reference[literal_best(reference, everyone)]
        t = differences.mean() / differences.std(ddof=1) * count**0.5
        p = 2 * stats.t.sf(abs(t), count - 1)
        assert (row.t, row.p, row.p_bonferroni) == pytest.approx((t, p, min(1, 3 * p)))


def test_columns_and_descriptions():
    summary = summary_of({"a": BASE, "ref": BASE + 1}, a={"year": 2012, "note": "untrained"})
    assert " ".join(summary.columns) == (
        "model metric year family best_layer score sem score_heldout t p p_bonferroni"
        " subjects note series step"
    )
    assert summary["year"].dtype == summary["step"].dtype == "Int64"
    assert summary["year"].tolist() == [pd.NA, 2012]
    assert summary["note"].tolist() == ["", "untrained"]


def test_the_shallowest_of_equal_layers_wins():
    assert summary_of({"ref": [BASE - 1, BASE, BASE]})["best_layer"].item() == "layer8"


def test_a_subject_has_no_say_in_its_heldout_layer():
    row = summary_of({"ref": [[1.0, 0.0], [0.0, 0.8]]}).iloc[0]
    assert (row.score, row.score_heldout) == (0.5, 0)


def test_bonferroni_counts_within_a_metric():
    tables = {"ref": BASE, "a": BASE + 0.1 + NOISE, "b": BASE - 0.1 + NOISE}
    scores = pd.concat([scores_of(tables), scores_of(tables, "ridge").query("model != 'b'")])
    rows = summarize(scores, models_of(tables), "ref").query("model == 'a'")
    assert (rows["p_bonferroni"] / rows["p"]).tolist() == [2, 1]


def test_one_subject_has_no_spread_and_no_test():
    summary = summary_of({"a": [[0.1], [0.3]], "ref": [0.2]})
    assert summary["score"].tolist() == [0.3, 0.2]
    assert summary[["sem", "score_heldout", "t", "p", "p_bonferroni"]].isna().all(axis=None)


def test_no_reference_means_no_test():
    summary = summary_of({"a": BASE, "b": BASE + NOISE}, reference=None)
    assert summary[["t", "p", "p_bonferroni"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("model", "reference"), [(BASE, BASE), (0 * BASE, 0 * BASE), (BASE * (1 + 1e-7), BASE)]
)
def test_scores_that_differ_by_rounding_do_not_differ(model, reference):
    row = summary_of({"a": model, "ref": reference}).set_index("model").loc["a"]
    assert (row.t, row.p, row.p_bonferroni) == (0, 1, 1)


def test_a_difference_without_variance_is_not_tested():
    summary = summary_of({"a": BASE + 0.1, "ref": BASE})
    assert summary["p"].isna().all()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda scores: scores.drop(1), "'a' has no finite rsa score for layer9 of s1"),
        (lambda scores: scores.assign(score=scores["score"].drop(2)), "layer9 of s2"),
        (lambda scores: scores.replace({0.18: np.nan, "rsa": "ridge"}), "layer9 of s2"),
        (lambda scores: scores.replace(0.18, np.inf), "layer9 of s2"),
        (lambda scores: pd.concat([scores, scores[:1]]), "more than one score for a / layer9"),
        (lambda scores: scores.replace("s0", None), "no subject"),
        (lambda scores: scores.replace("a", "stranger"), "one row for stranger"),
        (lambda scores: scores[:4], "reference 'ref' has no rsa scores"),
        (lambda scores: scores[:0], "no scores"),
    ],
)
def test_faulty_scores_are_refused(damage, message):
    tables = {"a": BASE, "ref": BASE}
    with pytest.raises(InputError, match=message):
        summarize(damage(scores_of(tables)), models_of(tables), "ref")


def test_stars_need_p_below_each_level():
    assert [len(stars(p)) for p in (np.nan, 0.05, 0.049, 0.01, 0.001, 0.0009)] == [0, 0, 1, 1, 2, 3]
