"""A model with a `grid` is the one model that has the layers of all of its settings."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from torch import nn

import striate
from striate import InputError
from striate.config import loading
from striate.config.study import Study
from striate.extraction.networks import Extractor
from striate.io import images
from striate.models import zoo
from striate.models.grid import settings_of
from striate.models.layers.pooling import layouts_by_shape
from striate.models.recipe import Recipe
from striate.report import listing
from striate.report.degrees import unused_degrees
from striate.report.methods import methods

RANDOM = np.random.default_rng(0)
IMAGES = RANDOM.random((40, 16, 16))
INPUT = {"size": 16, "mean": 0, "std": 1}
GRID = {"width": [2, 4], "power": [0.5, 1, 8]}


class Blur(nn.Module):
    def __init__(self, width=2, power=1, mixes=False):
        super().__init__()
        self.power, self.mixes, self.blur = power, mixes, nn.AvgPool2d(width)

    def forward(self, images):
        return self.blur((images / images.mean() if self.mixes else images) ** self.power)


def alone(**args):
    return striate.activations(Blur(**args), IMAGES, **INPUT)["blur"]


def entry(changes, base=None):
    entries = {"base": base or {"like": "pixels"}, "mine": {"like": "base"} | changes}
    return loading.model_entry("mine", zoo.entries(entries))


@pytest.fixture(scope="module")
def results():
    """Simulated voxels that follow one of the settings."""
    true = alone(width=4, power=8)
    responses = {subject: true + RANDOM.normal(0, 0.02, true.shape) for subject in "abc"}
    layers = {f"{w} {p}": alone(width=w, power=p) for w in GRID["width"] for p in GRID["power"]}
    models = {
        "mine": {"id": Blur, "grid": GRID, **INPUT},
        "layers": layers,
        "coarse": {"like": "pixels", "grid": {"size": [8, 16], "pool": [None, 2]}},
    }
    settings = {"metrics": ["rsa", "ridge"], "reference": "layers", "beyond": []}
    return striate.compare(models, responses, IMAGES, near_duplicates="ignore", **settings)


def test_settings_are_chosen_as_layers_are_and_the_true_one_is_found(results):
    summary = results.summary.set_index(["model", "metric"])
    for column in ("score", "score_crossfit", "score_low"):
        pd.testing.assert_series_equal(summary[column]["mine"], summary[column]["layers"])
    chosen = summary.loc["mine", ["best_layer", "base_layer", "grid_width", "grid_power"]]
    assert chosen.to_numpy().tolist() == [["blur [width=4 power=8]", "blur", 4, 8]] * 2
    assert summary.loc["layers"].filter(like="grid_").isna().all(axis=None)
    scores = results.scores.query("model == 'mine'")
    assert scores.groupby(["grid_width", "grid_power"]).size().tolist() == [6] * 6


def test_the_figures_show_the_scores_of_the_tables(results):
    scores = results.scores.query("model == 'mine' and metric == 'rsa'")
    means = scores.groupby(["grid_power", "grid_width"])["score"].mean()
    _, power = results.plot("grid", models="mine", metrics="rsa").axes
    assert [text.get_text() for text in power.get_xticklabels()] == ["0.5", "1", "8"]
    dots, line, ring = (each.get_ydata() for each in power.lines[:3])
    np.testing.assert_allclose(sorted(dots), sorted(means))
    np.testing.assert_allclose(line, means.groupby("grid_power").max())
    row = results.summary.query("model == 'mine' and metric == 'rsa'").iloc[0]
    (band,) = power.patches
    ends = [band.get_y(), band.get_y() + band.get_height()]
    np.testing.assert_allclose(ends, [row.score_low, row.score_high])
    assert power.get_ylim()[0] <= ends[0] and ends[1] <= power.get_ylim()[1]
    (depth,) = results.plot("depth", models="mine", metrics="rsa").axes
    np.testing.assert_allclose([ring, depth.lines[0].get_ydata()], means.max())
    with pytest.raises(InputError, match="needs a model with a `grid`"):
        results.plot("grid", models="layers")


def test_the_methods_tell_the_settings_the_sizes_and_the_pooling(results):
    text, _ = methods(results.study, {"V1": results.data}, results.summary, results.provenance)
    assert "mine varied width (2, 4) and power (0.5, 1, 8), in all 6 combinations" in text
    assert "coarse saw the whole at 8 px or the whole at 16 px" in text
    assert "each map of coarse was averaged to at most 2 × 2 places in some settings" in text


def test_an_image_is_decoded_once_for_all_settings(monkeypatch):
    read, paths = images.read_image, []
    monkeypatch.setattr(images, "read_image", lambda path: paths.append(path) or read(path))
    model = {"id": Blur, "grid": {"size": range(8, 17, 8), "power": np.array([1, 2])}}
    found = striate.activations(model, IMAGES[:3], mean=0, std=1)
    assert len(paths) == 3 and [x.shape[1] for x in found.values()] == [48, 48, 192, 192]
    np.testing.assert_allclose(found["blur [size=16 power=2]"], alone(power=2)[:3])


def test_every_setting_is_checked_and_a_faulty_one_is_named():
    with pytest.raises(InputError, match="With mixes=true: Layer 'blur' gives an image other"):
        striate.activations({"id": Blur, "grid": {"mixes": [False, True]}}, IMAGES[:2], **INPUT)
    with pytest.raises(InputError, match=r"wdith=2: .*no argument of Blur. Did you mean 'width'"):
        striate.activations({"id": Blur, "grid": {"wdith": [2]}}, IMAGES[:2])
    with pytest.raises(InputError, match="give its class"):
        striate.activations({"id": Blur(), "grid": GRID}, IMAGES[:2])


def test_a_functions_own_argument_comes_before_the_entrys_key(caplog):
    def units(grid):
        model = {"id": lambda size=2: Blur(size), "size": 16, "grid": grid}
        return [x.shape[1] for x in striate.activations(model, IMAGES[:2]).values()]

    assert units({"args.size": [4], "entry.size": [8, 32]}) == [12, 192] and not caplog.text
    assert units({"size": [4, 8]}) == [48, 12] and "is taken as its argument" in caplog.text


def test_each_setting_gets_its_own_learned_weights_back(tmp_path):
    recipe = Recipe.of(entry({"like": "neocognitron", "layers": ["s1"], "grid": {"size": [8, 12]}}))
    model = Extractor.obtain(recipe)
    model.save(tmp_path / "weights.pt")
    first, second = (identity := model.identify()).values()
    assert first["tensors"] != second["tensors"]
    assert Extractor.restore(recipe, Path(tmp_path / "weights.pt")).identify() == identity


@pytest.mark.parametrize(
    ("changes", "grid"),
    [
        ({}, {"a": [1, 2], "size": [8, 16]}),
        ({"grid": {"b": [3, "1e-3"]}}, {"b": [3, 0.001]}),
        ({"grid": None}, None),
        ({"grid": {}}, None),
        ({"args": {"a": 5}}, {"size": [8, 16]}),
        ({"size": 32}, {"a": [1, 2]}),
        ({"args": {"a": 5}, "size": 32}, None),
    ],
)
def test_a_grid_is_inherited_replaced_narrowed_or_switched_off(changes, grid):
    base = {"like": "pixels", "grid": {"a": [1, 2], "size": [8, 16]}, "units": 640}
    patched = entry(changes, base)
    assert patched.get("grid") == grid and ("units" in patched) == (not changes)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("{pool: 2.0, size: 32.0}", "{pool: 2, size: 32}"),
        ("pool: none", "{}"),
        ("grid: {pool: [2.0, none], size: [8.0, 1e2]}", "grid: {pool: [2, null], size: [8, 100]}"),
        ("grid:\n size: 32, 64\n a: 1, 0.5, x", "grid: {size: [32, 64], a: [1, 0.5, x]}"),
    ],
)
def test_other_ways_to_write_values_give_the_same_settings(written, meant):
    one, other = (settings_of(Recipe.of(entry(yaml.safe_load(x)))) for x in (written, meant))
    assert repr(one) == repr(other)  # in which 2.0 is not 2
    assert "\nmine " in listing.models(
        {"zoo": {"mine": {"like": "pixels", **yaml.safe_load(written)}}}
    )


def test_a_whole_number_reaches_an_argument_as_the_int_that_it_declares():
    model = {"like": "luminance_contrast", "size": 16, "grid": {"cells": np.linspace(2, 4, 2)}}
    found = striate.activations(model, IMAGES[:2], "contrast_map")
    assert [x.shape[1] for x in found.values()] == [4, 16]


def test_a_pool_must_make_a_layer_smaller_in_some_setting():
    def units(**keys):
        found = striate.activations({"id": Blur, **keys}, IMAGES[:2], **INPUT)
        return [x.shape[1] // 3 for x in found.values()]

    assert units(grid={"pool": [4, 16]}) == [16, 64]
    assert units(pool=4, grid={"width": [2, 8]}) == [16, 4]
    for keys in ({"pool": 16}, {"grid": {"pool": [None, 8]}}):
        with pytest.raises(InputError, match="changes nothing, since no map has more than 8 × 8"):
            units(**keys)
    with pytest.raises(InputError, match="changes nothing"):
        Extractor.layouts(Recipe.of(entry({"size": 8, "pool": 8})))
    with pytest.raises(InputError, match="changes nothing"):
        layouts_by_shape({"maps": (3, 8, 8)}, 8)


def test_a_library_names_an_argument_that_it_does_not_know():
    model = {"source": "torchvision", "id": "resnet18", "args": {"wdith": 2}, "pretrained": False}
    with pytest.raises(InputError, match="'wdith', which is no argument of resnet18"):
        striate.activations(model, IMAGES[:2])


def test_a_grid_and_a_pool_can_be_given_on_the_command_line():
    typed = {"zoo": {"pixels": {"grid": {"size": ["8", "16"]}, "pool": "2"}}}
    pixels = loading.load(typed, typed)["zoo"]["pixels"]
    assert (pixels["grid"], pixels["pool"]) == ({"size": [8, 16]}, 2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"grid": dict.fromkeys("abcdefghi", range(10))}, "1,000,000,000 combinations"),
        ({"grid": {"a": [1, 1.0]}}, "read the same"),
        ({"grid": {"a": []}}, "`zoo.mine.grid.a` is out of bounds"),
        ({"grid": [1, 2]}, "takes keys with values"),
        ({"grid": {"a/b": [1]}}, "names of the model's arguments"),
        ({"grid": {"size": [4]}}, "from 8 to 2048, not 4"),
        ({"grid": {"entry.seed": [1]}}, "not seed"),
        ({"grid": {"a": [1], "args.a": [2]}}, "in two ways"),
        *(({"pool": x}, "a whole number from 1, or the word cls") for x in ("mean", 0, 2.5, True)),
        ({"pool": [2, 4]}, "write `grid: {pool: [2, 4]}`"),
        ({"size": "32, 64"}, "write `grid: {size: [32, 64]}`"),
        ({"grid": {"size": 32, 64: None}}, "values in square brackets"),
        ({"grid": {"pool": [None, "None"]}}, "read the same"),
        ({"source": "features", "id": "f.npz", "grid": {"a": [1]}}, "Remove `grid`"),
    ],
)
def test_a_faulty_grid_or_pool_is_refused_before_any_model_is_built(changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        entry(changes)


def test_degrees_that_change_nothing_are_said_to():
    def notice(*models, degrees=8, **keys):
        data = {"kind": "folder", "images": "i", "responses": "r", "subjects": ["a"]}
        config = {"dataset": "lab", "datasets": {"lab": data | {"degrees": degrees}}, "beyond": []}
        config |= {"zoo": {"zoomed": {"like": "pixels", "grid": {"degrees": [4, 8]}}}}
        config |= {"models": list(models), "reference": None}
        return unused_degrees(Study(loading.load(config | keys)))

    assert notice("zoomed", "vone_alexnet") == notice("pixels", degrees=None) == ""
    assert "changes nothing for pixels:" in notice("zoomed", "pixels")
    assert "under `crop: checkpoint`" in notice("zoomed", crop="checkpoint")
    assert "the data set states none" in notice("zoomed", degrees=None)
    with pytest.warns(UserWarning, match="`degrees` changes nothing"):
        striate.activations("pixels", IMAGES[:1], degrees=4)
