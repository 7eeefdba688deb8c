"""Patterns of fewer than three voxels or units have no RDM, from scores to tables and figures."""

import numpy as np
import pandas as pd
import pytest
from test_claims import described
from test_figures import words
from test_inference import assert_same_sample, brain_of
from test_metrics import study

import striate
from striate.datasets.recordings import Recordings
from striate.datasets.responses import average_repeats
from striate.figures.accuracy import accuracy
from striate.figures.agreement import agreement
from striate.figures.bars import bars
from striate.figures.depth import depth
from striate.figures.frontier import frontier
from striate.figures.rdms import rdms
from striate.figures.series import series
from striate.inference import evidence
from striate.inference import summary as results
from striate.inference.best_layer import summarize
from striate.inference.comparisons import Comparison
from striate.inference.model_scores import score_model
from striate.inference.shown import as_shown
from striate.io import tsv
from striate.metrics import METRICS, chosen_metrics
from striate.metrics.ceilings import noise_ceilings
from striate.metrics.scoring import Scoring
from striate.report.ranking import ranking
from striate.studies.mendki.claims import claims

pytestmark = pytest.mark.filterwarnings("error", "ignore:RSA is missing")
X, _ = study(images=30, units=120)
SUBJECTS = {"a": X[:, 60:90], "b": X[:, 90:]}
MODELS = {"hmax": {"c1": X[:, :20]}, "a": {"early": X[:, 20:40], "late": X[:, 40:60]}}
NARROW = {"out": X[:, :2]}


class Run:
    """One ROI's tables, by way of its files."""

    def __init__(self, folder, models, subjects, metrics=("rsa", "rsa_ridge", "ridge")):
        folder.mkdir(exist_ok=True)
        ids = list(map(str, range(len(X))))
        recordings = Recordings(ids, {x: average_repeats(y, ids, ids) for x, y in subjects.items()})
        ceilings, self.brain = noise_ceilings(recordings, chosen_metrics(metrics))
        scoring, tables = Scoring(brain_of(subjects), metrics), []
        self.evidence = {metric: {} for metric in metrics}
        for name, layers in models.items():
            table, found = score_model(scoring, layers, name)
            tables.append(table.reindex(columns=[*evidence.FIRST_COLUMNS, *results.DETAILS]))
            evidence.save(folder / f"{name}.h5", ids, found)
            for metric, stored in evidence.load(folder / f"{name}.h5").items():
                self.evidence[metric][name] = stored
        self.scores = pd.concat(tables)
        comparisons = {name: Comparison(found, 0, 0.1) for name, found in self.evidence.items()}
        voxels = [y.shape[1] for y in subjects.values()]
        data = pd.DataFrame({"subject": list(subjects), "voxels": voxels})
        summary = summarize(self.scores, described(models), "hmax")
        summary = results.with_controls(summary, self.scores, ceilings, data)
        tsv.write(
            folder / "summary.tsv", results.with_intervals(summary, comparisons, "hmax", ceilings)
        )
        self.summary = tsv.read(folder / "summary.tsv")
        self.shown = as_shown(self.summary, "hmax", "crossfit")
        self.claims = claims(comparisons, described(models), ["hmax"], top=3, window=5)
        self.ranking = " ".join(ranking(self.shown, "hmax").split())

    def figures(self):
        summary = self.shown.assign(top1=self.shown["year"] / 30)
        about = {"reference": "hmax", "title": "Simulated"}
        squares = {model: found.rdm for model, found in self.evidence["rsa"].items()}
        yield from (draw(summary, **about) for draw in (bars, frontier, accuracy, agreement))
        yield series(summary.assign(series="run", step=summary["year"]), **about)
        yield depth(summary, self.scores, **about)
        yield rdms(summary, self.brain, squares, **about)


def test_exactly_the_metrics_that_need_an_rdm_are_missing():
    subjects = {"three": SUBJECTS["a"][:, :3], "two": SUBJECTS["b"][:, :2]}
    with pytest.warns(UserWarning, match="RSA is missing for .*fewer than 3 voxels or units"):
        table = striate.score({"three": X[:, :3], "two": X[:, :2]}, subjects, list(METRICS))
    missing = table[table["score"].isna()].groupby(["layer", "subject"])["metric"].agg(set)
    rsas = {name for name in METRICS if name.startswith("rsa")}
    assert missing.to_dict() == {
        ("three", "two"): rsas,
        ("two", "three"): rsas - {"rsa_ridge"},
        ("two", "two"): rsas,
    }


def test_narrow_subjects_layers_and_models_count_as_if_they_were_not_there(tmp_path):
    without = Run(tmp_path / "without", MODELS, SUBJECTS)
    subjects = {"thin": SUBJECTS["a"][:, :1]} | SUBJECTS
    run = Run(tmp_path / "with", MODELS | {"a": NARROW | MODELS["a"], "b": NARROW}, subjects)
    found, expected = (
        x.summary.query("metric == 'rsa'").set_index("model") for x in (run, without)
    )
    pd.testing.assert_frame_equal(
        found.drop("b").drop(columns="warning"), expected.drop(columns="warning"), check_dtype=False
    )
    found = found["warning"]
    assert found["hmax"] == "RSA needs 3 voxels or more, so it is missing for subject thin"
    assert found["a"].endswith("; RSA needs 3 units or more, so it is missing for layer out")
    assert " b missing " in run.ranking and "missing for layer out (a, b)." in run.ranking
    assert "Not cross-fitted" not in run.ranking
    expected = without.claims["evidence"][0] + " Left out, since their RSA is missing: b."
    assert run.claims["evidence"][0] == expected
    np.testing.assert_array_equal(run.brain, without.brain)
    assert "RSA is of 2 of the 3 subjects" in words(next(run.figures()))

    run = Run(tmp_path / "subject", MODELS, subjects)
    found, expected = (x.evidence["rsa_ridge"]["a"].crossfit for x in (run, without))
    assert_same_sample(found, expected)


@pytest.mark.parametrize(
    ("models", "subjects", "other", "said"),
    [
        (
            MODELS | {"hmax": NARROW, "b": NARROW},
            SUBJECTS,
            "ridge",
            "missing for layer out (hmax, b)",
        ),
        (
            MODELS,
            {name: y[:, :2] for name, y in SUBJECTS.items()},
            "rsa_ridge",
            "missing for subjects a, b",
        ),
    ],
    ids=["the reference", "every subject"],
)
def test_with_nothing_to_compare_all_outputs_say_why(models, subjects, other, said, tmp_path):
    run = Run(tmp_path, models, subjects, ["rsa", other])
    assert run.summary.query("metric == 'rsa'")[["p", "difference"]].isna().all(axis=None)
    assert said in run.ranking and "no model is compared with it" in run.ranking
    assert "nan" not in run.ranking
    assert run.claims["evidence"][0].startswith("RSA is missing for hmax")
    for figure in run.figures():
        assert "fewer than 3 voxels or units" in words(figure)
        assert "nan" not in words(figure)
