"""Where a layer's units lie, and `pool`, against maps whose layout is known."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from torch import nn

import striate
from striate import InputError
from striate.extraction import features, networks, store
from striate.models.layers.layout import Layout, Map, layouts_of
from striate.models.recipe import Recipe
from striate.report import listing

SIDE = 24
IMAGES = np.random.default_rng(0).random((6, SIDE, SIDE))
SHUFFLED = torch.randperm(36, generator=torch.Generator().manual_seed(0))


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tokens(maps):
    return maps.flatten(2).mT


def with_others(maps, before, after):
    others = maps.mean(dim=(2, 3))[:, None]
    return torch.cat([others.repeat(1, before, 1), tokens(maps), others.repeat(1, after, 1)], dim=1)


ARRANGEMENTS = {
    "as torch has it": lambda x: x,
    "channels last": lambda x: x.permute(0, 2, 3, 1),
    "with a further axis": lambda x: x.unflatten(1, (2, 3)),
    "tokens": tokens,
    "tokens last": lambda x: x.flatten(2),
    "a class token and registers": lambda x: with_others(x, 5, 0),
    "a token at the end": lambda x: with_others(x, 0, 1),
    "flattened": lambda x: x.flatten(1),
}


class Arranged(nn.Module):
    """Its maps are 6 × 6 × 6, so that their shape tells nothing."""

    def __init__(self, arrange):
        super().__init__()
        self.arrange, self.maps, self.out = arrange, nn.Conv2d(3, 6, 4, 4), nn.Identity()
        nn.init.normal_(self.maps.weight, generator=torch.Generator().manual_seed(0))

    def forward(self, images):
        return self.out(self.arrange(self.maps(images)))


def described(module, **keys):
    recipe = Recipe(source="python", id="", **{"size": SIDE} | keys)
    return layouts_of(
        json.loads(json.dumps(networks.Extractor.of_module(module, recipe).describe()))
    )


def pooled(module, pool, layers=None, size=SIDE):
    return striate.activations({"id": module, "pool": pool}, IMAGES, layers, size=size)


@pytest.mark.parametrize("arrange", ARRANGEMENTS.values(), ids=ARRANGEMENTS)
def test_every_unit_is_found_where_it_is_and_pooled_with_its_neighbours(arrange):
    module = Arranged(arrange)
    layout = described(module, layers=["out"])["out"]
    found = layout.locate(np.arange(layout.units))
    placed = ~np.isnan(found.row)
    assert placed.sum() == 6**3
    coordinates = torch.meshgrid(*[torch.arange(6.0)] * 3, indexing="ij")
    for ours, true in zip(found[:3], coordinates, strict=True):
        np.testing.assert_array_equal(ours[placed], arrange(true[None]).ravel()[placed])
    np.testing.assert_allclose([found.x, found.y], (np.array([found.column, found.row]) + 0.5) / 6)

    maps = striate.activations(module, IMAGES, "maps", size=SIDE)["maps"]
    expected = maps.reshape(-1, 6, 2, 3, 2, 3).mean(axis=(3, 5))
    small = described(module, layers=["out"], pool=2)["out"].locate(np.arange(24))
    order = tuple(each.astype(int) for each in small[:3])
    np.testing.assert_allclose(pooled(module, 2, "out")["out"], expected[:, *order], atol=1e-5)


@pytest.mark.parametrize("arrange", [lambda x: tokens(x)[:, SHUFFLED], lambda x: x.mT])
def test_a_layout_that_the_probes_do_not_confirm_is_unknown_and_not_pooled(arrange):
    module = Arranged(arrange)
    assert np.isnan(described(module, layers=["out"])["out"].locate([0, 7])).all()
    with pytest.raises(InputError, match=r"cannot tell the rows and columns of out \(\d+ × 6"):
        pooled(module, 2, "out")


def test_a_vector_and_a_small_map_stay_as_they_are():
    module = Arranged(lambda x: x.mean(dim=(2, 3)))
    whole = pooled(module, None)
    found = striate.activations({"id": module, "grid": {"pool": [2, 7]}}, IMAGES, size=SIDE)
    assert list(whole) == ["maps", "out"]
    for layer, pool in ("maps", 7), ("out", 7), ("out", 2):
        np.testing.assert_array_equal(found[f"{layer} [pool={pool}]"], whole[layer])
    places = described(module)["out"].locate([4, -1])
    np.testing.assert_array_equal([places.channel, places.x], [[4, np.nan], [np.nan] * 2])
    with pytest.raises(InputError, match="no maps to average"):
        pooled(module, 2, "out")


def test_a_layer_that_joins_maps_has_each_one_pooled():
    gabors = {"like": "gabor_pyramid", "size": 32, "pool": 2}
    found = striate.activations(gabors, IMAGES, ["luminance", "frequency.*", "energy"])
    np.testing.assert_allclose(found.pop("energy"), np.hstack(list(found.values())), rtol=1e-5)
    places = Layout((12,), (Map(1, 2, 2, 1), Map(2, 2, 2, 1))).locate([3, 4, 9])
    assert np.transpose(places[:3]).tolist() == [[0, 1, 1], [1, 0, 0], [2, 0, 1]]


def transformer(**keys):
    torch.manual_seed(0)
    small = {"img_size": SIDE, "patch_size": 6, "embed_dim": 16, "depth": 2, "num_heads": 2}
    return timm.models.VisionTransformer(**small, num_classes=5, **keys)


def test_a_class_token_is_told_from_registers():
    module = transformer(reg_tokens=2)
    whole, found = pooled(module, None), pooled(module, "cls")
    assert list(found) == ["blocks.0", "blocks.1", "norm"]
    sequence = whole["norm"].reshape(-1, 19, 16)
    np.testing.assert_array_equal(found["norm"], sequence[:, 0])
    np.testing.assert_allclose(pooled(module, 1)["norm"], sequence[:, 3:].mean(axis=1), atol=1e-5)
    with pytest.raises(InputError, match=r"no class token in patch_embed \(16 × 16\)"):
        pooled(module, "cls", ["patch_embed", "norm"])
    with pytest.raises(InputError, match="no class token"):
        pooled(transformer(reg_tokens=1, class_token=False, global_pool="avg"), "cls")


def test_features_are_pooled_only_if_their_shape_is_clear():
    random, ids = np.random.default_rng(0), [f"im{k}" for k in range(12)]
    maps, vector = random.normal(size=(12, 3, 4, 4)), random.normal(size=(12, 9))
    means = maps.reshape(12, 3, 2, 2, 2, 2).mean(axis=(3, 5))
    arrays = {"first": maps, "last": np.moveaxis(maps, 1, -1), "vector": vector}
    unclear = {"cube": np.ones((12, 4, 4, 4)), "tokens": np.ones((12, 17, 8))}
    np.savez("f.npz", stimulus=ids, **arrays, **unclear)
    model = features.Extractor(Recipe(source="features", id="f.npz", layers=[*arrays], pool=2))
    model.extract(dict.fromkeys(ids), Path("out.h5"), model.describe())
    with store.read("out.h5") as stored:
        expected = means, np.moveaxis(means, 1, -1), vector
        for layer, values in zip(stored.layers.values(), expected, strict=True):
            np.testing.assert_allclose(layer[:], values.reshape(12, -1), atol=1e-6)
        layout = Layout.of(json.loads(stored.layers["last"].attrs["layout"]))
        assert asdict(layout) == asdict(layouts_of(stored.record)["last"])
        assert layout.maps == (Map(1, 2, 2, 3),)
    for pool, message in (2, "rows and columns of cube .*, tokens"), ("cls", "layer of its own"):
        with pytest.raises(InputError, match=message):
            features.Extractor(Recipe(source="features", id="f.npz", pool=pool)).describe()

    models, zoo = {"pooled": maps, "means": means}, {"pooled": {"pool": 2}}
    scores = striate.compare(models, {"a": vector}, metrics=["rsa"], zoo=zoo).summary["score"]
    assert scores[0] == pytest.approx(scores[1])


def test_the_listing_shows_what_was_understood():
    zoo = {"mine": {"like": "pixels", "size": 8, "grid": {"pool": [None, 2]}}}
    rows = [row.split("  ") for row in listing.layers("mine", {"zoo": zoo}, 1, False).splitlines()]
    assert [(row[0], row[-1].strip()) for row in rows[1:3]] == [
        ("pixels [pool=none]", "8 × 8"),
        ("pixels [pool=2]", "2 × 2"),
    ]
