"""An image's activations follow from that image alone, or the model is refused."""

# ruff: noqa: F811, NPY002

import random

import numpy as np
import pytest
import torch
from test_extraction import VIEW, Function, assert_rows, batch, folder  # noqa: F401
from torch import nn

import striate
from striate import InputError
from striate.extraction import networks
from striate.extraction.running import running
from striate.models import loading
from striate.models.preprocessing import Preprocessing
from striate.models.recipe import Recipe

MIXING = {
    "batch statistics": nn.BatchNorm2d(4, track_running_stats=False),
    "the batch's maximum": Function(lambda x: x / x.max()),
    "a little of the batch's mean": Function(lambda x: x - 0.01 * x.mean(0)),
    "the images before": Function(lambda x: x.cumsum(0)),
    "the batch's size": Function(lambda x: x + 0.02 * len(x)),
    "the place in the batch": Function(lambda x: x + torch.arange(len(x)).view(-1, 1, 1, 1)),
    "statistics and noise": Function(lambda x: x - x.mean(0) + torch.randn_like(x)),
}
NOISE = {
    "torch": lambda x: x + torch.randn_like(x),
    "faint": lambda x: x + 1e-5 * torch.randn_like(x),
    "dropout": lambda x: nn.functional.dropout(x, training=True),
    "Poisson, twice": lambda x: torch.poisson(torch.poisson(20 * x.abs())),
    "NumPy": lambda x: x + torch.from_numpy(np.random.normal(size=x.shape)).float(),
    "Python": lambda x: x + random.random(),
}


def network(step):
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 4, 3), step, nn.ReLU())


def mixing_network():
    return network(MIXING["batch statistics"])


def drawn_by_numpy_and_python():
    model = nn.Conv2d(3, 1, 1)
    nn.init.constant_(model.weight, np.random.rand())
    nn.init.constant_(model.bias, random.random())
    return model


def next_draws():
    return random.random(), np.random.rand(), torch.rand(1).item()


def seed_all(seed):
    for set_seed in random.seed, np.random.seed, torch.manual_seed:
        set_seed(seed)


@pytest.mark.parametrize("batch_size", [1, 32])
@pytest.mark.parametrize("step", MIXING)
def test_a_layer_that_depends_on_the_batch_is_refused_by_name(folder, step, batch_size):
    model, keys = network(MIXING[step]), {"transform": VIEW, "batch_size": batch_size}
    with pytest.raises(InputError, match=r"Layer '1' .* rest of its batch.*`batch_size`"):
        striate.activations(model, folder, ["*"], **keys)
    assert_rows(striate.activations(model, folder, ["0"], **keys)["0"], model[0](batch(folder)))


def test_the_workflow_refuses_it_before_any_image_is_read():
    recipe = Recipe(source="python", id="test_independence:mixing_network", size=16)
    with pytest.raises(InputError, match=r"Layer '2' .* rest of its batch"):
        networks.Extractor.obtain(recipe).identify()


@pytest.mark.parametrize("magnify", [torch.clone, lambda x: (1000 * x).floor() % 2])
def test_rounding_that_follows_the_batchs_size_is_no_dependence(folder, magnify):
    model = network(Function(lambda x: magnify(x * (1 + 1e-6 * len(x)))))
    view = Preprocessing(size=64, resize=64)
    images = batch(folder, view)
    assert not torch.equal(model(images[:2])[0], model(images[:3])[0])
    assert_rows(striate.activations(model, folder, ["2"], transform=view)["2"], model(images))


@pytest.mark.parametrize("noise", NOISE)
def test_noise_belongs_to_the_image_whatever_the_batch(folder, noise):
    model, paths = network(Function(NOISE[noise])), list(striate.list_images(folder).values())

    def rows(paths, batch_size):
        seed_all(batch_size)
        return striate.activations(model, paths, ["1"], transform=VIEW, batch_size=batch_size)["1"]

    whole = rows(paths, 32)
    np.testing.assert_array_equal(rows(paths, 2), whole)
    np.testing.assert_array_equal(rows(paths[:1:-1], 1), whole[:1:-1])


def test_each_image_has_noise_of_its_own(folder):
    found = striate.activations(nn.Sequential(Function(torch.rand_like)), folder, transform=VIEW)
    assert len(np.unique(found["0"], axis=0)) == 5


@pytest.mark.parametrize("kind", ["its own generator", "a memory"])
def test_a_model_that_never_repeats_itself_is_refused(folder, kind):
    generator, calls = np.random.default_rng(0), iter(range(100))
    draw = generator.normal if kind == "its own generator" else lambda: next(calls)
    with pytest.raises(InputError, match=r"Layer '1' .* same images again"):
        striate.activations(network(Function(lambda x: x + draw())), folder, transform=VIEW)


def test_all_generators_are_seeded_and_then_restored():
    def built_and_drawn(users_seed, seed=0):
        seed_all(users_seed)
        recipe = Recipe(
            source="python", id="test_independence:drawn_by_numpy_and_python", seed=seed
        )
        module = loading.load(recipe).module
        with running(module, "cpu"):
            drawn = next_draws()
        afterwards = next_draws()
        seed_all(users_seed)
        assert afterwards == next_draws()
        return (module.weight.sum().item(), module.bias.item()), drawn

    assert built_and_drawn(1) == built_and_drawn(2)
    assert not set(built_and_drawn(1)[0]) & set(built_and_drawn(1, seed=1)[0])


@pytest.mark.gpu
@pytest.mark.parametrize("precision", [torch.float32, torch.float16, torch.bfloat16])
def test_a_gpus_rounding_is_no_dependence(folder, precision):
    module = loading.obtain(Recipe(source="timm", id="resnet18.a1_in1k"))[0].module
    assert striate.activations(module.to(precision), folder, device="cuda")["fc"].shape == (5, 1000)


@pytest.mark.gpu
def test_noise_on_a_gpu_belongs_to_the_image(folder):
    model = network(Function(NOISE["torch"]))
    one, other = (
        striate.activations(model, folder, ["1"], transform=VIEW, device="cuda", batch_size=size)
        for size in (2, 32)
    )
    np.testing.assert_array_equal(one["1"], other["1"])
