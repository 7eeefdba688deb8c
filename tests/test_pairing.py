"""`striate.score` pairs rows by id wherever it can, and never by a guess. On simulated data."""

import copy
import gc
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import striate
from striate.api import known_images
from striate.datasets.near_duplicates import signatures
from striate.metrics import METRICS as ALL_METRICS
from striate.metrics.groups import group_images

# These ids sort otherwise by the alphabet. test_compare.py holds the warning about that.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:The rows of .* 10 before 2")

IDS = [f"im{number}" for number in range(1, 31)]
GROUPS = [f"g{number // 3}" for number in range(30)]
METRICS = ["rsa", "ridge"]


def extract(images):
    def small(image):
        return torch.tensor(np.array(image.resize((4, 4))) / 255).float().permute(2, 0, 1)

    layers = torch.nn.Sequential(torch.nn.Flatten())
    return striate.activations(layers, images, ["0"], transform=small)


@pytest.fixture
def folder(tmp_path):
    random = np.random.default_rng(0)
    for stimulus in IDS:
        pixels = random.integers(0, 256, (32, 32, 3), np.uint8)
        Image.fromarray(pixels).save(tmp_path / f"{stimulus}.png")
    return tmp_path


@pytest.fixture
def features(folder):
    return extract(folder)


@pytest.fixture
def frame(features):
    """In the order that pandas' groupby leaves: im1, im10, im11, …"""
    voxels = features["0"][:, :12] + np.random.default_rng(1).normal(0, 0.01, (30, 12))
    return pd.DataFrame(voxels, IDS).sort_index()


def scores(features, responses, **options):
    return striate.score(features, {"a": responses}, METRICS, **options)["score"].tolist()


def by_position(features, frame, ids=IDS, **options):
    rows = [IDS.index(stimulus) for stimulus in ids]
    return pytest.approx(scores(features["0"][rows], frame.loc[ids].to_numpy(), **options))


def test_activations_are_plain_arrays_that_know_their_stimuli(features):
    assert isinstance(features, dict)
    assert type(features["0"]) is np.ndarray
    assert features.stimuli == IDS


@pytest.mark.parametrize(
    "use",
    [
        lambda features: features,
        lambda features: features["0"],
        lambda features: {f"net {name}": values for name, values in features.items()},
        copy.deepcopy,
        lambda features: pd.DataFrame(features["0"], features.stimuli),
    ],
)
def test_a_frame_pairs_by_its_ids(features, frame, use):
    assert scores(use(features), frame) == by_position(features, frame)
    assert scores(use(features), frame)[0] > 0.2


def test_ids_may_be_file_names_or_stand_in_a_column(features, frame):
    files = frame.set_axis([f"stim/{stimulus}.png" for stimulus in frame.index])
    assert scores(features, files) == by_position(features, frame)
    assert scores(features, frame.reset_index(names="stimulus")) == by_position(features, frame)


def test_plain_arrays_and_a_default_index_pair_by_position(features, frame):
    ordered = frame.loc[IDS]
    assert scores(features, ordered.to_numpy()) == by_position(features, frame)
    assert scores(features, ordered.reset_index(drop=True)) == by_position(features, frame)


def test_derived_features_need_their_images_named(folder, features, frame):
    derived = features["0"] * 2
    with pytest.raises(striate.InputError, match=r"features have none.*`images`"):
        scores(derived, frame)
    assert scores(derived, frame, images=folder) == by_position(features, frame)
    with pytest.warns(UserWarning, match="taken to be in the order of subject 'a'"):
        assert scores(derived, frame.loc[IDS]) == by_position(features, frame)
    with pytest.raises(striate.InputError, match="'twice' has no ids"):
        scores(features | {"twice": derived}, frame)


def test_rows_that_the_user_reordered_are_not_reordered_again(features, frame):
    expected = by_position(features, frame, list(frame.index))
    features["0"][:] = features["0"][[IDS.index(stimulus) for stimulus in frame.index]]
    with pytest.raises(striate.InputError, match="to_numpy"):
        scores(features, frame)
    assert scores(features, frame.to_numpy()) == expected


def test_layers_of_two_calls_pair_by_their_ids(folder, features, frame):
    other = extract(sorted(folder.iterdir()))
    found = scores({"a": features["0"], "b": other["0"]}, frame)
    assert found[:2] == found[2:] == by_position(features, frame)


def test_groups_follow_the_pairing(features, frame):
    expected = by_position(features, frame, groups=GROUPS)
    by_id = pd.Series(GROUPS, IDS).sort_index()
    assert scores(features, frame, groups=by_id) == expected
    assert scores(features, frame, groups=by_id.to_dict()) == expected
    assert scores(features, frame.loc[IDS], groups=GROUPS) == expected
    with pytest.raises(striate.InputError, match="`groups` has no ids"):
        scores(features, frame, groups=GROUPS)
    with pytest.raises(striate.InputError, match="30 rows but `groups` has 29"):
        scores(features, frame.loc[IDS], groups=GROUPS[1:])


def test_images_without_responses_are_left_out(features, frame):
    with pytest.warns(UserWarning, match="2 images have no responses.*im1, im2"):
        assert scores(features, frame.drop(IDS[:2])) == by_position(features, frame, IDS[2:])
    with pytest.raises(striate.InputError, match="subject 'b' has no row for im1"):
        striate.score(features, {"a": frame, "b": frame.drop("im1")})


def test_ids_that_do_not_fit_are_refused(features, frame):
    with pytest.raises(striate.InputError, match="without an image: 'cow'"):
        scores(features, frame.rename({"im3": "cow"}))
    with pytest.raises(striate.InputError, match="several rows for im4"):
        scores(features, frame.rename({"im3": "im4"}))


def test_row_numbers_are_not_taken_for_the_ids_of_numbered_images(folder, features, frame):
    for number, stimulus in enumerate(IDS):
        (folder / f"{stimulus}.png").rename(folder / f"{number}.png")
    numbered = frame.set_axis([IDS.index(stimulus) for stimulus in frame.index])
    with pytest.raises(striate.InputError, match="rename_axis"):
        scores(extract(folder), numbered)
    assert scores(extract(folder), numbered.rename_axis("stimulus")) == by_position(features, frame)


def test_near_duplicates_are_grouped_as_in_the_workflow(folder, frame):
    for original, twin in zip(IDS[:10], IDS[20:], strict=True):
        shutil.copy(folder / f"{original}.png", folder / f"{twin}.png")
    found = signatures(list(striate.list_images(folder).values()))
    groups, _ = group_images(IDS, found, None, near_duplicates="group", folds=5, seed=42)
    features = extract(folder)
    shutil.rmtree(folder)  # as a temporary folder would be
    with pytest.warns(UserWarning, match="20 of the 30 images"):
        assert scores(features, frame) == by_position(features, frame, groups=groups)
    assert scores(features, frame, near_duplicates="ignore") == by_position(features, frame)
    with pytest.raises(striate.InputError, match="'im1' and 'im21' are the same image"):
        scores(features, frame.loc[IDS], groups=GROUPS)


def test_an_array_is_forgotten_with_its_last_use(folder):
    features = extract(folder)
    key = id(features["0"])
    assert key in known_images._known
    del features
    gc.collect()
    assert key not in known_images._known


def test_the_folds_follow_the_ids_whatever_the_order_of_the_rows(folder, features, frame):
    expected = by_position(features, frame)
    backwards = pd.DataFrame(features["0"], IDS).iloc[::-1]
    for responses in frame, frame.loc[IDS[::-1]], frame.loc[IDS[::-1]].to_numpy():
        assert scores(backwards, responses) == expected
    listed = extract([folder / f"{stimulus}.png" for stimulus in frame.index])
    assert scores(listed, frame.to_numpy()) == expected
    groups = [GROUPS[IDS.index(stimulus)] for stimulus in frame.index]
    assert scores(listed, frame, groups=groups) == by_position(features, frame, groups=GROUPS)
    as_given = by_position(features, frame, list(frame.index))
    assert scores(listed["0"].copy(), frame.to_numpy()) == as_given != expected


def test_a_layer_on_disk_is_reordered_for_every_metric(folder, features, frame):
    files = [folder / f"{stimulus}.png" for stimulus in IDS[::-1]]
    options = {"responses": {"a": frame}, "metrics": list(ALL_METRICS), "equal_units": 20}
    with h5py.File(folder / "x.h5", "w") as file:
        file["x"] = features["0"][::-1]
        found = striate.score({"0": file["x"]}, images=files, **options)
    pd.testing.assert_frame_equal(found, striate.score(features, **options))


@pytest.mark.parametrize("name", ["trial", "Unnamed: 0", "group", "run", "level_0", "rt"])
def test_a_column_of_bookkeeping_is_not_scored(features, frame, name):
    table = frame.loc[IDS].assign(**{name: np.arange(30) // 2})
    with pytest.raises(striate.InputError, match=rf"Subject 'a' .*: {name}\. .*\.drop\(columns"):
        scores(features, table)
    with pytest.raises(striate.InputError, match=r"no voxels: 12\. .*np\.delete"):
        scores(features, table.to_numpy())
    assert scores(features, table, check_columns=False) != by_position(features, frame)


def test_nor_is_one_among_the_features(features, frame):
    table = pd.DataFrame(features["0"], IDS).assign(**{"Unnamed: 0": range(30)})
    with pytest.raises(striate.InputError, match=r"Layer .*drop\(columns=\['Unnamed: 0'\]\)"):
        scores(table, frame)


def test_counts_are_scored_however_their_columns_are_labelled(features, frame):
    counts = (frame.loc[IDS] * 9).round().astype(int)
    expected = scores(features, counts.to_numpy(), check_columns=False, missing=[])
    for responses in counts, counts.add_prefix("voxel"), counts.to_numpy("u1"):
        assert scores(features, responses) == expected


def test_a_marker_is_not_scored(features, frame):
    marked = frame.copy()
    marked.iloc[[3, 8], [0, 1]] = -999
    with pytest.raises(striate.InputError, match=r"-999 in 4 places.*`missing=-999`"):
        scores(features, marked)
    with pytest.warns(UserWarning, match="2 voxels"):
        assert scores(features, marked, missing=-999) == by_position(features, frame.iloc[:, 2:])
