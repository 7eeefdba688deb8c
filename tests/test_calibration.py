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


def estimated_over_true_error(rows):
    # The spread of a study's models does not all rest on the reference's luck.
    true = 2 * rows.groupby("seed")["difference"].agg(lambda x: np.var([0, *x], ddof=1)).mean()
    return np.sqrt(np.square(rows["se"]).mean() / true)


@pytest.mark.parametrize("metrics", [["rsa"], ["ridge"], ["match_units", "match_voxels"]])
def test_standard_errors_are_the_true_ones_and_intervals_cover(metrics):
    """With one subject, all rests on the images. Thirty studies tell the true error to about 7%."""
    table = studies(Setting("alike", 1, 50), metrics, 30, (1, 1, 1, 1, 2))
    assert (calibration.rates(table, ["metric"])["coverage"] >= 0.9).all()
    for metric, rows in table.groupby("metric"):
        assert 0.8 < estimated_over_true_error(rows) < 1.25, metric


def test_ten_groups_give_intervals_that_cover():
    table = studies(Setting("alike", 1, 30, 10), ["rsa", "ridge", "match_voxels"], 20, (1, 1, 1, 1))
    assert (calibration.rates(table, ["metric"])["coverage"] >= 0.9).all()
    assert min(estimated_over_true_error(rows) for _, rows in table.groupby("metric")) > 0.8


def test_equal_models_fool_the_papers_test_but_not_the_intervals():
    """At 5%, 6 errors in 40 have a chance of 1.4%."""
    table = studies(Setting("alike", 8, 40), ["rsa"], 40, (1, 1, 1, 4))
    errors = calibration.rates(table, ["metric"]).loc["rsa"]
    assert max(errors["family-wise"], errors["of all pairs"]) < 6 / 40 < errors["the paper's"]
