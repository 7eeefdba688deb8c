"""What a model adds to a control: against outside libraries, and in simulations."""

import numpy as np
import pandas as pd
import pytest
import torch
from himalaya.kernel_ridge import MultipleKernelRidgeCV
from literal_protocol import ALPHAS, centred, paired_r, rdm, standardize
from scipy.stats import rankdata
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut

import striate
from striate import InputError
from striate.inference.beyond import OF_CONTROL, OF_MODEL
from striate.metrics.ridge.banded import WEIGHTS, coefficients
from striate.metrics.rsa.partial import partial_correlation
from striate.metrics.rsa.rdm import matrices


def world(seed, images=60, voxels=20, subjects=4):
    """Simulated voxels that two independent sources drive."""
    random = np.random.default_rng(seed)
    first, second = random.normal(size=(2, images, 8))
    both = np.hstack([first, second])
    responses = {
        f"s{number}": both @ random.normal(size=(16, voxels))
        + 2 * random.normal(size=(images, voxels))
        for number in range(subjects)
    }
    return random, first, second, responses


def beyond(models, responses, metrics, control="control", **settings):
    settings = {"reference": None, "beyond": [control], "metrics": metrics} | settings
    return striate.compare(models, responses, **settings).beyond.set_index(["metric", "model"])


def literal_partial(x, y, given):
    """The correlation of what a regression on the control's ranks leaves of the other two's."""
    ranks = np.column_stack([rankdata(rdm(each)) for each in (x, y, given)])
    design = np.column_stack([np.ones(len(ranks)), ranks[:, 2]])
    left = ranks[:, :2] - design @ np.linalg.lstsq(design, ranks[:, :2])[0]
    return np.corrcoef(left.T)[0, 1]


def test_the_gain_under_rsa_is_the_partial_spearman_correlation():
    random, first, second, responses = world(0, images=24)
    wide = np.maximum(np.hstack([first, second]) @ random.normal(size=(16, 200)), 0)
    table = beyond({"control": first + 1, "wide": wide}, responses, ["rsa", "rsa_centered"])
    for metric, prepared in ("rsa", np.asarray), ("rsa_centered", centred):
        ours, theirs = prepared(wide), prepared(first + 1)
        expected = [
            np.mean([literal_partial(x, y, given) for y in responses.values()])
            for x, given in [(ours, theirs), (theirs, ours)]
        ]
        found = table.loc[(metric, "wide"), ["gain", "gain_of_control"]].astype(float)
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_an_images_influence_on_a_partial_correlation_is_what_leaving_it_out_shows():
    random, first, second, responses = world(1, images=80)
    layers = first + second, responses["s0"], first + random.normal(size=first.shape)
    rdms = [matrices(x, ["rdm"], torch.device("cpu"))["rdm"] for x in layers]
    rho, influence = partial_correlation(*rdms)
    rests = (np.delete(np.arange(80), image) for image in range(80))
    lost = [rho - partial_correlation(*(x.of(rest) for x in rdms))[0] for rest in rests]
    own = influence.sum(axis=0) + influence.sum(axis=1)
    assert np.abs(own - lost).max() < 0.1 * np.abs(lost).max()


def himalayas_test_r(layers, y, groups, weights):
    """Of one voxel, since himalaya gives each its own weights."""
    scores = []
    for train, test in GroupKFold(5, shuffle=True, random_state=42).split(y, groups=groups):
        limit = len(train) ** 0.5
        scaled = [standardize(x, by=x[train]).clip(-limit, limit) for x in layers]
        kernels = np.array([x @ x[train].T for x in scaled])
        traces = [np.trace(kernel[train]) for kernel in kernels]
        search = {
            "n_iter": np.array([coefficients(weight, *traces) for weight in weights]),
            "alphas": ALPHAS[5:],  # it needs more precision than it has for the smallest
            "progress_bar": False,
        }
        inner = list(LeaveOneGroupOut().split(train, groups=groups[train]))
        model = MultipleKernelRidgeCV(
            "precomputed", solver_params=search, cv=inner, fit_intercept=True
        )
        model.fit(kernels[:, train], y[train])
        scores.append(paired_r(np.asarray(model.predict(kernels[:, test])), y[test]).item())
    return np.mean(scores)


def test_the_joint_fit_is_himalayas():
    random, first, second, responses = world(2, images=50, voxels=1, subjects=1)
    wide = np.maximum(second @ random.normal(size=(8, 300)), 0)
    groups = np.array([f"g{image % 10}" for image in range(50)])
    row = beyond({"control": first, "wide": wide}, responses, ["ridge"], groups=list(groups)).iloc[
        0
    ]
    both, control, model = (
        himalayas_test_r([wide, first], responses["s0"], groups, weights)
        for weights in (WEIGHTS, [0], [1])
    )
    assert 0 < row["weight"] < 1
    np.testing.assert_allclose(
        [row["gain"], row["gain_of_control"]], [both - control, both - model], atol=1e-4
    )


@pytest.fixture(scope="module")
def simulated():
    random, first, second, responses = world(3, images=100)
    models = {
        "control": {"noise": random.normal(size=first.shape), "true": first},
        "second": {"true": second, "noise": random.normal(size=first.shape)},
        "mixture": first @ random.normal(size=(8, 30)) + random.normal(size=(100, 30)),
        "copy": first.copy(),
    }
    return beyond(models, responses, ["rsa", "ridge"], note="simulated")


def test_a_second_true_source_gains_and_a_noisy_mixture_of_the_control_does_not(simulated):
    ridge = simulated.loc["ridge"]
    assert ridge.loc["second", "family_low"] > 0.1 < ridge.loc["second", "family_low_of_control"]
    assert abs(ridge.loc["mixture", "gain"]) < 0.01 and ridge.loc["mixture", "verdict"] != "above"
    assert simulated.loc[("rsa", "second"), "verdict"] == "above"
    assert set(ridge["layers_of_control"]) == {"true"} == {ridge.loc["second", "layers"]}
    assert set(simulated["data"]) == {"simulated"}


def test_a_copy_of_the_control_adds_nothing_either_way(simulated):
    copy = simulated.xs("copy", level="model")
    np.testing.assert_allclose(copy[["gain", "gain_of_control"]], 0, atol=1e-6)
    assert set(copy["verdict"]) | set(copy["verdict_of_control"]) == {"undecided"}


def test_a_control_that_is_not_among_the_models_appears_only_in_beyond():
    random, first, second, responses = world(4, images=20)
    images = random.integers(0, 256, (20, 16, 16, 3), np.uint8)
    models, settings = {"a": first, "b": second}, {"reference": "a", "metrics": ["rsa", "cka"]}
    found = striate.compare(models, responses, images, **settings)
    without = striate.compare(models, responses, images, beyond=[], **settings)
    pairs = set(zip(found.beyond["model"], found.beyond["control"], strict=True))
    assert pairs == {("a", "luminance_contrast"), ("b", "luminance_contrast"), ("b", "a")}
    assert set(found.beyond["metric"]) == {"rsa"}
    assert without.beyond.empty and "beyond" not in without.figures
    for name in ("scores", "summary", "pairs"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(without, name))
    titles = [axes.get_title("left") for axes in found.plot("beyond").axes]
    assert titles[0].startswith("Control: luminance_contrast, ")
    assert titles[1:] == ["Control: a, in its layer features"]


def test_what_one_control_adds_to_another_is_the_same_in_both_rows():
    random, first, second, responses = world(7, images=20)
    models = {"a": first, "b": second, "c": random.normal(size=first.shape)}
    table = beyond(models, responses, ["rsa"], beyond=["a", "b"]).loc["rsa"]
    assert table.loc["a", OF_MODEL].tolist() == table.loc["b", OF_CONTROL].tolist()


def test_too_few_images_give_rows_without_a_gain():
    _, first, second, responses = world(5, images=12)
    table = beyond({"control": first, "other": second}, responses, ["rsa", "ridge"])
    assert table["gain"].isna().to_dict() == {("rsa", "other"): True, ("ridge", "other"): False}


def test_an_unknown_control_is_refused():
    _, first, _, responses = world(6, images=12)
    with pytest.raises(InputError, match=r"`beyond`.*Did you mean 'pixels'"):
        beyond({"a": first}, responses, ["rsa"], control="pixel")
