"""Each score's terms and their variance, against literal versions."""

from itertools import combinations

import literal_protocol as literal
import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import squareform
from sklearn.linear_model import Ridge, RidgeCV
from test_inference import brain_of, result_of, scorer_of
from test_metrics import study

from striate.inference.layer_choice import added_by_choosing
from striate.metrics import METRICS, terms, test_sets
from striate.metrics.comparisons import built_in
from striate.metrics.fold_terms import small_fold_factor
from striate.metrics.rsa.intervals import by_leaving_out, share_of_sets, shuffled
from striate.metrics.rsa.matrices import Matrix
from striate.metrics.terms import Terms

STEP = 1e-6


def weighted_rank_correlation(metric, a, b, weights):
    first, second = (np.sign(x[:, None] - x) for x in (a, b))
    both = np.outer(weights, weights) * (1 - np.eye(len(a)))
    if metric == "rsa_tau_a":
        return (both * first * second).sum() / both.sum()
    if metric == "rsa":
        return (both * first * second).sum() / np.sqrt(
            (both * first**2).sum() * (both * second**2).sum()
        )
    return weighted_r((first @ weights)[:, None], (second @ weights)[:, None], weights)


@pytest.mark.parametrize("metric", ["rsa", "rsa_tau_a", "rsa_spearman"])
@pytest.mark.parametrize("levels", [6, 10_000])
def test_an_entrys_influence_is_the_derivative_by_its_weight(metric, levels):
    a, b = np.random.default_rng(0).integers(0, levels, (2, 45)) * 1.0
    b += a
    both, comparator = (Matrix(squareform(a)), Matrix(squareform(b))), built_in(METRICS[metric])
    score, *moved = (
        weighted_rank_correlation(metric, a, b, w) for w in [np.ones(45), *(1 + STEP * np.eye(45))]
    )
    assert comparator.score(*both) == pytest.approx(score)
    found = comparator.influence(*both)[np.triu_indices(10, 1)]
    np.testing.assert_allclose(found, (np.array(moved) - score) / STEP, atol=1e-6)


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
    elif metric == "match_soft":
        plan = literal.best_plan(literal.correlations(x[train], y[train]))
        a, b = (centred(each[test], weights[test]) for each in (x, y))
        return (plan * (a.T @ b) / np.outer(*(np.linalg.norm(z, axis=0) for z in (a, b)))).sum()
    else:
        x, y = (x, y) if metric == "match_units" else (y, x)
        y = y[:, literal.correlations(x[train], y[train]).argmax(axis=1)]
    return weighted_r(x[test], y[test], weights[test])


@pytest.mark.parametrize(
    "metric", ["match_units", "match_voxels", "match_soft", "ridge", "cka", "procrustes"]
)
def test_an_images_terms_add_up_to_the_derivative_by_its_weight(metric):
    x, responses = study(images=80, units=12)
    x, y, brain = x.astype(float), responses["a"].astype(float), brain_of(responses)
    test, has_folds = brain.test_folds[0], METRICS[metric].has_folds
    train, steps = np.setdiff1d(range(80), test), [np.ones(80), *(1 + 1e-4 * np.eye(80))]
    score, *moved = (weighted_score(metric, x, y, w, train, test) for w in steps)
    expected = (np.array(moved) - score) / 1e-4
    own = result_of(metric, x, {"a": y}).held_out.share(0, [0] if has_folds else range(10)).terms
    # CKA weights an image's entry with itself twice, but loses it only once with the image.
    found = own.single * (2 if metric == "cka" else 1) + (own.pairs.sum(1) if own.pairs.size else 0)
    found = found[brain.bundle] * (5 if has_folds else 1)
    if has_folds:
        expected[test] *= small_fold_factor(16) * (1 if metric == "ridge" else 1.5)
    if metric == "ridge":  # a training image's residual is its leave-one-out one, which is larger
        line = stats.linregress(expected[train], found[train])
        assert line.rvalue > 0.99 and 1 < line.slope < 1.3
        found, expected = found[test], expected[test]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def of_a_mean_over_pairs(kernel):
    """The terms of the mean of a symmetric matrix's entries above the diagonal."""
    upper = np.triu_indices(len(kernel), 1)
    mean = kernel[upper].mean()
    return Terms.of(mean, np.triu(kernel - mean, 1) / len(upper[0]))


def kernel_of(images, seed=0):
    random = np.random.default_rng(seed)
    own, noise = random.normal(size=images), random.normal(size=(images, images))
    return own[:, None] + own + noise + noise.T


def test_the_variance_is_a_u_statistics_unbiased_one():
    """That is its square, less the mean product of two pairs that share no image."""
    kernel, pairs = kernel_of(9), list(combinations(range(9), 2))
    apart = [kernel[a] * kernel[b] for a in pairs for b in pairs if not set(a) & set(b)]
    own = of_a_mean_over_pairs(kernel)
    assert terms.standard_error([own], np.ones(9)) ** 2 == pytest.approx(
        own.score**2 - np.mean(apart)
    )


def test_leaving_out_two_images_finds_the_terms_of_a_mean_over_pairs():
    kernel = Matrix(kernel_of(9))
    _, pairs = by_leaving_out(lambda a, b: a.pairs.mean(), kernel, kernel, np.arange(9))
    np.testing.assert_allclose(pairs, of_a_mean_over_pairs(kernel.square).pairs, atol=1e-12)


def test_the_sets_shares_add_up_to_the_score_and_its_terms():
    whole = Terms.of(0.3, (entries := kernel_of(17)) - entries.mean())
    total = share_of_sets(whole, [0, 3, 4]).plus(share_of_sets(whole, [1, 2, 5, 6, 7, 8, 9]))
    for both in zip(total, whole, strict=True):
        np.testing.assert_allclose(*both, atol=1e-9)


def test_the_sketch_keeps_the_pairs_sum_of_squares(monkeypatch):
    own = of_a_mean_over_pairs(kernel_of(300))
    sketch = terms.deviations(own, np.ones(300))[1]
    monkeypatch.setattr(terms, "SKETCH", 10**6)
    exact = terms.deviations(own, np.ones(300))[1]
    assert len(exact) > 20 * len(sketch) and sketch @ sketch == pytest.approx(exact @ exact, 0.1)


def test_what_subjects_share_is_the_mean_product_of_two_of_them():
    vectors = np.random.default_rng(0).normal(size=(2, 4, 7))
    products = [vectors[:, s] @ vectors[:, t].T for s in range(4) for t in range(4) if s != t]
    np.testing.assert_allclose(terms.shared_and_own(vectors)[0], np.mean(products, axis=0))


@pytest.mark.parametrize("metric", ["rsa", "ridge", "match_voxels"])
def test_fewer_bundles_than_images_keep_less_and_give_nearly_the_same_error(metric, monkeypatch):
    x, responses = study(images=200, units=20)
    errors = []
    for most in (600, 100):
        monkeypatch.setattr(test_sets, "MOST_BUNDLES", most)
        held_out = result_of(metric, x, {"a": responses["a"]}).held_out
        assert len(held_out.sizes) == min(most, 200)
        own = held_out.share(0, range(len(held_out.validation))).terms
        errors.append(terms.standard_error([own], held_out.sizes))
    assert errors[1] == pytest.approx(errors[0], rel=0.2)


@pytest.mark.parametrize("metric", ["ridge", "match_units"])
def test_with_two_groups_to_a_fold_the_variance_is_nadeau_and_bengios(metric):
    x, responses = study(images=40, units=20)
    brain = brain_of({"a": responses["a"]}, groups=list("abcdefghij" * 4))
    held_out = result_of(metric, x, brain.responses, groups=brain.groups).held_out
    folds = [5 * held_out.share(0, [fold]).terms.score for fold in range(5)]
    found = scorer_of(brain, [metric])({"x": x}).evidence[metric]
    assert np.square(found.crossfit.images).sum() == pytest.approx(
        np.var(folds, ddof=1) * (1 / 5 + 1 / 4)
    )
    assert found.clusters == 5


@pytest.mark.parametrize("images", [4, 16])
def test_the_small_fold_factor_restores_the_variance_of_r(images):
    x, y = stats.zscore(np.random.default_rng(0).normal(size=(2, 40_000, images)), 2) / images**0.5
    r = (x * y).sum(axis=1, keepdims=True)
    influences = (x * y - r * (x**2 + y**2) / 2) * small_fold_factor(images)
    assert np.square(influences).sum(axis=1).mean() == pytest.approx(r.var(), rel=0.03)


@pytest.mark.parametrize("parts", [2, 5, 20])
def test_what_choosing_between_two_equal_layers_adds(parts):
    half_lead = np.random.default_rng(0).normal(size=(100_000, parts))
    chosen = half_lead * np.sign(half_lead.sum(axis=1, keepdims=True) - half_lead)
    assert chosen.mean(axis=1).var() * parts == pytest.approx(1 + added_by_choosing(parts), 0.03)


def test_groups_are_shuffled_whole():
    cluster = np.array([0, 1, 2, 0, 1, 2, 3, 4, 5, 5, 5])
    order = shuffled(cluster, np.random.default_rng(1))
    assert sorted(order) == list(range(11)) and (order != np.arange(11)).any()
    together = cluster[:, None] == cluster
    np.testing.assert_array_equal(together[np.ix_(order, order)], together)
