"""Intervals, ceilings and the choice of layers, against rsatoolbox and literal versions."""

import re
import sys
from functools import partial
from types import SimpleNamespace

import calibration
import h5py
import literal_protocol as literal
import numpy as np
import pandas as pd
import pytest
import recovery
import torch
from projects import ROOT
from rsatoolbox.inference import boot_noise_ceiling, eval_dual_bootstrap, evaluate
from rsatoolbox.model import ModelFixed
from rsatoolbox.rdm import RDMs, compare
from scipy import stats
from scipy.spatial.distance import cosine, pdist, squareform
from sklearn.linear_model import Ridge, RidgeCV
from test_metrics import study

import striate
from striate.datasets.rdms.reader import RdmReader
from striate.inference.best_layer import summarize
from striate.inference.bootstrap import bootstrap
from striate.inference.comparisons import Comparison, Estimate
from striate.inference.evidence import load, save
from striate.inference.model_scores import score_model
from striate.metrics import METRICS, Metric, ceilings, chosen_metrics, test_sets
from striate.metrics.brain import Brain
from striate.metrics.comparisons import built_in
from striate.metrics.rsa.matrices import Matrix
from striate.metrics.scoring import Scoring

pytestmark = pytest.mark.filterwarnings("ignore:Noise ceiling for tau")
THEIR_NAMES = {"rsa": "kendall", "rsa_tau_a": "tau-a", "rsa_spearman": "spearman"}


def brain_of(responses=(), **settings):
    return Brain(responses=dict(responses), intervals=True, device=torch.device("cpu"), **settings)


def scorer_of(brain, metrics, draws=1000):
    """From a model's layers to its table and evidence."""
    return partial(score_model, Scoring(brain, metrics), draws=draws)


def result_of(metric, x, responses, **settings):
    return next(Scoring(brain_of(responses, **settings), [metric]).each_layer({"x": x}))[1][metric]


@pytest.mark.parametrize("metric", THEIR_NAMES)
def test_resampled_rdms_with_ties_score_as_in_rsatoolbox(metric):
    a, b = (np.random.default_rng(seed).integers(0, 12, 66) * 1.0 for seed in (0, 1))
    counts = bootstrap(np.arange(12), 0, draws=70)
    found = built_in(METRICS[metric].comparison).resampled(
        Matrix(squareform(a)), Matrix(squareform(b)), counts
    )
    for row, score in zip(counts, found, strict=True):
        drawn = (RDMs(x).subsample_pattern("index", np.repeat(range(12), row)) for x in (a, b))
        assert score == pytest.approx(compare(*drawn, THEIR_NAMES[metric]).item(), abs=1e-12)


@pytest.mark.parametrize(("metric", "method"), [("cka", "cosine_cov"), ("procrustes", "bures")])
def test_gram_metrics_equal_rsatoolbox(metric, method):
    x, responses = study(images=30)
    expected = compare(*(RDMs(pdist(each) ** 2) for each in (x, responses["a"])), method).item()
    assert striate.score(x, responses, metric).score[0] == pytest.approx(expected, abs=1e-4)


def assert_as_rsatoolbox(rdms, layers, monkeypatch, draws):
    """Its bootstrap is fed Striate's samples, so the two must agree to rounding."""
    data = RDMs(np.array(list(rdms.values())))
    table = ceilings.of_rdms(
        {name: Matrix(rdm) for name, rdm in rdms.items()}, chosen_metrics(list(THEIR_NAMES))
    )
    for metric, bounds in table.groupby("metric")[["lower", "upper"]].mean().iterrows():
        np.testing.assert_allclose(bounds, boot_noise_ceiling(data, THEIR_NAMES[metric]), atol=1e-9)

    scoring = scorer_of(brain_of(rdms=rdms), ["rsa"], draws)
    evidence = {name: scoring({"only": x})[1]["rsa"] for name, x in layers.items()}
    ours = Comparison(evidence, 42, 0.1).difference(*([name] for name in layers))
    subjects = bootstrap(np.arange(data.n_rdm), [42, 1], draws)[1:]
    samples = zip(subjects, bootstrap(np.arange(data.n_cond), 42, draws)[1:], strict=True)

    def sample(data, **descriptors):
        who, what = (np.repeat(np.arange(len(row)), row) for row in next(samples))
        return data.subsample("index", who).subsample_pattern("index", what), who, what

    monkeypatch.setattr(evaluate, "bootstrap_sample", sample)
    monkeypatch.setattr(evaluate, "boot_noise_ceiling", lambda *_, **__: (0, 0))  # slow, and unused
    models = [ModelFixed(name, RDMs(literal.rdm(x.astype(float)))) for name, x in layers.items()]
    theirs = eval_dual_bootstrap(models, data, "kendall", N=draws)
    means = [compare(model.rdm_obj, data, "kendall").mean() for model in models]
    radius = stats.t.ppf(0.975, theirs.dof) * theirs.diff_var.item() ** 0.5
    expected = means[0] - means[1] + np.array([-radius, radius])
    np.testing.assert_allclose(ours.interval(), expected, atol=1e-5)


def test_ceilings_and_fixed_layer_intervals_equal_rsatoolbox(monkeypatch):
    x, _ = study(images=24)
    rdms = {str(s): squareform(literal.rdm(x[:, 8 * s : 8 * s + 8] * 1.0)) for s in range(5)}
    assert_as_rsatoolbox(rdms, {"a": x[:, 100:], "b": x[:, 50:60]}, monkeypatch, draws=40)


@pytest.mark.parametrize("roi", ["EVC", "IT"])
def test_they_do_so_on_fifteen_real_subjects(roi, real_data, monkeypatch):
    folder = real_data / "algonauts92"
    data = RdmReader(
        images=str(folder / "images"), rdms=str(folder / "target_fmri.mat"), key="{roi}_RDMs"
    )
    rdms = data.rdms(roi, list(data.stimuli([roi])))
    layers = {
        model: striate.activations(model, folder / "images", layer)[layer]
        for model, layer in {"pixels": "pixels", "gabor_pyramid": "energy"}.items()
    }
    assert_as_rsatoolbox(rdms, layers, monkeypatch, draws=10)


@pytest.mark.parametrize("metric", METRICS)
def test_a_layers_validation_score_does_not_depend_on_the_scored_images(metric):
    x, responses = study(images=50, units=90)
    brain = brain_of(responses)
    sets = brain.test_folds if METRICS[metric].has_folds else test_sets.test_sets(50, None, 42)
    before = result_of(metric, x, responses, equal_units=30).held_out
    if metric == "rsa_centered":  # the units' means are those of all images
        x[sets[2]] = x[sets[2][::-1]]
    for each in responses.values() if metric == "rsa_centered" else [*responses.values(), x]:
        each[sets[2]] = np.random.default_rng(0).normal(size=each[sets[2]].shape)
    after = result_of(metric, x, responses, equal_units=30).held_out
    assert after[2].validation_score == pytest.approx(before[2].validation_score, abs=1e-4)
    assert (
        max(
            abs(a.validation_score - b.validation_score) for a, b in zip(after, before, strict=True)
        )
        > 0.01
    )


@pytest.mark.parametrize("metric", METRICS)
def test_the_better_layer_is_chosen_and_scored_as_if_alone(metric):
    x, responses = study(images=50, units=90)
    noise = np.random.default_rng(1).normal(size=x.shape)
    scoring = scorer_of(brain_of(responses, equal_units=30), [metric], draws=20)
    (table, alone), (_, among) = scoring({"good": x}), scoring({"a": noise, "good": x, "b": -noise})
    assert set(among[metric].layers) == {"good"}
    np.testing.assert_allclose(among[metric].crossfit, alone[metric].crossfit)
    expected = striate.score(x, responses, metric, equal_units=30).score
    np.testing.assert_allclose([among[metric].crossfit[0], table.score], [expected] * 2, atol=1e-6)


def centred(x, weights):
    return (x - np.average(x, 0, weights)) * weights[:, None] ** 0.5


def weighted_r(a, b, weights):
    a, b = centred(a, weights), centred(b, weights)
    return ((a * b).sum(0) / np.linalg.norm(a, axis=0) / np.linalg.norm(b, axis=0)).mean()


def weighted_score(metric, x, y, weights, train, test):
    if metric in ("cka", "procrustes"):
        x, y = centred(x, weights), centred(y, weights)
        if metric == "cka":
            return np.sum((x.T @ y) ** 2) / np.linalg.norm(x.T @ x) / np.linalg.norm(y.T @ y)
        return np.linalg.norm(x.T @ y, "nuc") / np.linalg.norm(x) / np.linalg.norm(y)
    if metric == "ridge":
        x = literal.standardize(x, by=x[train])
        alpha = RidgeCV(np.logspace(-8, 8, 17)).fit(x[train], y[train]).alpha_
        x = Ridge(alpha).fit(x[train], y[train], weights[train]).predict(x)
    else:
        x, y = (x, y) if metric == "match_units" else (y, x)
        y = y[:, literal.correlations(x[train], y[train]).argmax(axis=1)]
    return weighted_r(x[test], y[test], weights[test])


@pytest.mark.parametrize("metric", ["match_units", "match_voxels", "ridge", "cka", "procrustes"])
def test_first_order_draws_follow_the_weighted_score(metric):
    x, responses = study(images=80, units=12)
    x, y = x.astype(float), responses["a"].astype(float)
    result, test = result_of(metric, x, {"a": y}), brain_of(responses).test_folds[0]
    train, steps = np.setdiff1d(range(80), test), 1 + 1e-4 * np.eye(80)
    sets = result.held_out[:1] if METRICS[metric].has_folds else result.held_out
    found = np.mean([x.rescore(np.vstack([np.ones(80), steps]))[:, 0] for x in sets], axis=0)
    expected = np.array(
        [weighted_score(metric, x, y, w, train, test) for w in [np.ones(80), *steps]]
    )
    found, expected = ((each[1:] - each[0]) / 1e-4 for each in (found, expected))
    if metric == "ridge":  # a training image's residual is its leave-one-out one, which is larger
        line = stats.linregress(expected[train], found[train])
        assert line.rvalue > 0.99 and 1 < line.slope < 1.3
        found, expected = found[test], expected[test]
    if metric.startswith("match"):
        expected *= len(test) / (len(test) - 2) * 2**0.5
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_groups_are_drawn_and_tested_whole():
    groups = [f"g{image % 7}" for image in range(30)]
    cluster = test_sets.clusters(30, groups)
    for row in bootstrap(cluster, 0, draws=5):
        assert (row[:7][cluster] == row).all() and row[:7].sum() == 7
    for images in test_sets.test_sets(30, groups, 0):
        assert np.isin(cluster, cluster[images]).sum() == len(images)


@pytest.mark.parametrize("images", [15, 515, 1500])
def test_sets_cover_each_image_four_times_and_stay_small(images):
    sets = test_sets.test_sets(images, None, 0)
    assert set(np.bincount(np.concatenate(sets))) == {4}
    assert max(map(len, sets)) <= 0.4 * test_sets.MOST_AT_ONCE


@pytest.mark.parametrize(
    ("images", "settings", "metric"),
    [
        (14, {}, "rsa"),
        (14, {}, "cka"),
        (40, {"groups": list("abcd" * 10)}, "rsa"),
        (30, {"folds": 2}, "match_units"),
        (19, {}, "match_voxels"),
        (10, {}, "rsa_ridge"),
        (60, {"groups": list("abcdefghij" * 6)}, "ridge"),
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
    scoring = scorer_of(brain_of({"a": y}, groups=list(map(str, group))), [metric], draws=5)
    assert set(scoring({"identity": identity, "true": true})[1][metric].layers) == {"true"}


def assert_a_copy_changes_nothing(metric, images, **settings):
    x, responses = study(images, units=40)
    scoring = scorer_of(brain_of(responses, equal_units=30, **settings), [metric], draws=8)
    models = {"ref": {"x": x[:, 20:]}, "one": {"x": x}, "two": {"x": x, "copy": x.copy()}}
    found = {name: scoring(layers) for name, layers in models.items()}
    comparison = Comparison({name: each[1][metric] for name, each in found.items()}, 0, 0.1)
    scores = {name: table.score.mean() for name, (table, _) in found.items()}
    assert {name: comparison.score(name) for name in models} == pytest.approx(scores, abs=1e-7)
    table = comparison.table("ref", ["one", "two"])
    assert table.loc["one"].tolist() == table.loc["two"].tolist()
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


@pytest.mark.parametrize("images", [17, 700])
def test_every_pair_of_images_belongs_to_one_set(images):
    times = np.zeros((images, images), int)
    for own, kept in test_sets.own_pairs(np.arange(images) // 2, 0):
        times[np.ix_(own, own)] += kept
    assert (times == 1).all()


def test_choosing_among_equal_layers_gains_nothing_with_groups(monkeypatch):
    """Taking the best layer gains 1.4 deviations. Centring each layer's test sets on its score,
    without dealing out the pairs, loses 0.3."""
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    random, group, gains, deviations = np.random.default_rng(0), np.arange(30) // 2, [], []
    for _ in range(100):
        y, *layers = random.normal(size=(7, 30, 8)) + random.normal(size=(7, 15, 8))[:, group]
        scoring = scorer_of(brain_of({"a": y}, groups=list(map(str, group))), ["rsa"], draws=0)
        table, evidence = scoring(dict(enumerate(layers)))
        gains.append(evidence["rsa"].crossfit.item() - table.score.mean())
        deviations.append(table.score.std())
    assert abs(np.mean(gains)) < 0.25 * np.mean(deviations)


def test_a_copy_of_the_reference_ties_with_one_subject_or_several():
    x, responses = study(images=40, units=50)
    for subjects in ({"a": responses["a"]}, responses):
        scoring = scorer_of(brain_of(subjects), ["ridge"])
        evidence = {"ref": scoring({"x": x})[1]["ridge"], "copy": scoring({"x": 3 * x})[1]["ridge"]}
        assert Comparison(evidence, 0, 0.1).table("ref", ["copy"]).verdict.item() == "tie"


@pytest.mark.parametrize(
    ("value", "tests", "verdict"),
    [(3, 1, "above"), (-3, 1, "below"), (3, 10, "undecided"), (1, 1, "tie"), (1.3, 1, "undecided")],
)
def test_verdicts(value, tests, verdict):
    """With 7 degrees of freedom, 5% of t lies above 1.89, 2.5% above 2.36, 0.25% above 4.03."""
    assert Estimate(value, 1, 7, tests).verdict(margin=3) == verdict


def test_equal_models_fool_the_papers_test_but_not_the_intervals(monkeypatch):
    """A small run of benchmarks/calibration.py. At 5%, 6 errors in 40 have a chance of 1.4%."""
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    table = pd.concat(calibration.study(seed, 100, 8, ["rsa"], 64) for seed in range(40))
    errors = calibration.rates(table).loc["rsa"]
    assert errors["family-wise error"] < 6 / 40 < errors["the paper's"]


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
    table, evidence = scorer_of(brain_of(responses), [name], draws=3)({"x": x})
    data = RDMs(np.array([literal.rdm(y.astype(float)) for y in responses.values()]))
    drawn = np.repeat(range(20), bootstrap(np.arange(20), 42, 3)[1])
    model = RDMs(literal.rdm(x.astype(float)))
    np.testing.assert_allclose(table.score, compare(model, data, "corr")[0], atol=1e-5)
    expected = compare(*(each.subsample_pattern("index", drawn) for each in (model, data)), "corr")
    np.testing.assert_allclose(evidence[name].whole[1], expected[0], atol=1e-5)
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
    found = scorer_of(brain_of(named), ["ridge", "rsa"], draws=2)({"x": x}).evidence
    save(path := tmp_path / "evidence.h5", list(map(str, range(20))), found)
    np.testing.assert_equal(load(path, ["a", "z/1"])["ridge"].voxels, found["ridge"].voxels)
    with h5py.File(path, "r+") as file:  # as the first release wrote it
        del file["metrics/ridge/subjects"], file["metrics/rsa/subjects"]
    np.testing.assert_equal(load(path, list(named))["ridge"].voxels, found["ridge"].voxels)
    with pytest.raises(striate.InputError, match="holds 2 subjects, but the data have 1"):
        load(path, ["a"])


def test_the_summary_and_the_voxels_have_the_same_best_layer():
    x, responses = study(images=20, units=30)
    layers = {"poor": x[:, :1], "good": x, "copy": x.copy(), "fair": x[:, :4]}
    table, found = scorer_of(brain_of(responses), ["ridge"], draws=2)(layers)
    models = pd.DataFrame(
        [{"model": "model"}], columns=["model", "year", "family", "note", "series", "step"]
    )
    (row,) = summarize(table, models, None).itertuples()
    assert row.best_layer == "good"
    assert np.mean([r.mean() for r in found["ridge"].voxels.values()]) == pytest.approx(row.score)
