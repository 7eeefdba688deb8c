"""Ceilings and the choice of layers, against rsatoolbox and literal versions."""

import re
import sys
from functools import partial
from types import SimpleNamespace

import h5py
import literal_protocol as literal
import numpy as np
import pandas as pd
import pytest
import recovery
import torch
from projects import ROOT
from rsatoolbox.inference import boot_noise_ceiling
from rsatoolbox.rdm import RDMs, compare
from scipy.spatial.distance import cosine, pdist, squareform
from sklearn.linear_model import RidgeCV
from test_metrics import study

import striate
from striate.datasets.rdms.reader import RdmReader
from striate.inference.best_layer import summarize
from striate.inference.comparisons import Comparison
from striate.inference.evidence import load, save
from striate.inference.model_scores import score_model
from striate.metrics import METRICS, Metric, ceilings, chosen_metrics, test_sets
from striate.metrics.brain import Brain
from striate.metrics.rsa.matrices import Matrix
from striate.metrics.scoring import Scoring

pytestmark = pytest.mark.filterwarnings("ignore:Noise ceiling for tau")
THEIR_NAMES = {"rsa": "kendall", "rsa_tau_a": "tau-a", "rsa_spearman": "spearman"}


def brain_of(responses=(), **settings):
    return Brain(responses=dict(responses), intervals=True, device=torch.device("cpu"), **settings)


def scorer_of(brain, metrics):
    """From a model's layers to its table and evidence."""
    return partial(score_model, Scoring(brain, metrics))


def result_of(metric, x, responses, **settings):
    return next(Scoring(brain_of(responses, **settings), [metric]).each_layer({"x": x}))[1][metric]


def assert_same_sample(found, expected, atol=1e-9):
    for both in zip(found, expected, strict=True):
        np.testing.assert_allclose(*both, atol=atol)


@pytest.mark.parametrize(("metric", "method"), [("cka", "cosine_cov"), ("procrustes", "bures")])
def test_gram_metrics_equal_rsatoolbox(metric, method):
    x, responses = study(images=30)
    expected = compare(*(RDMs(pdist(each) ** 2) for each in (x, responses["a"])), method).item()
    assert striate.score(x, responses, metric).score[0] == pytest.approx(expected, abs=1e-4)


def assert_as_rsatoolbox(rdms):
    data = RDMs(np.array(list(rdms.values())))
    table = ceilings.of_rdms(
        {name: Matrix(rdm) for name, rdm in rdms.items()}, chosen_metrics(list(THEIR_NAMES))
    )
    for metric, bounds in table.groupby("metric")[["lower", "upper"]].mean().iterrows():
        np.testing.assert_allclose(bounds, boot_noise_ceiling(data, THEIR_NAMES[metric]), atol=1e-9)


def test_ceilings_equal_rsatoolbox():
    x, _ = study(images=24)
    rdms = {str(s): squareform(literal.rdm(x[:, 8 * s : 8 * s + 8] * 1.0)) for s in range(5)}
    assert_as_rsatoolbox(rdms)


@pytest.mark.parametrize("roi", ["EVC", "IT"])
def test_they_do_so_on_fifteen_real_subjects(roi, real_data):
    folder = real_data / "algonauts92"
    data = RdmReader(
        images=str(folder / "images"), rdms=str(folder / "target_fmri.mat"), key="{roi}_RDMs"
    )
    assert_as_rsatoolbox(data.rdms(roi, list(data.stimuli([roi]))))


@pytest.mark.parametrize("metric", METRICS)
def test_a_layers_validation_score_does_not_depend_on_the_scored_images(metric):
    x, responses = study(images=50, units=90)
    brain = brain_of(responses)
    sets = brain.test_folds if METRICS[metric].has_folds else test_sets.test_sets(50, None, 42)
    before = result_of(metric, x, responses, equal_units=30).held_out.validation
    if metric == "rsa_centered":  # the units' means are those of all images
        x[sets[2]] = x[sets[2][::-1]]
    for each in responses.values() if metric == "rsa_centered" else [*responses.values(), x]:
        each[sets[2]] = np.random.default_rng(0).normal(size=each[sets[2]].shape)
    after = result_of(metric, x, responses, equal_units=30).held_out.validation
    np.testing.assert_allclose(after[2], before[2], atol=1e-4)
    assert np.abs(after - before).max() > 0.01


@pytest.mark.parametrize("metric", METRICS)
def test_the_better_layer_is_chosen_and_scored_as_if_alone(metric):
    x, responses = study(images=50, units=90)
    noise = np.random.default_rng(1).permutation(x)
    scoring = scorer_of(brain_of(responses, equal_units=30), [metric])
    (table, alone), (_, among) = scoring({"good": x}), scoring({"a": noise, "good": x, "b": -noise})
    assert set(among[metric].layers) == {"good"}
    assert_same_sample(among[metric].crossfit[:3], alone[metric].crossfit[:3])
    expected = striate.score(x, responses, metric, equal_units=30).score
    np.testing.assert_allclose(
        [among[metric].crossfit.scores, table.score], [expected] * 2, atol=1e-6
    )


def test_groups_are_bundled_and_tested_whole():
    groups = [f"g{image % 7}" for image in range(30)]
    cluster = test_sets.clusters(30, groups)
    bundle = test_sets.bundles(cluster, 0)
    assert (bundle[:7][cluster] == bundle).all() and sorted(bundle[:7]) == list(range(7))
    for images in test_sets.test_sets(30, groups, 0):
        assert np.isin(cluster, cluster[images]).sum() == len(images)


@pytest.mark.parametrize("images", [15, 515, 1500])
def test_sets_cover_each_image_four_times_and_stay_small(images):
    sets = test_sets.test_sets(images, None, 0)
    assert set(np.bincount(np.concatenate(sets))) == {4}
    part = test_sets.bundles(np.arange(images), 0) % test_sets.PARTS
    assert [tuple(np.unique(part[each])) for each in sets[-10:]] == test_sets.SETS
    assert max(map(len, sets)) <= 0.4 * test_sets.MOST_AT_ONCE


@pytest.mark.parametrize(
    ("images", "settings", "metric"),
    [
        (14, {}, "rsa"),
        (14, {}, "cka"),
        (40, {"groups": list("abcd" * 10)}, "rsa"),
        (30, {"folds": 2}, "match_units"),
        (9, {"folds": 3}, "match_voxels"),
        (9, {"folds": 3}, "rsa_ridge"),
        (54, {"groups": list("abcdefghi" * 6)}, "ridge"),
    ],
)
def test_too_few_images_groups_or_folds_give_no_interval(images, settings, metric):
    x, responses = study(images)
    found = scorer_of(brain_of(responses, **settings), [metric])({"a": x, "b": x**2})[1][metric]
    row = Comparison({"m": found, "ref": found}, 0, 0.1).table("ref", ["m"]).loc["m"]
    assert np.isnan(row.difference) and not row.verdict


@pytest.mark.parametrize("metric", ["ridge", "match_voxels"])
def test_a_layer_that_only_knows_the_groups_is_not_chosen(metric):
    random, group = np.random.default_rng(0), np.repeat(range(20), 4)
    true, identity = random.normal(size=(80, 5)), random.normal(size=(20, 60))[group]
    y = 0.3 * true @ random.normal(size=(5, 20)) + random.normal(size=(20, 20))[group]
    scoring = scorer_of(brain_of({"a": y}, groups=list(map(str, group))), [metric])
    assert set(scoring({"identity": identity, "true": true})[1][metric].layers) == {"true"}


def assert_a_copy_changes_nothing(metric, images, **settings):
    x, responses = study(images, units=40)
    scoring = scorer_of(brain_of(responses, equal_units=30, **settings), [metric])
    models = {"ref": {"x": x[:, 20:]}, "one": {"x": x}, "two": {"x": x, "copy": x.copy()}}
    found = {name: scoring(layers) for name, layers in models.items()}
    comparison = Comparison({name: each[1][metric] for name, each in found.items()}, 0, 0.1)
    scores = {name: table.score.mean() for name, (table, _) in found.items()}
    assert {name: comparison.score(name) for name in models} == pytest.approx(scores, abs=1e-7)
    table = comparison.table("ref", ["one", "two"])
    assert table.loc["one"].tolist() == pytest.approx(table.loc["two"].tolist())
    assert table.difference["two"] == pytest.approx(scores["two"] - scores["ref"], abs=1e-7)


@pytest.mark.parametrize("groups", [None, [str(image // 2) for image in range(47)]])
@pytest.mark.parametrize("metric", METRICS)
def test_one_layer_is_cross_fitted_at_its_score_and_a_copy_changes_nothing(metric, groups):
    assert_a_copy_changes_nothing(metric, 47, groups=groups)


@pytest.mark.parametrize("metric", ["rsa", "cka"])
def test_so_it_is_with_more_images_than_one_batch(metric):
    assert_a_copy_changes_nothing(metric, 610, groups=[str(image // 9) for image in range(610)])


def test_so_it_is_with_too_few_folds_to_choose_a_layer():
    assert_a_copy_changes_nothing("match_voxels", 30, folds=2)


def test_choosing_among_equal_layers_gains_nothing_with_groups(monkeypatch):
    """Taking the best layer gains 1.4 deviations. Centring each layer's test sets on its score,
    without sharing out the pairs, loses 0.3."""
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    random, group, gains, deviations = np.random.default_rng(0), np.arange(30) // 2, [], []
    for _ in range(100):
        y, *layers = random.normal(size=(7, 30, 8)) + random.normal(size=(7, 15, 8))[:, group]
        scoring = scorer_of(brain_of({"a": y}, groups=list(map(str, group))), ["rsa"])
        table, evidence = scoring(dict(enumerate(layers)))
        gains.append(evidence["rsa"].crossfit.scores.item() - table.score.mean())
        deviations.append(table.score.std())
    assert abs(np.mean(gains)) < 0.25 * np.mean(deviations)


def test_a_copy_of_the_reference_ties_with_one_subject_or_several():
    x, responses = study(images=40, units=50)
    for subjects in ({"a": responses["a"]}, responses):
        scoring = scorer_of(brain_of(subjects), ["ridge"])
        evidence = {"ref": scoring({"x": x})[1]["ridge"], "copy": scoring({"x": 3 * x})[1]["ridge"]}
        assert Comparison(evidence, 0, 0.1).table("ref", ["copy"]).verdict.item() == "tie"


def test_the_true_layer_is_recovered_and_stays_under_the_ceiling():
    chosen = {"hmax_1999": ["c1_1"], "resnet18": ["layer3", "layer4"], "gabor_pyramid": ["energy"]}
    layers = recovery.candidates(120, chosen)
    for truth in ("hmax_1999 c1_1", "resnet18 layer4", "gabor_pyramid energy"):
        table = recovery.recover(layers, truth, pooled=1)
        assert table["winner"]["match_voxels"] == truth
        assert table["lower"]["ridge"] == pytest.approx(table["attainable"]["ridge"], abs=0.03)
        assert (table["true layer"] < table["upper"].fillna(table["attainable"])).all()


def test_the_docs_new_metric_gets_scores_intervals_and_a_ceiling(monkeypatch):
    text = (ROOT / "docs/metrics.md").read_text().partition("### In a checkout")[2]
    module, registration = re.findall(r"```python\n(.*?)```", text, re.DOTALL)[:2]
    exec(module, names := {})
    monkeypatch.setitem(
        sys.modules, "striate.metrics.comparisons.pearson", SimpleNamespace(**names)
    )
    ((name, metric),) = eval(f"{{{registration}}}", {"Metric": Metric}).items()
    monkeypatch.setitem(METRICS, name, metric)
    x, responses = study(images=20)
    table, evidence = scorer_of(brain_of(responses), [name])({"x": x})
    data = RDMs(np.array([literal.rdm(y.astype(float)) for y in responses.values()]))
    model = RDMs(literal.rdm(x.astype(float)))
    np.testing.assert_allclose(table.score, compare(model, data, "corr")[0], atol=1e-5)
    own = Comparison({"m": evidence[name]}, 0, 0.1).difference(["m"])
    assert own.value == pytest.approx(table.score.mean()) and 0.01 < own.se < 0.2
    data = unlike_subjects()
    bounds = ceilings.of_rdms(dict(enumerate(map(Matrix, data.get_matrices()))), {name: metric})
    np.testing.assert_allclose(bounds[["lower", "upper"]].mean(), boot_noise_ceiling(data, "corr"))


def unlike_subjects():
    """With RDMs of different offsets, scales and shapes, so that every way of pooling differs."""
    x, _ = study(images=20)
    return RDMs(np.array([s + 3**s * literal.rdm(x[:, s::40] * 1.0) ** (1 + s) for s in range(4)]))


def test_a_cosine_pools_the_subjects_as_in_rsatoolbox(monkeypatch):
    def score(layer, subject):
        return 1 - cosine(layer.pairs, subject.pairs)

    monkeypatch.setitem(
        sys.modules, "striate.metrics.comparisons.cos", SimpleNamespace(score=score)
    )
    monkeypatch.setitem(METRICS, "cos", Metric("rsa", "", "", "cos", "rdm"))
    data = unlike_subjects()
    table = ceilings.of_rdms(
        dict(enumerate(map(Matrix, data.get_matrices()))), chosen_metrics(["rsa", "cos"])
    )
    bounds = table.groupby("metric")[["lower", "upper"]].mean()
    np.testing.assert_allclose(bounds.loc["cos"], boot_noise_ceiling(data, "cosine"))
    np.testing.assert_allclose(bounds.loc["rsa"], boot_noise_ceiling(data, "kendall"))


def test_details_count_distinct_voxels_and_flag_the_grids_edge():
    x, responses = study(images=40, units=30)
    y = responses["a"]
    copies = np.repeat(y[:, :3], 10, axis=1)
    assert result_of("match_units", copies, {"a": y}).details["voxels_matched"] == 3
    assert result_of("ridge", x, {"a": y}).details["alpha_at_edge"] == 0
    noise = np.random.default_rng(0).normal(size=y.shape)
    trainings = [np.setdiff1d(range(40), test) for test in brain_of(responses).test_folds]
    model = RidgeCV(np.logspace(-8, 8, 17))
    alphas = [
        model.fit(literal.standardize(x[rows] * 1.0), noise[rows]).alpha_ for rows in trainings
    ]
    share = result_of("ridge", x, {"a": noise}).details["alpha_at_edge"]
    assert share == np.isin(alphas, [1e-8, 1e8]).mean() > 0


@pytest.mark.parametrize("metric", ["ridge", "match_voxels"])
def test_each_voxel_has_its_own_score(metric):
    x, responses = study(images=40, units=30)
    y = responses["a"].copy()
    y[:, 4] = x[:, 7]
    result = result_of(metric, x, {"a": y})
    assert result.voxels["a"].argmax() == 4
    assert result.voxels["a"].mean() == pytest.approx(result.scores[0], abs=1e-6)


def test_stored_evidence_names_its_subjects_or_takes_their_names(tmp_path):
    x, responses = study(images=20, units=30)
    named = {"z/1": responses["a"], "a": responses["b"]}
    found = scorer_of(brain_of(named), ["ridge", "rsa"])({"x": x}).evidence
    save(path := tmp_path / "evidence.h5", list(map(str, range(20))), found)
    for metric, stored in load(path).items():
        assert_same_sample(stored.crossfit, found[metric].crossfit)
    np.testing.assert_equal(load(path, ["a", "z/1"])["ridge"].voxels, found["ridge"].voxels)
    with h5py.File(path, "r+") as file:  # as the first release wrote it
        del file["metrics/ridge/subjects"], file["metrics/rsa/subjects"]
    np.testing.assert_equal(load(path, list(named))["ridge"].voxels, found["ridge"].voxels)
    with pytest.raises(striate.InputError, match="holds 2 subjects, but the data have 1"):
        load(path, ["a"])


def test_the_summary_and_the_voxels_have_the_same_best_layer():
    x, responses = study(images=20, units=30)
    layers = {"poor": x[:, :1], "good": x, "copy": x.copy(), "fair": x[:, :4]}
    table, found = scorer_of(brain_of(responses), ["ridge"])(layers)
    models = pd.DataFrame(
        [{"model": "model"}], columns=["model", "year", "family", "note", "series", "step"]
    )
    (row,) = summarize(table, models, None).itertuples()
    assert row.best_layer == "good"
    assert np.mean([r.mean() for r in found["ridge"].voxels.values()]) == pytest.approx(row.score)
