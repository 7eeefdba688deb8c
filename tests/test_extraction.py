"""Layers come out whole and right, above all where peers' hooks have failed."""

import re

import numpy as np
import pytest
import timm
import torch
import torchvision
from PIL import Image
from torch import nn
from torch._subclasses import FakeTensorMode

import striate
from striate import InputError
from striate.extraction.running import running
from striate.io.images import read_image
from striate.io.photographs import FOR_THE_DEMO, crops
from striate.models import loading
from striate.models.layers.defaults import choose_layers
from striate.models.layers.tracing import capture, trace
from striate.models.preprocessing import Preprocessing
from striate.models.recipe import Recipe

VIEW = Preprocessing(size=8, resize=8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for number, image in enumerate(crops(FOR_THE_DEMO, 5, 260), start=8):
        image.save(folder / f"im{number}.png")
    return folder


def batch(folder, view=VIEW):
    return torch.stack([view(read_image(path)) for path in striate.list_images(folder).values()])


def assert_rows(found, expected, **tolerance):
    rows = expected.detach().reshape(len(expected), -1).numpy()
    np.testing.assert_allclose(found, rows, **{"atol": 1e-5} | tolerance)


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, value):
        return self.function(value)


def test_an_in_place_step_does_not_overwrite_the_layer_before_it(folder):
    model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(inplace=True))
    found = striate.activations(model, folder, transform=VIEW)
    assert found["0"].min() < 0
    assert_rows(found["0"], model[0](batch(folder)))
    assert_rows(found["1"], model(batch(folder)))


def test_each_call_of_a_module_is_a_layer(folder):
    step = nn.Conv2d(3, 3, 1)
    found = striate.activations(nn.Sequential(step, step), folder, ["0"], transform=VIEW)
    assert list(found) == ["0@0", "0@1"]
    assert_rows(found["0@1"], step(step(batch(folder))))


@pytest.mark.parametrize("batch_size", [1, 2, 3, 32])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: (x, None),
        lambda x: {"hidden": [x], "other": 0},
        lambda x: x.transpose(0, 1),  # as many channels as a batch of 3 has images
        lambda x: x.flatten(0, 1),
    ],
)
def test_outputs_of_any_form_give_a_row_for_each_image(folder, wrap, batch_size):
    model = nn.Sequential(Function(wrap))
    found = striate.activations(model, folder, ["0"], transform=VIEW, batch_size=batch_size)
    assert_rows(found["0"], batch(folder))


def test_images_that_are_interleaved_are_refused(folder):
    model = nn.Sequential(nn.ReLU(), Function(lambda x: x.transpose(0, 1).flatten(0, 1)))
    with pytest.raises(InputError, match="no layer '1'"):
        striate.activations(model, folder, ["1"], transform=VIEW)


def test_a_module_runs_in_eval_mode_and_is_left_as_it_was(folder):
    model = nn.Sequential(nn.BatchNorm2d(3), nn.Dropout(), nn.Conv2d(3, 2, 1))
    found = striate.activations(model, folder, ["2"], transform=VIEW)
    assert model.training and model[0].num_batches_tracked == 0 and not model[2]._forward_hooks
    assert_rows(found["2"], model.eval()(batch(folder)))


def test_a_star_never_crosses_a_dot_and_a_wrong_name_gets_a_hint(folder):
    model = timm.create_model("resnet10t")
    found = striate.activations(model, folder, ["layer*", "act1"], transform=VIEW)
    assert list(found) == ["act1", "layer1", "layer2", "layer3", "layer4"]
    with pytest.raises(InputError, match=r"no layer 'Layer1'\. Did you mean 'layer1'"):
        striate.activations(model, folder, ["Layer1"], transform=VIEW)


def test_the_batch_shrinks_when_memory_runs_out(folder):
    def small_gpu(images):
        if len(images) > limit:
            raise torch.OutOfMemoryError
        return images

    model, limit = nn.Sequential(Function(small_gpu)), 3
    assert_rows(striate.activations(model, folder, ["0"], transform=VIEW)["0"], batch(folder))


def test_a_non_square_image_is_padded_and_never_stretched(tmp_path):
    Image.new("RGB", (448, 224), "white").save(tmp_path / "wide.png")
    grey = striate.activations("pixels", tmp_path)["pixels"].reshape(224, 224)
    np.testing.assert_allclose(
        grey[[0, 50, 60, 163, 173], 0] * 255, [128, 128, 255, 255, 128], 1e-5
    )


def test_an_image_is_rescaled_to_a_models_visual_angle(tmp_path):
    Image.new("RGB", (64, 64), "white").save(tmp_path / "white.png")
    model = {"like": "pixels", "degrees": 8}

    def white(**keys):
        return (striate.activations(model, tmp_path, **keys)["pixels"] > 0.9).sum()

    assert white(degrees=4) == 112**2
    assert white() == white(degrees=8.4) == white(degrees=4, crop="checkpoint") == 224**2


def test_a_checkpoint_gets_its_own_weights_and_transform(folder):
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    found = striate.activations("resnet18", folder, ["fc"], crop="checkpoint")
    assert_rows(found["fc"], model(batch(folder, transform)), atol=1e-4)
    whole = striate.activations("resnet18", folder, ["fc"])
    assert np.abs(whole["fc"] - found["fc"]).max() > 0.1


@pytest.mark.parametrize("name", ["alexnet", "shufflenet_v2_x0_5", "efficientnet_b0"])
def test_torchvisions_transforms_are_reproduced(folder, name):
    view = loading.build(Recipe(source="torchvision", id=name), download=False).view("checkpoint")
    own = torchvision.models.get_model_weights(name).DEFAULT.transforms()
    torch.testing.assert_close(batch(folder, view), batch(folder, own))


def test_transformers_get_their_own_weights_and_processor(folder):
    import transformers

    name = "facebook/dinov2-small"
    images = [read_image(path) for path in striate.list_images(folder).values()][:2]
    inputs = transformers.AutoImageProcessor.from_pretrained(name)(images, return_tensors="pt")
    expected = transformers.AutoModel.from_pretrained(name)(**inputs).last_hidden_state.detach()
    paths = list(striate.list_images(folder).values())[:2]
    with pytest.raises(InputError, match="Did you mean 'hidden_act'"):
        striate.activations({"source": "transformers", "id": name, "args": {"hiden_act": 1}}, paths)
    found = striate.activations({"source": "transformers", "id": name}, paths, crop="checkpoint")
    # Its processor resizes with torch and Striate with Pillow, so a few pixels differ by a level.
    assert np.corrcoef(found["layernorm"].ravel(), expected.ravel())[0, 1] > 0.9999


def test_openais_clip_gets_the_activation_that_it_was_trained_with():
    model = loading.build(Recipe(source="open_clip", id="ViT-B-32.openai"), download=False)
    assert type(model.module.transformer.resblocks[0].mlp.gelu).__name__ == "QuickGELU"
    assert model.preprocessing.mean == pytest.approx((0.48145466, 0.4578275, 0.40821073))


def default_layers(source, name):
    model = loading.build(Recipe(source=source, id=name), download=False)
    with running(model.module, "cpu"):
        return [layer.name for layer in model.readout.layers]


def test_default_layers_are_the_stem_every_block_and_the_head():
    blocks = [f"layer{stage}.{block}" for stage in (1, 2, 3, 4) for block in (0, 1)]
    assert default_layers("timm", "resnet18") == ["act1", "maxpool", *blocks, "global_pool", "fc"]
    blocks = [f"blocks.{block}" for block in range(12)]
    expected = ["patch_embed", *blocks, "norm", "fc_norm", "head"]
    assert default_layers("timm", "deit_tiny_patch16_224") == expected


def test_a_plain_stack_gives_every_convolution_activation_and_pooling():
    features = [f"features.{index}" for index in range(13)]
    head = [f"classifier.{index}" for index in (1, 2, 4, 5, 6)]
    assert default_layers("torchvision", "alexnet") == [*features, "avgpool", *head]


@pytest.mark.parametrize(
    ("name", "block", "count"),
    [
        ("convnext_atto", r"stages\.\d\.blocks\.\d+", 12),
        ("swin_tiny_patch4_window7_224", r"layers\.\d\.blocks\.\d+", 12),
        ("efficientnet_b0", r"blocks\.\d(\.\d)?", 16),
        ("regnety_002", r"s\d\.b\d", 13),
        ("levit_128s", r"stages\.\d\.blocks\.\d+", 9),
        ("mixer_s32_224", r"blocks\.\d+", 8),
    ],
)
def test_other_architectures_give_each_block_and_little_else(name, block, count):
    layers = default_layers("timm", name)
    assert sum(bool(re.fullmatch(block, layer)) for layer in layers) == count
    assert count + 2 <= len(layers) <= count + 6


@pytest.mark.parametrize(
    ("step", "is_new"),
    [
        (torch.abs, True),
        (torch.neg, True),
        (lambda x: x.sort(dim=1).values, True),  # the same numbers, but in other units
        (lambda x: x.clamp(max=1.5), True),  # nothing on inputs from 0 to 1
        (lambda x: x.flatten(1), False),
        (lambda x: x.permute(0, 2, 3, 1), False),
        (lambda x: x.transpose(0, 1), False),
        (lambda x: x.double(), False),
    ],
)
def test_a_layer_is_a_repeat_only_if_it_holds_the_same_units(folder, step, is_new):
    model = nn.Sequential(nn.AvgPool2d(2), Function(step))
    found = striate.activations(model, folder, transform=Preprocessing(size=32, resize=32))
    assert list(found) == (["0", "1"] if is_new else ["0"])


def test_a_placeholder_shows_a_step_that_is_no_module(folder):
    class ComplexCells(nn.Sequential):
        def forward(self, images):
            return self[3](self[2](self[1](self[0](images).abs())))

    model = ComplexCells(nn.Conv2d(3, 4, 3), nn.Identity(), nn.Identity(), nn.AvgPool2d(2))
    assert list(striate.activations(model, folder, transform=VIEW)) == ["0", "1", "3"]


def test_nothing_leaves_the_device_before_it_is_stored():
    with torch.no_grad():
        model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU()).eval()
        layers = choose_layers(model, trace(model, VIEW.extremes()), None)
        with FakeTensorMode():
            model[0].weight = nn.Parameter(torch.empty(4, 3, 3, 3, device="cuda"), False)
            model[0].bias = None
            found = capture(model, layers, torch.empty(2, 3, 8, 8, device="cuda"))
    assert {(rows.device.type, rows.shape) for rows in found.values()} == {("cuda", (2, 144))}


@pytest.mark.gpu
def test_the_gpu_gives_the_cpus_activations(folder):
    cpu, gpu = (striate.activations("resnet18", folder, device=name) for name in ("cpu", "cuda"))
    for layer in cpu:
        np.testing.assert_allclose(gpu[layer], cpu[layer], atol=1e-3, rtol=1e-3)
