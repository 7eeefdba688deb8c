"""Small seeded runs of benchmarks/calibration.py, in which all models are equally good."""

import calibration
import numpy as np
import pandas as pd
import pytest
import torch
from worlds import Setting


@pytest.fixture(autouse=True)
def one_thread(request):
    threads = torch.get_num_threads()
    request.addfinalizer(lambda: torch.set_num_threads(threads))
    torch.set_num_threads(1)


def studies(setting, metrics, count, depths):
    return pd.concat(calibration.study(setting, seed, metrics, depths) for seed in range(count))


@pytest.mark.parametrize(
    ("setting", "metrics"),
    [
        (Setting("alike", 2, 50), ["rsa"]),
        (Setting("alike", 2, 50), ["ridge"]),
        (Setting("alike", 2, 50), ["match_units", "match_voxels"]),
        (Setting("alike", 1, 40, 10), ["rsa", "ridge", "match_voxels"]),
    ],
)
def test_standard_errors_are_the_true_ones_and_intervals_cover(setting, metrics):
    """Thirty studies of five models tell the true standard error to about 7%."""
    table = studies(setting, metrics, 30, (1, 1, 1, 1, 2))
    assert (calibration.rates(table, ["metric"])["coverage"] >= 0.9).all()
    for metric, rows in table.groupby("metric"):
        # The models' scores less their study's mean do not all rest on the reference's luck.
        true = 2 * rows.groupby("seed")["difference"].agg(lambda x: np.var([0, *x], ddof=1)).mean()
        assert 0.8 < np.sqrt(np.square(rows["se"]).mean() / true) < 1.25, metric


def test_equal_models_fool_the_papers_test_but_not_the_intervals():
    """At 5%, 6 errors in 40 have a chance of 1.4%."""
    table = studies(Setting("alike", 8, 40), ["rsa"], 40, (1, 1, 1, 4))
    errors = calibration.rates(table, ["metric"]).loc["rsa"]
    assert max(errors["family-wise"], errors["of all pairs"]) < 6 / 40 < errors["the paper's"]
