import numpy as np
import pandas as pd
import pytest

from striate.config import loading
from striate.datasets.nsd import layout
from striate.datasets.reliability import explainable
from striate.datasets.responses import average_repeats
from striate.studies.mendki.replication import ALEXNET, COUNTS, replication


def test_the_ceiling_from_repeats_is_that_from_the_true_ncsnr():
    random, ncsnr = np.random.default_rng(0), np.array([0.3, 0.6, 2.0])
    stimuli = list(map(str, range(4000)))
    rows = np.r_[np.tile(np.arange(4000), 2), np.arange(2000)]  # two or three repeats
    trials = (ncsnr * random.normal(size=(4000, 3)))[rows] + random.normal(size=(len(rows), 3))
    shown = [stimuli[row] for row in rows]
    expected = ncsnr**2 / (ncsnr**2 + (1 / 2 + 1 / 3) / 2)
    stated = explainable(average_repeats(trials, shown, stimuli, ncsnr=ncsnr))
    assert stated == pytest.approx(expected)
    assert explainable(average_repeats(trials, shown, stimuli)) == pytest.approx(expected, abs=0.04)
    assert explainable(average_repeats(trials[:4000], stimuli, stimuli)) is None


def test_a_replication_pairs_subjects_by_name_and_names_the_settings_that_differ():
    data = pd.DataFrame({"subject": layout.SUBJECTS, **COUNTS})[::-1]
    layers = {"features.1": np.zeros(8), "features.2": np.add(ALEXNET["rsa"], 0.01)}
    scores = pd.DataFrame(
        {"subject": layout.SUBJECTS, "metric": "rsa", "layer": layer, "score": values}
        for layer, values in layers.items()
    ).explode(["subject", "score"])[::-1]
    settings = loading.load(
        {
            "dataset": "nsd",
            "models": ["alexnet"],
            "standardize": "per_fold",
            "near_duplicates": "ignore",
        }
    )
    table = replication(data, scores, settings).set_index("quantity")
    assert (len(table), table["measured"].count()) == (48, 32)
    assert table.loc[list(COUNTS), "difference"].tolist() == [0] * 24
    assert set(table.loc[list(COUNTS), "settings_that_differ"]) == {""}
    own = table.loc["alexnet features.2 rsa"]
    assert own["difference"].tolist() == pytest.approx([0.01] * 8)
    assert set(own["settings_that_differ"]) == {"crop"}
