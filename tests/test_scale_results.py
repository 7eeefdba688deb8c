"""The one-shot rule, the verdicts and the figures, on results whose answers are known."""

import numpy as np
import pytest
import scale_data
import torch
from matplotlib.text import Text
from sklearn.metrics import roc_auc_score

from striate import InputError
from striate.studies.scale import evaluation, figures, oneshot, tables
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


def test_the_interval_is_the_binomial_one():
    assert oneshot.interval(np.arange(100) % 2) == pytest.approx((0.402, 0.598), abs=0.011)


def study(accuracy, bands, best):
    tests = {run: {"digits": 1000, "accuracy": accuracy(run), "bands": []} for run in MODELS}
    for run in FIGURES["bands"][1]:
        tests[run]["bands"] = (1000 * np.eye(16, dtype=int)[bands]).tolist()
    r = {run: correlations(0.5 if run == best else 0.1) for run in [*MODELS, CONTROL]}
    point = {"step": 1, "training_loss": 1, "validation_loss": 1, "validation_accuracy": 0.5}
    return {
        "accuracy": tables.accuracy(tests),
        "bands": tables.bands(tests),
        "hangul_trials": tables.trials(r, list(map(str, range(27)))).assign(stimuli="substitutes"),
        "hangul": tables.hangul(r),
        "curves": tables.curves(
            {x: {"curve": [point], "device": "", "precision": ""} for x in MODELS}
        ),
    }


def narrow(run, below=0.1, above=0.1):
    low, high = np.log2(MODELS[run].scales)[[0, -1]] - 1
    return np.select([low - 0.01 > OCTAVES, high + 0.01 < OCTAVES], [below, above], 0.99)


def as_published(run):
    return narrow(run, *{"chmax": (0.9, 0.9), "hmax": (0.9, 0.9), "enn": (0.3, 0.7)}.get(run, ()))


def reversed_(run):
    return narrow(run, *{"chmax": (), "hmax": (), "enn": (0.99, 0.8)}.get(run, (0.9, 0.9)))


@pytest.fixture(scope="module")
def published():
    return study(as_published, np.arange(17).clip(max=15), "chmax")


def verdicts(made):
    return claims(Tables(made["accuracy"], made["bands"], made["hangul_trials"]))


def test_every_claim_can_be_supported_contradicted_or_undecided(published):
    assert verdicts(published)["verdict"].tolist() == ["supported"] * 7
    assert "3.92 bands per octave" in verdicts(published)["evidence"][5]
    assert set(verdicts(study(reversed_, [8] * 17, "hmax"))["verdict"]) == {"contradicted"}
    unlearned = published | {"accuracy": published["accuracy"].assign(accuracy=0.3)}
    assert set(verdicts(unlearned)["verdict"]) == {"undecided"}
    partial = verdicts(published | {"accuracy": published["accuracy"].query("run != 'hmax'")})
    assert (
        partial.query("verdict == 'undecided'")["evidence"].str.startswith("HMAX is not").sum() == 2
    )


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
