"""The whole analysis from Python. tests/test_workflow.py holds it to the workflow's."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from projects import NET, STIMULI

import striate
from striate import InputError

RANDOM = np.random.default_rng(0)
IDS = [f"im{number}" for number in range(1, 25)]
TRUE, OTHER = RANDOM.normal(size=(2, len(IDS), 12))
RESPONSES = {name: TRUE + RANDOM.normal(size=TRUE.shape) for name in "abc"}
MODELS = {"true": {"early": OTHER[::-1], "late": TRUE}, "other": OTHER}
QUICK = {"metrics": ["rsa", "ridge"], "reference": "other"}


def framed(values, ids=IDS):
    return pd.DataFrame(values, pd.Index(ids, name="stimulus")).add_prefix("v")


@pytest.fixture(scope="module")
def results():
    return striate.compare(MODELS, RESPONSES, note="<b>simulated", **QUICK)


def assert_same(first, second, names=("scores", "summary")):
    for name in names:
        tables = (
            getattr(each, name).drop(columns="data", errors="ignore") for each in (first, second)
        )
        pd.testing.assert_frame_equal(*tables, atol=1e-6)


def test_scores_are_those_of_score_and_come_with_verdicts_and_ceilings(results):
    expected = striate.score(MODELS["true"], RESPONSES, ["rsa", "ridge"])
    both = results.scores.query("model == 'true'").merge(
        expected, on=["layer", "subject", "metric"]
    )
    np.testing.assert_allclose(both["score_x"], both["score_y"], atol=1e-6)
    best = results.summary.query("model == 'true'")
    assert len(both) == 12 and best["verdict"].tolist() == ["above", "above"]
    assert best["best_layer"].tolist() == ["late", "late"]
    assert set(results.ceilings["metric"]) == {"rsa"}  # ridge's needs repeats
    by_voxel = results.voxels.query("model == 'true'").groupby("subject")["ridge"].mean()
    np.testing.assert_allclose(
        by_voxel, both.query("layer == 'late' and metric == 'ridge'").score_x
    )


def test_rows_pair_by_id_in_any_order(results):
    def shuffled(values, seed):
        return framed(values).sample(frac=1, random_state=seed)

    models = {"true": {x: shuffled(y, 1) for x, y in MODELS["true"].items()}}
    responses = {name: shuffled(y, seed) for seed, (name, y) in enumerate(RESPONSES.items(), 2)}
    found = striate.compare(models | {"other": shuffled(OTHER, 9)}, responses, **QUICK)
    assert_same(found, results)


def test_repeated_ids_are_trials_which_give_ridge_a_ceiling(results):
    noise = np.random.default_rng(1).normal(0, 0.3, TRUE.shape)
    trials = {x: framed(np.vstack([y + noise, y - noise]), IDS * 2) for x, y in RESPONSES.items()}
    trials["a"] = trials["a"].sample(frac=1, random_state=0)
    models = {"true": {x: framed(y) for x, y in MODELS["true"].items()}, "other": framed(OTHER)}
    found = striate.compare(models, trials, **QUICK)
    np.testing.assert_allclose(found.scores["score"], results.scores["score"], atol=1e-5)
    assert found.data["trials"].tolist() == [48] * 3
    assert found.ceilings.query("metric == 'ridge'")["lower"].between(0.9, 1).sum() == 3


def test_what_is_left_out_is_said(tmp_path):
    dead = {"a": np.column_stack([RESPONSES["a"], np.full(len(IDS), np.nan)])}
    with pytest.warns(UserWarning, match="12 of 13 neurons"):
        found = striate.compare(MODELS, dead, metrics="match_voxels", unit_name="neuron")
    page = found.report(tmp_path / "new/report.html").read_text()
    assert "12 of 13 neurons" in repr(found) and "12 of 13 neurons" in page.partition("<nav>")[0]
    assert "Each neuron was matched" in page and "match_voxels" in found.voxels
    assert found.plot("bars").axes[0].get_title("left") == "Matching (per neuron)"


def test_the_ranking_shows_in_a_terminal_and_a_notebook_and_text_stays_text(results):
    assert " 1  true " in repr(results) and "  above *" in repr(results)
    html = results._repr_html_()
    assert ">above *" in html and "&lt;b&gt;simulated" in html


def test_a_figure_shows_the_chosen_models_and_metrics(results):
    figure = results.plot("bars", models="true", metrics=["ridge"])
    assert [text.get_text() for text in figure.axes[0].get_yticklabels()] == ["true"]
    assert figure.axes[0].get_title("left") == "Ridge regression"
    assert "1 of the 2 models" in figure.get_suptitle()
    assert figure._repr_png_()[0].startswith(b"\x89PNG")
    for arguments, message in [
        ({"figure": "bar"}, "Did you mean 'bars'"),
        ({"figure": "rdms", "metrics": "ridge"}, "needs the metric rsa"),
        ({"models": ["ture"]}, "Did you mean 'true'"),
    ]:
        with pytest.raises(InputError, match=message):
            results.plot(**arguments)


def test_an_own_metric_gets_intervals_figures_and_methods(tmp_path):
    def pearson(layer, subject):
        return np.corrcoef(layer.pairs, subject.pairs)[0, 1]

    found = striate.compare(MODELS, {"a": RESPONSES["a"]}, metrics=pearson, reference="other")
    best = found.summary.iloc[0]
    pairs = [np.corrcoef(x)[np.triu_indices(len(x), 1)] for x in (TRUE, RESPONSES["a"])]
    assert best["score"] == pytest.approx(np.corrcoef(*pairs)[0, 1], abs=1e-6)
    assert (best["metric"], best["verdict"]) == ("pearson", "above")
    assert "our own function pearson" in found.report(tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("models", "responses", "settings", "message"),
    [
        (["hmax"], RESPONSES, {}, "'hmax': It needs the stimuli"),
        (MODELS, RESPONSES, {"reference": "hmax"}, "'hmax': It needs the stimuli"),
        (MODELS, RESPONSES, {"fold": 3}, "Did you mean 'folds'"),
        (MODELS, RESPONSES, {"rois": ["V1", "V2"]}, "one ROI at a time"),
        (MODELS, TRUE, {}, "as {subject: images × voxels}"),
        (MODELS, "cichy", {}, "Did you mean 'cichy2014'"),
        (MODELS, {"a": TRUE[1:]}, {}, "24 rows but subject 'a' has 23"),
        (MODELS, {"a": TRUE.reshape(24, 3, 4)}, {}, "DataFrame of trials"),
        (MODELS, {"a": 1 - np.corrcoef(TRUE)}, {}, "as an RDM is"),
        (MODELS, {"a": framed(TRUE).assign(run=1)}, {}, "within its run"),
        ({"mine": {"year": 2020}}, RESPONSES, {}, "go into zoo="),
        ({"mine": len}, RESPONSES, {}, "is a builtin_function"),
        (MODELS, RESPONSES, {"groups": [None, *IDS[1:]]}, "no label for 1 images"),
        (MODELS, {"a": "a.csv"}, {}, "give a data set's entry"),
        ({"mine": 1 - np.corrcoef(TRUE)}, RESPONSES, {}, "Give its activations"),
        ([TRUE], RESPONSES, {}, "a dict from your own names"),
    ],
)
def test_a_mistake_is_named_with_its_mend(models, responses, settings, message):
    with pytest.raises(InputError, match=message):
        striate.compare(models, responses, **settings)


def test_every_form_of_models_images_and_responses_gives_the_same(project):
    entry = project.config["datasets"]["lab"]
    settings = {"metrics": ["ridge"], "reference": None, "folds": 3, "beyond": []}
    expected = striate.compare({"net": NET}, entry, **settings)

    code = {}
    exec(Path("net.py").read_text(), code)
    module = code["network"]()
    module.load_state_dict(torch.load("net.pt"))
    frames = {x: pd.read_csv(f"brain/{x}_V1.csv")[::-1] for x in "ab"}
    arrays = {x: frame[::-1].drop(columns="stimulus").to_numpy() for x, frame in frames.items()}
    files = [f"stimuli/{stimulus}.png" for stimulus in STIMULI]
    pixels = np.array([Image.open(file) for file in files])
    features = striate.activations(NET, files[::-1])
    np.savez("net.npz", stimulus=features.stimuli, **features)
    for model, responses, images in [
        (module, frames, "stimuli"),
        (module, arrays, pixels),
        (NET, {x: y[::-1] for x, y in arrays.items()}, files[::-1]),
        (NET, frames, dict(zip(STIMULI, pixels / 255, strict=True))),
        (features, frames, None),
        ({"source": "features", "id": "net.npz"}, {x: y[::-1] for x, y in frames.items()}, None),
        (features, entry, None),
    ]:
        zoo = {"net": {"size": 24}} if model is module else {}
        found = striate.compare({"net": model}, responses, images, zoo=zoo, **settings)
        assert_same(found, expected, ["scores", "summary", "voxels"])
    assert module.training and not Path("results").exists()


def test_a_modules_input_can_be_stated_and_a_file_is_no_model():
    module, images = torch.nn.Sequential(torch.nn.AvgPool2d(4)), np.ones((3, 9, 9))
    found = striate.activations(module, images, size=8, mean=[0.5], std=0.25)
    np.testing.assert_allclose(found["0"], np.full((3, 4), 2), atol=1e-5)
    with pytest.raises(InputError, match="one number for grey"):
        striate.activations(module, images, mean=[0, 0])
    with pytest.raises(InputError, match=r"is a file.*torch\.jit\.load"):
        striate.activations(Path("net.pt"), images)
    with pytest.raises(InputError, match=r"is a file.*torch\.jit\.load"):
        striate.compare({"mine": "net.pt"}, RESPONSES, images)


def test_rows_without_ids_never_follow_a_folder_that_programs_sort_differently(project):
    frame, settings = pd.read_csv("brain/a_V1.csv", index_col=0).sort_index(), {"reference": None}
    models, files = {"x": frame.to_numpy()}, sorted(Path("stimuli").iterdir())
    with pytest.raises(InputError, match="with 10 before 2"):
        striate.compare(models, {"a": frame}, "stimuli", metrics="rsa", **settings)
    with pytest.warns(UserWarning, match="with 10 before 2"):
        striate.score(frame.to_numpy(), {"a": frame}, "rsa", images="stimuli")
    found = striate.compare(models, {"a": frame}, files, metrics="rsa", **settings)
    assert found.scores["score"].item() == pytest.approx(1)


def test_groups_and_settings_may_be_of_any_type(tmp_path):
    labels, settings = np.arange(len(IDS)) // 2, {"folds": np.int64(3), "scratch": tmp_path}
    found = [
        striate.compare(MODELS, RESPONSES, groups=groups, metrics="ridge", **settings).scores
        for groups in (labels, labels.astype(str), labels.astype(float).tolist())
    ]
    assert found[0].equals(found[1]) and found[0].equals(found[2])


def test_plain_rows_are_not_paired_with_subfolders_that_have_two_orders(project):
    for number, stimulus in enumerate(STIMULI):
        folder = Path("stimuli", "odd" if number % 2 else "even")
        folder.mkdir(exist_ok=True)
        Path(f"stimuli/{stimulus}.png").rename(folder / f"{stimulus}.png")
    frame, features = (
        pd.read_csv("brain/a_V1.csv", index_col=0),
        striate.activations(NET, "stimuli"),
    )
    assert len(striate.score(features, {"a": frame}, "rsa")) == 3
    with pytest.raises(InputError, match="subfolder by subfolder"):
        striate.score(features, {"a": frame.to_numpy()}, "rsa")
    with pytest.raises(InputError, match="subfolder by subfolder"):
        striate.compare({"net": NET}, {"a": frame.to_numpy()}, "stimuli")


def test_a_networks_layers_are_not_all_in_memory_and_leave_no_files(tmp_path):
    module = torch.nn.Sequential(*(torch.nn.Conv2d(3, 3, 1) for _ in range(8)))
    images = np.random.default_rng(0).random((len(IDS), 32, 32))
    settings = {"metrics": "rsa", "reference": None, "scratch": str(tmp_path / "scratch")}
    tracemalloc.start()
    found = striate.compare({"deep": module}, RESPONSES, images, **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    units = found.provenance["models"]["deep"]["units"]
    assert len(units) == 8 and peak < 4 * len(IDS) * sum(units.values()) / 3
    assert not list((tmp_path / "scratch").iterdir())


def test_load_says_what_is_wrong_with_a_folder(tmp_path):
    with pytest.raises(InputError, match="holds no results"):
        striate.load(tmp_path)
    (tmp_path / "provenance.json.outdated").touch()
    with pytest.raises(InputError, match="not finished, or is outdated"):
        striate.load(tmp_path)
    stored = Path(__file__).parent / "golden/format1/results"
    with pytest.raises(InputError, match=r"such as .*results/lab"):
        striate.load(stored)
    with pytest.raises(InputError, match="no ROI 'V2'"):
        striate.load(stored / "lab", "V2")
    assert striate.load(stored / "lab/V1").roi == "V1"


def test_knowing_the_groups_is_not_above_chance_under_an_own_metric():
    def pearson(layer, subject):
        return np.corrcoef(layer.pairs, subject.pairs)[0, 1]

    random, group = np.random.default_rng(2), np.repeat(np.arange(10), 6)
    responses = {
        name: random.normal(size=(10, 20))[group] + random.normal(size=(60, 20)) for name in "abcd"
    }
    found = striate.compare({"clips": np.eye(10)[group]}, responses, groups=group, metrics=pearson)
    assert found.summary["score"].item() > 0.4
    assert found.summary["verdict_chance"].item() == "undecided"


def test_the_order_of_the_subjects_changes_no_p_even_beside_a_copy():
    models = MODELS | {"copy": OTHER, "weak": TRUE + 3 * OTHER}
    first, second = (
        striate.compare(models, dict(subjects), **QUICK).summary["p_difference"]
        for subjects in (RESPONSES.items(), reversed(RESPONSES.items()))
    )
    np.testing.assert_allclose(first, second, atol=1e-4)


def test_a_good_score_without_intervals_speaks_for_the_pairing():
    random = np.random.default_rng(0)
    features = random.normal(size=(12, 30))
    responses = {name: features + random.normal(size=features.shape) for name in "abcd"}
    found = striate.compare({"true": features}, responses, metrics=["rsa", "ridge"])
    assert "mispaired" not in repr(found)
