"""Noise ceilings on simulated voxels whose true ceiling is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from test_claims import described, scores_of

from striate.datasets.recordings import Recordings
from striate.datasets.reliability import ceiling
from striate.datasets.responses import average_repeats
from striate.inference import summary as results
from striate.inference.best_layer import summarize
from striate.inference.normalization import normalized_scores
from striate.metrics import ceilings, chosen_metrics
from striate.metrics.rsa.matrices import Matrix


def recorded(r, images=60, seed=0, common=0.0, lost=0.0, unit=1.0):
    """Voxels whose mean of three repeats correlates by `r` with their signal.

    A share of the noise is `common` to all voxels, and a share of the later repeats is `lost`.
    """
    random, shape = np.random.default_rng(seed), (3, images, len(r))
    noise = (1 - common) ** 0.5 * random.normal(size=shape)
    noise += common**0.5 * random.normal(size=(3, images, 1))
    trials = r * random.normal(size=shape[1:]) + np.sqrt(3 * (1 - r**2)) * noise
    trials[1:][random.random(trials[1:].shape) < lost] = np.nan
    ids = list(map(str, range(images)))
    return average_repeats(unit * trials.reshape(-1, len(r)), ids * 3, ids)


def ridges(r, **options):
    found = {str(seed): ceiling(recorded(r, seed=seed, **options)) for seed in range(8)}
    return ceilings.of_voxels(found)


@pytest.mark.parametrize("options", [{}, {"common": 0.5}, {"lost": 0.4}, {"images": 20}])
def test_ridges_ceiling_is_0_on_pure_noise(options):
    assert (ridges(np.zeros(100), **options)["lower"] == 0).all()


@pytest.mark.parametrize(
    "r",
    [
        np.full(200, 0.45),
        np.full(200, 0.6),
        np.ones(5),
        np.linspace(0, 0.8, 200),
        np.arange(200) % 2 * 0.7,
    ],
    ids=["weak", "reliable", "noiseless", "spread", "half noise"],
)
def test_ridges_ceiling_is_the_voxels_true_r(r):
    assert ridges(r)["lower"].mean() == pytest.approx(r.mean(), abs=0.03)


def test_lost_trials_lower_the_ceiling_by_the_noise_that_they_leave():
    share = 0.4**2 + 2 * 0.4 * 0.6 / 2 + 0.6**2 / 3  # of one, two and three repeats
    expected = np.sqrt(0.36 / (0.36 + 3 * 0.64 * share))
    assert ridges(np.full(200, 0.6), lost=0.4)["lower"].mean() == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("r", [np.zeros(400), np.full(400, 0.6), np.arange(400) % 2 * 0.6])
def test_so_is_the_ceiling_from_nsds_estimates(r):
    """The plain root of `ncsnr`'s explainable variance is 0.05 for pure noise."""
    ratios = np.random.default_rng(0).f(10_000, 20_000, len(r)) / (1 - r**2)
    data = replace(recorded(r), ncsnr=np.sqrt((ratios - 1).clip(min=0) / 3))
    assert ceilings.of_voxels({"a": ceiling(data)})["lower"].item() == pytest.approx(
        r.mean(), abs=0.01
    )


def summary_with(table, subjects):
    scores = scores_of({"hmax": 0.01}, table["metric"].unique(), subjects)
    summary = summarize(scores, described(["hmax"]), "hmax")
    summary = results.with_controls(summary, scores, table, pd.DataFrame())
    return summary.iloc[0], normalized_scores(scores, table)


@pytest.mark.parametrize("subjects", [2, 5])
@pytest.mark.parametrize("signal", [0, 2])
def test_only_subjects_that_are_shown_to_agree_give_normalised_scores(subjects, signal):
    lower = []
    for random in map(np.random.default_rng, range(4)):
        patterns = signal * random.normal(size=(30, 20)) + random.normal(size=(subjects, 30, 20))
        rdms = {str(s): Matrix(1 - np.corrcoef(y)) for s, y in enumerate(patterns)}
        row, each = summary_with(ceilings.of_rdms(rdms, chosen_metrics(["rsa"])), subjects)
        if signal:
            np.testing.assert_allclose([row.normalized, *each], 0.01 / row.ceiling)
        else:
            assert np.isnan([row.normalized, *each]).all() and "not shown" in row.warning
        lower.append(row.ceiling)
    assert max(lower) > 0  # so its sign alone would not do


def test_a_subject_of_pure_noise_has_no_normalised_ridge_score_and_is_named():
    found = {"0": ceiling(recorded(np.full(50, 0.6))), "1": ceiling(recorded(np.zeros(50)))}
    row, each = summary_with(ceilings.of_voxels(found), 2)
    assert each.isna().tolist() == [False, True]
    assert np.isnan([row.normalized, row.ceiling, row.ceiling_high]).all()
    assert "ridge's noise ceiling is not shown to be above 0 for 1, so" in row.warning


def test_a_ceilings_standard_error_is_its_spread_over_samples_of_images(monkeypatch):
    """The subjects see the same few causes, so a sample of images moves all of them alike."""
    monkeypatch.setattr(ceilings, "SHUFFLES", 1)
    random, ids, tables = np.random.default_rng(0), list(map(str, range(40))), []
    weights = random.choice([-0.5, 0.5], size=(3, 4, 20))
    for _ in range(40):
        signals = random.normal(size=(40, 4)) @ weights
        trials = np.tile(signals, (1, 3, 1)) + random.normal(size=(3, 120, 20))
        subjects = {str(s): average_repeats(y, ids * 3, ids) for s, y in enumerate(trials)}
        table = ceilings.noise_ceilings(
            Recordings(ids, subjects), chosen_metrics(["rsa", "ridge"])
        ).table
        tables.append(table.groupby("metric")[["lower", "se_images"]].mean())
    found = pd.concat(tables).groupby("metric")
    np.testing.assert_allclose(found["se_images"].mean(), found["lower"].std(), rtol=0.3)
