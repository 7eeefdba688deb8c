"""Families of comparisons, and the verdicts between models, against chance and the ceiling."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from test_claims import compared
from test_gpu import macaque
from test_inference import brain_of, scorer_of
from test_own_metric import pearson, pearson_of_squares

import striate
from striate.inference.cautions import may_be_mispaired
from striate.inference.comparisons import Comparison, Estimate
from striate.inference.families import Family
from striate.metrics import METRICS


def against_one(rivals, degrees_of_freedom=1e9):
    weights = np.hstack([-np.ones((rivals, 1)), np.eye(rivals)])
    return Family(weights, np.eye(1 + rivals), degrees_of_freedom, 0)


def test_the_correction_is_dunnetts_against_a_reference_and_tukeys_for_all_pairs():
    reference, *rivals = np.random.default_rng(0).normal(size=(15, 2000))
    rivals[0] += 0.12
    dunnett = stats.dunnett(*rivals, control=reference, rng=0)
    found = [against_one(14).corrected(2 * stats.norm.sf(abs(t))) for t in dunnett.statistic]
    np.testing.assert_allclose(found, dunnett.pvalue, rtol=0.05, atol=5e-4)
    first, second = np.triu_indices(15, 1)
    level = Family(np.eye(15)[first] - np.eye(15)[second], np.eye(15), 1e9, 0).level
    tukey = stats.studentized_range.isf(0.05, 15, np.inf) / 2**0.5
    assert stats.norm.isf(level / 2) == pytest.approx(tukey, rel=0.005)


def test_copies_count_once_and_few_degrees_of_freedom_approach_bonferronis_rule():
    copies = Family(np.tile([1.0, -1], (10, 1)), np.eye(2), 1e9, 0)
    assert copies.level == pytest.approx(0.05, rel=0.05)
    assert against_one(14).level > against_one(14, 3).level > against_one(14, 1).level
    assert against_one(14, 1).level == pytest.approx(0.05 / 14)


@pytest.mark.parametrize(
    ("value", "tests", "verdict"),
    [
        (3, 1, "above"),
        (-3, 1, "below"),
        (3, 10, "undecided"),
        (0.6, 1, "tie"),
        (0.7, 1, "undecided"),
    ],
)
def test_verdicts(value, tests, verdict):
    """With 7 degrees of freedom, 2.5% of t lies above 2.36, and 0.25% above 4.03."""
    assert Estimate(value, 1, 7, against_one(tests, 7)).verdict(margin=3) == verdict


def test_p_interval_and_verdict_agree_and_the_models_order_does_not_matter():
    comparison = compared({f"m{k}": 0.3 + k / 1000 for k in range(15)})
    names = list(comparison.evidence)
    table = comparison.table("m0", names[1:])
    decided = table["verdict"] == "above"
    assert 0 < decided.sum() < 14
    assert decided.equals(table["p_difference"] < 0.05) and decided.equals(table["family_low"] > 0)
    backwards = Comparison(dict(reversed(comparison.evidence.items())), 0, 0.1)
    pd.testing.assert_frame_equal(backwards.table("m0", names[:0:-1])[::-1], table)
    pd.testing.assert_frame_equal(backwards.pairs(names[::-1]), comparison.pairs(names))


def simulated(images=60, subjects=4):
    random = np.random.default_rng(0)
    true, other = random.normal(size=(2, images, 8))
    signal = np.tile(true, 3)
    responses = {f"s{s}": signal + random.normal(size=signal.shape) for s in range(subjects)}
    twin = true + 0.02 * random.normal(size=true.shape)
    return {"true": true, "twin": twin, "part": true + other, "unrelated": other}, responses


def test_the_summary_and_the_pairs_without_a_reference():
    models, responses = simulated()
    results = striate.compare(models, responses, metrics=["rsa", "cka"], reference=None)
    summary = results.summary.set_index(["metric", "model"])
    assert (summary["score_low"] < summary["score_crossfit"]).all()
    assert (summary["score_crossfit"] < summary["score_high"]).all()
    for metric in ("rsa", "cka"):
        own = summary.loc[metric].loc[list(models)]
        assert own["among_best"].tolist() == [True, True, False, False]
        assert own["verdict_chance"].tolist() == ["above", "above", "above", "undecided"]
    assert summary["verdict_ceiling"]["rsa"]["unrelated"] == "below"
    assert summary["verdict_ceiling"]["cka"].isna().all()
    assert (summary["chance"]["rsa"] == 0).all() and (summary["chance"]["cka"] > 0.1).all()
    assert len(results.pairs) == 2 * 6
    for row in results.pairs.itertuples():
        score = summary["score_crossfit"][row.metric]
        assert row.difference == pytest.approx(score[row.model] - score[row.other])
        assert row.family_low < row.ci_low < row.difference < row.ci_high < row.family_high
    assert not may_be_mispaired(results.summary, results.ceilings)


def test_reliable_responses_that_no_model_explains_may_be_mispaired():
    models, responses = simulated(subjects=2)

    def is_doubted(responses):
        results = striate.compare(models, responses, metrics=["rsa"], reference=None)
        return may_be_mispaired(results.summary, results.ceilings)

    assert not is_doubted(responses)
    assert is_doubted({name: np.roll(y, 1, axis=0) for name, y in responses.items()})
    assert not is_doubted({name: np.roll(y, 1 + int(name[1]), 0) for name, y in responses.items()})


def test_the_ceilings_own_error_counts():
    comparison = compared({"m": 0.3})
    ceiling = pd.DataFrame({"lower": comparison.samples["m"].scores + 0.03, "upper": 0.4})
    verdicts = [
        comparison.over_ceiling(["m"], ceiling.assign(se_images=se))[0].verdict()
        for se in (0, 0.03)
    ]
    assert verdicts == ["below", "undecided"]


def test_the_chance_level_of_cka_is_its_mean_over_all_pairings():
    models, responses = simulated()
    found = scorer_of(brain_of(responses), ["cka"])({"x": models["true"]}).evidence["cka"]

    def spread(x):
        values = np.linalg.eigvalsh(np.cov(x.T))
        return values.sum() / np.linalg.norm(values)

    exact = np.mean([spread(models["true"]) * spread(y) / 59 for y in responses.values()])
    assert found.chance == pytest.approx(exact, rel=0.1)


def assert_knowing_the_groups_is_chance(responses, groups, metrics):
    group, random = np.unique(groups, return_inverse=True)[1], np.random.default_rng(0)
    layer = np.eye(group.max() + 1)[group]
    layer += 0.01 * random.normal(size=layer.shape)
    found = scorer_of(brain_of(responses, groups=groups), metrics)({"x": layer}).evidence
    for metric, evidence in found.items():
        comparison = Comparison({"m": evidence}, 0, 0.1)
        assert comparison.over_chance(["m"])[0].verdict() == "undecided", metric
    return Comparison({"m": found["rsa"]}, 0, 0.1).difference(["m"])


def test_knowing_only_the_groups_earns_a_score_but_is_not_above_chance():
    random, group = np.random.default_rng(1), np.arange(100) % 10
    signal = random.normal(size=(10, 200))[group]
    responses = {name: signal + random.normal(size=signal.shape) for name in "ab"}
    metrics = [*METRICS, pearson, pearson_of_squares]
    assert (
        assert_knowing_the_groups_is_chance(responses, list(map(str, group)), metrics).value > 0.1
    )


def test_nor_is_knowing_the_macaques_clips(real_data):
    _, responses, groups = macaque(real_data / "henaff2021")
    assert assert_knowing_the_groups_is_chance(responses, groups, ["rsa"]).value > 0.05


def test_a_layer_that_only_one_subject_favours_is_not_chosen_for_it():
    random = np.random.default_rng(0)
    common, own = random.normal(size=(2, 60, 6))
    responses = {name: common + 1.5 * random.normal(size=(60, 6)) for name in "abc"} | {"d": own}
    table, found = scorer_of(brain_of(responses), ["ridge"])({"common": common, "own": own})
    scores = table.pivot(index="subject", columns="layer", values="score")
    assert found["ridge"].crossfit.scores[3] == pytest.approx(scores["common"]["d"])


def test_the_macaques_ten_clips_are_doubted_only_if_they_are_mispaired(real_data):
    stimuli, responses, groups = macaque(real_data / "henaff2021")
    images = striate.list_images(real_data / "henaff2021/images")
    pixels = striate.activations("pixels", [images[x] for x in stimuli[::2]])["pixels"][:, ::50]
    for order, is_doubted in (
        (np.arange(220), False),
        (np.random.default_rng(0).permutation(220), True),
    ):
        paired = {name: y[::2] for name, y in responses.items()}
        results = striate.compare({"a": pixels[order]}, paired, groups=groups[::2], metrics=["rsa"])
        assert results.summary["verdict_chance"].item() == "undecided"
        assert may_be_mispaired(results.summary, results.ceilings) == is_doubted


def test_a_pairs_verdict_rests_on_a_wider_error_than_its_plain_interval():
    features = np.random.default_rng(0).normal(size=(2, 60, 12))
    noise = np.random.default_rng(1).normal(size=(8, 60, 12))
    responses = {str(k): features.sum(axis=0) + each for k, each in enumerate(noise)}
    models = dict(zip("ab", features, strict=True))
    pair = striate.compare(models, responses, metrics="rsa").pairs.iloc[0]
    # One pair needs no correction, so all that widens it is the caution.
    assert pair.family_high - pair.family_low > 1.05 * (pair.ci_high - pair.ci_low)
