import literal_protocol as literal
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.optimize import linear_sum_assignment
from test_metrics import LAYERS, assert_literal, study

import striate
from striate.api.models import GivenModels
from striate.api.settings import study_of
from striate.metrics.folds import split
from striate.metrics.groups import Groups
from striate.metrics.matching import soft
from striate.metrics.matching.candidates import Candidates
from striate.report.check import understood


@pytest.mark.parametrize("kind", ["dead", "duplicated", "offset", "badly_scaled", "one_unit"])
def test_scores_equal_those_by_a_linear_program(kind):
    x, responses = study(images=41)
    x, y = LAYERS[kind](x, np.random.default_rng(1)), responses["b"]
    y[1:, 0] = 0  # constant where the first image is tested
    assert_literal(x, {"b": y}, metrics=["match_soft"], equal_units=30)


@pytest.mark.parametrize("settings", [{"folds": 2}, {"groups": list("abcdefghij" * 4)}])
def test_so_they_do_with_other_folds_and_several_subjects(settings):
    assert_literal(*study(images=40, units=8), metrics=["match_soft"], **settings)


@pytest.mark.parametrize("kind", ["sparse", "once_firing"])
def test_of_equally_good_plans_it_finds_one(kind):
    """Units that fire for the same single training image tie, so the test score is not unique."""
    x, responses = study(images=41)
    x, y = LAYERS[kind](x, np.random.default_rng(1))[:, :100], responses["b"]
    folds, training = split(41, 5, 42, None), ~np.eye(5, dtype=bool)
    both = (Candidates(torch.as_tensor(each), folds, training) for each in (x, y))
    unit, voxel, weight = (each.numpy() for each in soft.weighted_pairs(*both, 0))
    x, y = (np.delete(each, folds[0], axis=0).astype(float) for each in (x, y))
    r, varies = literal.correlations(x, y), literal.varies(x)
    best = (literal.best_plan(r[varies]) * r[varies]).sum()
    assert weight @ r[unit, voxel] == pytest.approx(best, abs=1e-6)
    np.testing.assert_allclose(np.bincount(unit, weight, 100), varies / varies.sum())
    np.testing.assert_allclose(np.bincount(voxel, weight), 1 / 20)


def test_equally_many_units_and_voxels_are_paired_one_to_one():
    x, responses = study(units=37)
    y, scores = responses["a"], []
    for test in split(62, 5, 42, None):
        train = np.setdiff1d(range(62), test)
        r = literal.correlations(x[train], y[train])
        unit, voxel = linear_sum_assignment(r, maximize=True)
        scores.append(literal.paired_r(x[test][:, unit], y[test][:, voxel]).mean())
    found = striate.score(x, {"a": y}, "match_soft").score.item()
    assert found == pytest.approx(np.mean(scores), abs=1e-6)


def test_other_matchings_beside_it_change_no_score():
    x, responses = study(units=90)
    metrics = ["match_voxels", "match_voxels_equal", "match_soft"]
    together = striate.score(x, responses, metrics, equal_units=30).groupby("metric")["score"]
    for metric, scores in together:
        assert scores.tolist() == striate.score(x, responses, metric, equal_units=30).score.tolist()


@pytest.mark.filterwarnings("ignore:numItermax")
def test_a_plan_that_is_not_the_best_gives_no_score(monkeypatch):
    monkeypatch.setattr(soft, "MOST_ITERATIONS", 3)
    with pytest.raises(RuntimeError, match="no best plan"):
        striate.score(*study(), "match_soft")


def test_too_many_pairs_are_refused_before_any_model_runs():
    x, y = np.random.default_rng(0).normal(size=(2, 20, 600))
    settings = {"metrics": ["match_soft"], "equal_units": 20_000}
    with pytest.raises(striate.InputError, match="Set `equal_units` to 16666 or less"):
        striate.score(x, {"a": y}, **settings)
    checked = study_of(GivenModels.of({"x": x}, {}), {"a": y}, False, settings)
    with pytest.raises(striate.InputError, match="Set `equal_units` to 16666 or less"):
        understood(checked, {"V1": pd.DataFrame({"voxels": [600]})}, Groups(None, "none"), [])
