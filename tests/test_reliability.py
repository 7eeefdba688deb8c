"""`min_reliability` chooses units by the data that are scored. Simulated, so the truth is known."""

import numpy as np
import pytest

from striate.datasets.reliability import Variances, ceiling, explainable, keep_reliable
from striate.datasets.responses import Responses, average_repeats

IDS = list(map(str, range(60)))


def recorded(r, seed=0):
    """The signal, and units whose mean of three repeats correlates by `r` with it."""
    random = np.random.default_rng(seed)
    signal = random.normal(size=(len(IDS), len(r)))
    trials = r * signal + np.sqrt(3 * (1 - r**2)) * random.normal(size=(3, *signal.shape))
    return signal, average_repeats(trials.reshape(-1, len(r)), IDS * 3, IDS)


def test_reliability_is_the_r_between_two_experiments():
    _, data = recorded(np.full(400, 0.8))
    assert Variances(data).reliability().mean() == pytest.approx(0.8**2, abs=0.02)


@pytest.mark.parametrize("r", [np.full(300, 0.45), np.linspace(0, 0.8, 300)])
def test_the_ceiling_is_what_the_true_signal_scores_on_the_chosen_units(r, tmp_path):
    """From those units alone, the first would be 0.15 too high."""
    errors = []
    for seed in range(4):
        signal, data = recorded(r, seed)
        keep_reliable(data, 0.3).save(tmp_path / "a.h5")
        kept = Responses.load(tmp_path / "a.h5")
        pairs = zip(signal.T[kept.voxels], kept.responses.T, strict=True)
        true = np.array([np.corrcoef(pair)[0, 1] for pair in pairs])
        errors.append([ceiling(kept).r - true.mean(), (explainable(kept) - true**2).mean()])
    np.testing.assert_allclose(np.mean(errors, axis=0), 0, atol=0.03)


def test_the_luckiest_of_pure_noise_are_not_shown_to_be_reliable():
    _, data = recorded(np.zeros(300))
    kept = keep_reliable(data, 0.3)
    assert len(kept.voxels) > 5
    assert ceiling(kept).p == pytest.approx(ceiling(data).p) and ceiling(kept).p > 0.05
