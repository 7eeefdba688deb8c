"""Users' networks, their checkpoints, and features from elsewhere."""

import errno
from pathlib import Path
from unittest.mock import Mock

import h5py
import numpy as np
import pytest
import scipy.io
import torch
from bucket_server import serve
from checkpoints import random_checkpoint, training_state
from projects import NET, STIMULI
from safetensors.torch import save_file

import striate
from striate import InputError
from striate.api.activations import checked_entry
from striate.extraction import features, networks
from striate.models import checkpoints, loading
from striate.models.recipe import Recipe

pytestmark = pytest.mark.usefixtures("project")


def recipe_of(model):
    return Recipe.of(checked_entry(model))


def output(**keys):
    return striate.activations(NET | keys, "stimuli")["2"]


def state(prefix="", gain=1):
    plain = torch.load("net.pt", weights_only=True)
    return {prefix + key: gain * tensor for key, tensor in plain.items()}


@pytest.mark.parametrize(
    "wrap",
    [
        lambda: state("module."),
        lambda: state("_orig_mod."),
        lambda: {"state_dict": state(), "hyper_parameters": [Path("data")]},
        lambda: {"state_dict": state("model."), "epoch": 3, "optimizer": {0: torch.ones(1)}},
    ],
)
def test_nested_and_prefixed_checkpoints_load(wrap):
    torch.save(wrap(), "other.pt")
    np.testing.assert_array_equal(output(weights="other.pt"), output())


def test_safetensors_load():
    save_file(state(), "net.safetensors")
    np.testing.assert_array_equal(output(weights="net.safetensors"), output())


def test_a_moving_average_is_never_taken_for_the_model():
    torch.save({"model": state("module."), "ema": state(gain=2)}, "both.pt")
    with pytest.raises(InputError, match=r"several models that fit: ema, model.*`state_key`"):
        output(weights="both.pt")
    np.testing.assert_array_equal(output(weights="both.pt", state_key="model"), output())
    np.testing.assert_array_equal(output(weights="both.pt", state_key="ema"), 2 * output())


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda s: {"0.weight": s["0.weight"]}, "missing: 0.bias"),
        (lambda s: s | {"3.weight": torch.ones(1)}, "left over: 3.weight"),
        (lambda s: s | {"0.bias": torch.ones(9)}, "of another shape: 0.bias"),
    ],
)
def test_weights_must_fit_exactly(change, fault):
    torch.save(change(state()), "other.pt")
    with pytest.raises(InputError, match=f"{fault}.*`weights:`"):
        output(weights="other.pt")


def test_a_pickle_is_never_run():
    class Trap:
        def __reduce__(self):
            return Path.touch, (Path("sprung"),)

    torch.save({"state_dict": state(), "extra": Trap()}, "trap.pt")
    with pytest.raises(InputError, match="could run code"):
        output(weights="trap.pt")
    assert not Path("sprung").exists()


def test_weights_come_from_a_url(project, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    with serve(project.folder) as server:
        np.testing.assert_array_equal(output(weights=f"{server.url}/net.pt"), output())
        with pytest.raises(InputError, match=r"cannot be had.*`weights:`"):
            output(weights=f"{server.url}/absent.pt")


@pytest.mark.parametrize(
    "numpys_module", [b"numpy.core", b"numpy._core"], ids=["NumPy 1", "NumPy 2"]
)
def test_of_a_training_scripts_checkpoint_only_the_weights_are_kept(monkeypatch, numpys_module):
    saved = {"state_dict": state("module.visual."), "ema": state(gain=2), **training_state()}
    saved["random_state"] = np.random.RandomState(0).get_state()
    # Torch's older format has no index, so that a name can be changed in place.
    torch.save(saved, "run.pt", _use_new_zipfile_serialization=False)
    Path("run.pt").write_bytes(Path("run.pt").read_bytes().replace(b"numpy._core", numpys_module))
    found = checkpoints.read(Path("run.pt"))
    assert found["optimizer"]["param_groups"] == saved["optimizer"]["param_groups"]
    assert (found["best_acc1"], found["args"]) == (40.5, saved["args"])

    monkeypatch.setattr(checkpoints, "download", lambda url: Path("run.pt"))
    recipe = recipe_of(NET | {"weights": "http://localhost/run.pt", "state_key": "state_dict"})
    torch.testing.assert_close(loading.obtain(recipe)[1], state("state_dict.module.visual."))
    networks.Extractor.obtain(recipe).save(Path("prepared.pt"))
    restored = networks.Extractor.restore(recipe, Path("prepared.pt"))
    torch.testing.assert_close(restored.candidates[0].model.module.state_dict(), state())


def test_a_vonenets_settings_are_kept_with_its_weights():
    recipe = recipe_of("vone_cornet_s")
    model = loading.build(recipe, download=False)
    flags = {"noise_mode": None, "k_exc": 50}
    saved = {"state_dict": model.module.state_dict(), "flags": flags, **training_state()}
    kept = loading.load_checkpoint(model, saved)
    assert [key for key in kept if not key.startswith("state_dict.")] == ["flags"]
    block = loading.load(recipe, kept).module.vone_block
    assert (block.noise, block.k_exc) == ("none", 50)


@pytest.mark.parametrize("error", [OSError(errno.ESTALE, "Stale file handle"), MemoryError()])
def test_only_damaged_weights_are_called_damaged(monkeypatch, error):
    recipe, prepared = recipe_of(NET), Path("prepared.pt")
    networks.Extractor.obtain(recipe).save(prepared)
    Path("cut.pt").write_bytes(prepared.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"cut\.pt is missing or damaged\. Delete it"):
        networks.Extractor.restore(recipe, Path("cut.pt"))
    monkeypatch.setattr(torch, "load", Mock(side_effect=error))
    with pytest.raises(type(error)):
        networks.Extractor.restore(recipe, prepared)


def test_an_untrained_twin_follows_its_seed():
    first, again, other = (output(pretrained=False, seed=seed) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other) and not np.allclose(first, output())
    with pytest.raises(InputError, match="Remove `pretrained: false`"):
        striate.activations({"like": "pixels", "pretrained": False}, "stimuli")


def test_a_function_that_returns_random_weights_is_found_out():
    caveats = [
        loading.caveat(loading.load(recipe_of(NET | {"weights": w}))) for w in (None, "net.pt")
    ]
    assert caveats == ["random weights", ""]


def test_a_twin_never_keeps_a_trained_backbone():
    Path("tuned.py").write_text(
        "import torch, net\n"
        "def build():\n"
        "    backbone = net.network()\n"
        "    backbone.load_state_dict(torch.load('net.pt', weights_only=True))\n"
        "    return backbone.append(torch.nn.Conv2d(4, 2, 1))\n"
    )
    tuned = {"id": "tuned.py:build", "weights": None}
    with pytest.raises(InputError, match=r"loads or fixes 0\.weight"):
        output(**tuned, pretrained=False)
    assert loading.caveat(loading.load(recipe_of(NET | tuned))) == "partly random weights"
    with pytest.raises(InputError, match="'widht', which is no argument of"):
        output(args={"widht": 4})


def test_slips_visual_tower_is_found_in_its_checkpoint():
    checkpoint = checkpoints.read(random_checkpoint("slip_vitb16", Path("slip.pt")))
    model = loading.load(recipe_of({"like": "slip_vit_b16", "weights": "slip.pt"}))
    expected = checkpoint["state_dict"]["module.visual.blocks.11.attn.qkv.weight"]
    assert torch.equal(model.module.blocks[11].attn.qkv.weight, expected)
    assert model.preprocessing.mean == [0.485, 0.456, 0.406]


FEATURES = np.random.default_rng(0).normal(size=(len(STIMULI) + 1, 2, 3)).astype("f4")
IDS = ["unscored", *(f"stimuli/{stimulus}.png" for stimulus in STIMULI[::-1])]


def copied(path, **keys):
    model = features.Extractor(Recipe(source="features", id=path, **keys))
    model.extract(dict.fromkeys(STIMULI), Path("out.h5"), model.describe())
    with h5py.File("out.h5") as file:
        return {name: layer[:] for name, layer in file["layers"].items()}


def test_features_are_paired_by_id_in_every_format():
    np.savez("f.npz", stimulus=IDS, deep=FEATURES)
    scipy.io.savemat("f.mat", {"stimulus": np.array(IDS, dtype=object), "deep": FEATURES})
    with h5py.File("f.h5", "w") as file:
        file.update({"stimulus": IDS, "layers/deep": FEATURES, "layers/other": FEATURES})
    np.save("f.npy", FEATURES)
    Path("ids.txt").write_text("\r\n".join(["stimulus", *IDS, ""]))
    expected = FEATURES[:0:-1].reshape(-1, 6)
    for found in copied("f.npz"), copied("f.mat"), copied("f.h5", layers=["d*"]):
        np.testing.assert_equal(found, {"deep": expected})
    for listing in IDS, "ids.txt":
        np.testing.assert_equal(copied("f.npy", stimuli=listing), {"features": expected})


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": FEATURES}, "which image each row"),
        ({"x": FEATURES.T, "stimulus": IDS}, "images on the first axis"),
        ({"x": FEATURES[:-1], "stimulus": IDS[:-1]}, "no row for im1\\."),
        ({"x": FEATURES, "stimulus": [IDS[1], *IDS[1:]]}, "several rows for im15"),
    ],
)
def test_features_are_never_paired_by_guess(arrays, message):
    np.savez("f.npz", **arrays)
    with pytest.raises(InputError, match=message):
        copied("f.npz")
