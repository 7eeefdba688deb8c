"""The one-shot rule, the verdicts and the figures, on results whose answers are known."""

import numpy as np
import pytest
import scale_data
import torch
from matplotlib.text import Text
from scipy import stats
from sklearn.metrics import roc_auc_score

from striate import InputError
from striate.studies.scale import evaluation, figures, oneshot, presets, tables
from striate.studies.scale.captions import FIGURES, captions
from striate.studies.scale.claims import Tables, claims
from striate.studies.scale.presets import CONTROL, LETTER_SIZES, MODELS, SCALES

OCTAVES = np.log2(SCALES) - 1


def correlations(gap, seed=0):
    return np.random.default_rng(seed).normal([gap, 0], 0.1, (5, 27, 2))


def test_similarities_are_pearsons_r_in_the_order_of_the_conditions():
    letters = {size: torch.randint(256, (3, 2, 4, 4), dtype=torch.uint8) for size in LETTER_SIZES}
    letters["2°"][2] = 7
    r = np.array(evaluation.similarities(lambda pixels: pixels, letters))
    expected = np.corrcoef(letters["5°"][1, 0].flatten(), letters["30′"][1].flatten(1))[0, 1:]
    np.testing.assert_allclose(r[tables.CONDITIONS.index("5° / 30′"), 1], expected, atol=1e-6)
    np.testing.assert_allclose(r[0, :, 0], 1)
    assert not r[1:3, 2].any()


def test_each_pair_is_scored_by_the_best_threshold_of_the_others():
    r, expected = correlations(0.1)[:2, :9].round(2), []
    for pair in range(9):
        others = [trial for rows in r for n, trial in enumerate(rows) if n != pair]
        values = sorted({value for trial in others for value in trial})
        limits = [(values[n] + values[n + 1]) / 2 for n in range(len(values) - 1)]
        scores = [sum(int(a > limit) + int(b <= limit) for a, b in others) for limit in limits]
        best = [limit for limit, score in zip(limits, scores, strict=True) if score == max(scores)]
        limit = best[len(best) // 2]
        expected.append([(int(a > limit) + int(b <= limit)) / 2 for a, b in r[:, pair]])
    assert oneshot.held_out(r).T.tolist() == expected
    assert oneshot.roc_area(r) == pytest.approx(roc_auc_score([1, 0] * 18, r.ravel()))


def test_noise_and_dead_features_score_at_chance():
    noise = [oneshot.held_out(correlations(0, seed)[:1]).mean() for seed in range(200)]
    assert np.mean(noise) == pytest.approx(0.5, abs=0.02)
    assert oneshot.held_out(np.zeros((5, 27, 2))).mean() == 0.5


def test_with_one_seed_the_interval_is_the_paired_t_interval():
    a, b = np.random.default_rng(0).random((2, 1, 27))
    assert oneshot.interval(a) == pytest.approx(stats.ttest_1samp(a[0], 0).confidence_interval())
    assert oneshot.interval(a, b) == pytest.approx(stats.ttest_rel(*a, *b).confidence_interval())
    assert oneshot.interval(np.full((3, 27), 0.5)) == (0.5, 0.5)


@pytest.mark.parametrize("seed_sd", [0, 0.03, 0.1])
def test_the_interval_of_a_lead_holds_over_new_seeds_and_pairs(seed_sd):
    normal, covered = np.random.default_rng(0).normal, []
    for _ in range(1000):
        a, b = (
            normal(0, seed_sd, (2, 3, 1)) + normal(0, 0.1, (2, 1, 27)) + normal(0, 0.1, (2, 3, 27))
        )
        low, high = oneshot.interval(a, b)
        covered.append(low < 0 < high)
    assert np.mean(covered) >= 0.95


def study(accuracy, bands, best, seeds=2):
    """`best` holds the trainings that do well on the letters."""
    keys = presets.trainings(scale_data.config(seeds=seeds)["scale"]).values()
    counts = (1000 * np.eye(16, dtype=int)[bands]).tolist()
    tests = {
        (run, seed): {
            "digits": 1000,
            "accuracy": accuracy(run),
            "bands": counts if run in FIGURES["bands"][1] else [],
        }
        for run, seed in keys
    }
    r = {key: correlations(0.5 if key in best else 0.1) for key in [*keys, (CONTROL, 0)]}
    point = {"step": 1, "training_loss": 1, "validation_loss": 1, "validation_accuracy": 0.5}
    return {
        "accuracy": tables.accuracy(tests),
        "bands": tables.bands(tests),
        "hangul_trials": tables.trials(r, list(map(str, range(27)))).assign(stimuli="substitutes"),
        "hangul": tables.hangul(r),
        "curves": tables.curves(
            {x: {"curve": [point], "device": "", "precision": ""} for x in keys}
        ),
    }


def narrow(run, below=0.1, above=0.1):
    low, high = np.log2(MODELS[run].scales)[[0, -1]] - 1
    return np.select([low - 0.01 > OCTAVES, high + 0.01 < OCTAVES], [below, above], 0.99)


def as_published(run):
    outside = {"chmax": (0.9, 0.9), "hmax_pyramid": (0.8, 0.8), "enn": (0.3, 0.7)}
    return narrow(run, *outside.get(run, ()))


def reversed_(run):
    return narrow(run, *{"chmax": (), "hmax_pyramid": (), "enn": (0.99, 0.8)}.get(run, (0.9, 0.9)))


@pytest.fixture(scope="module")
def published():
    return study(as_published, np.arange(17).clip(max=15), [("chmax", 0), ("chmax", 1)])


def verdicts(made):
    return claims(Tables(made["accuracy"], made["bands"], made["hangul_trials"]))


def test_every_claim_can_be_supported_contradicted_or_undecided(published):
    assert verdicts(published)["verdict"].tolist() == ["supported"] * 7
    assert "3.92 (seeds: 3.92 to 3.92)" in verdicts(published)["evidence"][5]
    assert set(verdicts(study(reversed_, [8] * 17, [("hmax", 0)]))["verdict"]) == {"contradicted"}
    unlearned = published | {"accuracy": published["accuracy"].assign(accuracy=0.3)}
    assert set(verdicts(unlearned)["verdict"]) == {"undecided"}
    partial = published | {"accuracy": published["accuracy"].query("run != 'hmax_pyramid'")}
    reasons = verdicts(partial).query("verdict == 'undecided'")["evidence"]
    assert reasons.tolist() == ["HMAX (pyramid) is not among `scale.models`."] * 2


def test_the_verdict_on_hmax_is_the_pyramids_and_says_what_learning_adds(published):
    evidence = verdicts(published)["evidence"][1]
    assert "+10.0 points far outside and +0.0 within" in evidence
    assert "HMAX (filter sizes) keeps 0%" in evidence
    alone = verdicts(published | {"accuracy": published["accuracy"].query("run == 'hmax_pyramid'")})
    assert alone["verdict"][1] == "supported" and "CHMAX" not in alone["evidence"][1]


def test_one_lucky_seed_decides_nothing():
    made = study(as_published, np.arange(17).clip(max=15), [("chmax", 0)])
    unlucky = {
        name: made[name].eval("run == 'chmax' and seed == 1") for name in ("accuracy", "bands")
    }
    made["accuracy"].loc[unlucky["accuracy"], "accuracy"] = narrow("chmax")
    made["bands"].loc[unlucky["bands"], "band"] = 8
    assert verdicts(made).query("verdict == 'undecided'").index.tolist() == [0, 5, 6]
    lucky = verdicts({name: made[name].query("seed == 0") for name in made if name != "hangul"})
    assert set(lucky["verdict"]) == {"supported"} and "about one seed" in lucky["evidence"][6]

    row = made["hangul"].query("run == 'chmax' and condition == 'all'").squeeze()
    seeds = made["hangul_trials"].query("run == 'chmax'").groupby("seed")["accuracy"].mean()
    assert (row["seeds"], row["accuracy"]) == (2, pytest.approx(seeds.mean()))
    assert row["low"] < seeds.min() < seeds.max() <= row["high"] == 1
    dots = figures.draw("hangul_bars", made, scale_data.config(seeds=2)).axes[0].lines
    assert any(list(line.get_xdata()) == pytest.approx(seeds.tolist()) for line in dots)


def test_a_runs_first_seed_keeps_the_name_that_the_zoo_reads():
    scale = scale_data.config(preset="cpu", seed=5, models=["chmax", "enn"])["scale"]
    seeds = {name: presets.setup(scale, name).seed for name in presets.trainings(scale)}
    assert seeds == {"chmax": 5, "chmax.seed6": 6, "chmax.seed7": 7, "enn": 5}
    assert list(presets.trainings(scale | {"seeds": 1})) == ["chmax", "enn"]


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_says_that_it_is_reduced_and_keeps_a_users_text(published, name):
    config = scale_data.config(preset="cpu", steps=7, hangul="$x_^$")
    figure = figures.draw(name, published, config)
    figure.draw_without_rendering()
    words = " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())
    assert "(reduced size, but with steps: 7)" in words and "7 steps of 32" in words
    assert "mathdefault" not in words
    assert ("stimuli from $x_^$" in words) == name.startswith("hangul")
    assert not any(x.get_parse_math() for x in figure.findobj(Text) if "$x" in x.get_text())


def test_only_figures_with_a_model_to_show_are_promised():
    promised = captions(scale_data.config(models=["hmax"]))
    assert list(promised) == ["models", "hangul_conditions", "hangul_bars"]
    assert "substitute stimuli" in promised["hangul_bars"]
    with pytest.raises(InputError, match="Did you mean 'vgg16_1-4'"):
        captions(scale_data.config(models=["vgg16_1to4"]))
