"""The methods paragraph and the captions say what a run did, and nothing else."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from striate.config import loading as config
from striate.config.study import Study
from striate.datasets.responses import ZSCORED
from striate.io.provenance import versions
from striate.metrics.ridge.regression import ALPHAS
from striate.models import loading
from striate.models.hmax import serre, stages
from striate.models.preprocessing import Preprocessing
from striate.report import methods as wording
from striate.report.captions import captions

ELSEWHERE = {"elsewhere": {"source": "features", "id": "f.npz"}}
TESTS = ("difference", "p_equivalence", "p")


def study(models=("pixels", "resnet18"), dataset=None, **keys):
    keys = {"reference": "pixels", "metrics": ["rsa", "ridge"], "zoo": ELSEWHERE} | keys
    datasets = {"demo": dataset or {}}
    return Study(config.load({"dataset": "demo", "datasets": datasets, "models": [*models]} | keys))


def paragraph(study, units=None, subjects=2, empty=None, notices=(), **overview):
    """Of a made-up run. `empty` has, for columns of the summary, the metrics that lack them."""
    records = {}
    for name in study.models:
        recipe = study.recipe(name)
        records[name] = {"recipe": asdict(recipe), "units": units or {"a": 9, "b": 9}}
        if recipe.source != "features":
            model = loading.Model(recipe, None, Preprocessing(resize=256))
            view = model.view(study.config["crop"], study.dataset.degrees)
            records[name]["preprocessing"] = asdict(view)
    rows = [{"model": x, "metric": metric} for x in study.models for metric in study.metrics]
    summary = pd.DataFrame(rows).assign(score=0.1, ceiling=0.5, note=None, subjects=subjects)
    summary["score_crossfit"] = 0.1
    for column in TESTS:
        summary[column] = np.where(summary["model"] == study.config["reference"], np.nan, 0.1)
    for column, metrics in (empty or {}).items():
        summary.loc[summary["metric"].isin(metrics), column] = np.nan
    data = pd.DataFrame({"subject": [*"abc"[:subjects]], "images": 40, "voxels": 50} | overview)
    provenance = {"models": records, "versions": versions("striate"), "notices": notices}
    return wording.methods(study, {"V1": data}, summary, provenance)[0]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (
            {},
            "vone_alexnet saw the central 224 of 235 px (the image spanned 8.4° and the input 8°)",
        ),
        ({}, "pixels saw the whole at 224 px"),
        (
            {"dataset": {"degrees": 4}},
            "vone_alexnet saw the whole at 112 px, padded with grey to 224",
        ),
        ({"dataset": {"degrees": 8}}, "vone_alexnet and pixels saw the whole at 224 px."),
        (
            {"crop": "checkpoint"},
            "vone_alexnet and pixels saw the central 224 of 256 px (the check",
        ),
    ],
)
def test_each_model_is_said_to_see_what_it_saw(keys, expected):
    assert expected in paragraph(study(["vone_alexnet"], **keys))


def test_features_from_elsewhere_saw_no_image():
    only = study(["elsewhere"], reference=None)
    text = paragraph(only, empty=dict.fromkeys(TESTS, only.metrics))
    assert "features of elsewhere were computed elsewhere" in text and " saw " not in text
    assert "crop" not in captions(only, "V1")["bars"]


def test_pooled_stages_are_named_if_they_were_scored():
    both = study(["hmax", "hmax_1999"])
    assert "averaged to" not in paragraph(both, {"c1": 9})
    text = paragraph(both, {"s1": 9, "s2": 9})
    s1, s2 = stages.S1_SIDE, stages.S2_SIDE
    assert f"s1 of hmax and hmax_1999 was averaged to {s1} × {s1} places;" in text
    assert f"s2 of hmax_1999 was averaged to {s2} × {s2} places;" in text
    assert f"{serre.PROTOTYPES_IN_S2_LAYER} of each size's {serre.PROTOTYPES_PER_SIZE}" in text


def test_intervals_and_tests_are_described_only_for_the_metrics_that_have_them():
    both = ["rsa", "ridge"]
    text = paragraph(study())
    for words in ("crossed random", "U-statistic", "best without it for the other", "one-sided"):
        assert words in text
    assert "under" not in text and "Bonferroni" not in text
    assert "max-t" not in text and "max-t" in paragraph(study(["resnet18", "hmax"]))
    assert "Bonferroni" in paragraph(study(["resnet18", "hmax"], statistics="paper"))
    assert "Nadeau" in paragraph(study(), groups=19, grouped_by="named")
    assert "Nadeau" in paragraph(study(metrics=["match_units"]))
    assert "Nadeau" not in paragraph(study(), groups=20, grouped_by="named")
    text = paragraph(study(), empty={"difference": ["ridge"]})
    assert "compared with pixels under “RSA”" in text
    text = paragraph(study(), subjects=1, empty={"p": both, "ceiling": ["rsa"]})
    assert "treated images as random" in text
    assert not any(words in text for words in ("Stars", "over subjects", "ceiling of RSA"))
    assert "Standard errors" not in paragraph(study(), empty={"difference": both})
    assert "one-sided" not in paragraph(study(), empty={"p_equivalence": both})
    assert "best without it" not in paragraph(study(statistics="paper"), {"only": 9})
    assert "within 2.5% of" in paragraph(study(equivalence=0.025))


def test_the_methods_and_captions_name_the_score_and_the_test_on_show():
    default, papers = study(), study(statistics="paper")
    assert "score is cross-fitted" in paragraph(default) and "Stars show" not in paragraph(default)
    for words in ("score is that of its best layer", "Stars show paired t-tests", "only to judge"):
        assert words in paragraph(papers)
    text = paragraph(default, empty={"score_crossfit": ["ridge"]})
    assert "Under “Ridge regression” the data were too few to cross-fit" in text
    assert "are cross-fitted" in captions(default, "V1")["bars"]
    assert not any("best-layer" in text for text in captions(default, "V1").values())
    assert not any("cross-fit" in x or " tie" in x for x in captions(papers, "V1").values())


def test_folds_and_alpha_follow_the_groups():
    text = paragraph(study(), groups=None, grouped_by=None)
    assert "folds of single images" in text and "one training image at a time" in text
    assert f"from {len(ALPHAS)} values" in text and "group" not in text
    for grouped_by, words in ("named", "images into 7 groups"), ("near duplicates", "nearly so"):
        text = paragraph(study(), groups=7, grouped_by=grouped_by)
        assert words in text and "folds of whole groups" in text
        assert "one training group at a time" in text and "subjects and whole groups" in text
    assert "α was chosen" in paragraph(study(metrics=["rsa_ridge"]))
    assert "fold" not in paragraph(study(metrics=["rsa"]), groups=7, grouped_by="named")


def test_choices_about_the_responses_are_stated():
    entry = {
        "kind": "folder",
        "images": "im",
        "responses": "a.npy",
        "subjects": ["a"],
        "degrees": 8,
    }
    entry |= {"window": [5, 25], "min_reliability": 0.3, "unit_name": "neuron"}
    text = paragraph(study(dataset=entry | {"axes": ["trial", "unit", "time"]}), voxels_dropped=5)
    for words in ("bins from 5 to before 25", "neurons with a reliability of at least 0.3"):
        assert words in text
    assert "Of 110 neurons, 10 were not" in text and "voxel" not in text
    assert "rate from 5 to 25 s" in paragraph(study(dataset=entry))


def test_missing_scores_are_said_to_be():
    text = paragraph(study(["pixels"]), {"wide": 3, "thin": 2}, voxels=[3, 1])
    assert "RSA left out subject b in V1 and layer thin of pixels," in text
    assert "left out subject" not in paragraph(study(metrics=["ridge"]), voxels=[3, 1])
    assert "Kendall" not in paragraph(study(), voxels=1, empty={"score": ["rsa"]})


def test_captions_promise_nothing_that_the_run_may_lack():
    texts = captions(study(), "V1")
    assert not any(words in texts["bars"] for words in ("SEM", "Stars", "intervals"))
    assert "curve" not in texts["frontier"] and "degrees" not in texts["frontier"]
    assert "tie" not in captions(study(["pixels"]), "V1")["bars"]
    text = captions(study(["resnet18", "vone_alexnet"]), "V1")["frontier"]
    assert "dashed curve" in text and "degrees 8.4" in text


def test_the_methods_say_whether_runs_were_zscored():
    said = f"{ZSCORED} (3 per subject)."
    text = paragraph(study(), notices=["Another note.", f"{said} `zscore: false` turns that off."])
    assert said in text and "`zscore" not in text and "Another" not in text
    assert ZSCORED not in paragraph(study())
