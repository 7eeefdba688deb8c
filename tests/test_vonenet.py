"""The VOneBlock against the reference's outputs, and the networks against its checkpoints."""

import re
from collections import defaultdict

import numpy as np
import pytest
import torch
from checkpoints import GOLDEN, VONENET_FLAGS, published_shapes, random_checkpoint
from torch._subclasses import FakeTensorMode
from torch.nn import functional as F
from torch.testing import assert_close

from striate.errors import InputError
from striate.models import checkpoints
from striate.models.cornet import CornetS, RecurrentArea
from striate.models.vonenet.block import VOneBlock, gabor_kernels, sample_tuning
from striate.models.vonenet.network import VOneNet

# How to build each network, and how many layers it gives by default.
NETWORKS = {
    "cornet_s": (CornetS, 12),
    "vonealexnet": (lambda: VOneNet("alexnet"), 18),
    "voneresnet50": (lambda: VOneNet("resnet50"), 20),
    "vonecornets": (lambda: VOneNet("cornet_s"), 12),
}


@pytest.fixture(scope="module")
def golden():
    with np.load(GOLDEN / "voneblock.npz", allow_pickle=False) as file:
        return dict(file)


def random_images(count, size=48):
    return 2 * torch.rand(count, 3, size, size, generator=torch.Generator().manual_seed(0)) - 1


def block_with_colours(q0, q1):
    block, tuning = VOneBlock("none"), sample_tuning()
    block.simple_conv_q0.weight.copy_(gabor_kernels(tuning, 0, q0))
    block.simple_conv_q1.weight.copy_(gabor_kernels(tuning, 90, q1))
    return block


def test_tuning_equals_the_reference(golden):
    tuning = sample_tuning()
    names = {"frequency": "sf", "orientation": "theta", "phase": "phase", "nx": "nx", "ny": "ny"}
    for ours, theirs in names.items():
        np.testing.assert_allclose(getattr(tuning, ours), golden[theirs], rtol=1e-9)


def test_kernels_and_output_equal_the_reference(golden):
    block = block_with_colours(golden["in_channel_q0"], golden["in_channel_q1"])
    for bank in ("q0", "q1"):
        kernels = block.get_parameter(f"simple_conv_{bank}.weight")[golden["channels"]]
        np.testing.assert_allclose(kernels, golden[f"kernel_{bank}"], atol=1e-6)
    image = torch.from_numpy(golden["image_rgb"])[None] / 127.5 - 1
    np.testing.assert_allclose(block(image)[0], golden["output"], atol=1e-4)


@pytest.mark.parametrize("noise", ["neuronal", "gaussian"])
def test_noise_equals_the_reference(golden, noise):
    block = VOneBlock(noise)
    if noise == "gaussian":
        block.noise_scale = 1.5
    x = torch.from_numpy(golden["output"][golden["channels"]])
    found = block.add_noise(x, torch.from_numpy(golden["noise_eps"]))
    np.testing.assert_allclose(found, golden[f"output_{noise}"], atol=1e-4)


def test_kernels_repeat_and_see_one_colour_each():
    state = VOneBlock().state_dict()
    assert_close(state, VOneBlock().state_dict(), atol=0, rtol=0)
    for kernels in state.values():
        seen = kernels.flatten(2).any(dim=2)
        assert (seen.sum(dim=1) == 1).all()
        assert (seen.sum(dim=0) > 130).all()


def test_cells_are_tuned_and_only_complex_ones_ignore_phase():
    block, tuning = VOneBlock("none"), sample_tuning()
    row, column = np.mgrid[-12:13, -12:13]

    def responses(cell, turn=0, octaves=0):
        theta = np.radians(tuning.orientation[cell] + turn)
        across = (row * np.cos(theta) + column * np.sin(theta)) / 28
        angle = 2 * np.pi * tuning.frequency[cell] * 2.0**octaves * across
        gratings = np.cos(angle + np.arange(8)[:, None, None] * np.pi / 4)
        return block(torch.tensor(gratings).float()[:, None].expand(-1, 3, -1, -1))[:, cell, 3, 3]

    # Cells with several stripes, all of which fit into the kernel.
    narrow = np.flatnonzero((tuning.nx > 0.45) & (tuning.ny > 0.45) & (tuning.frequency > 4))
    for cell in [*narrow[:2], *narrow[-2:]]:
        best = responses(cell)
        for other in (responses(cell, turn=90), *(responses(cell, octaves=o) for o in (-1, 1))):
            assert other.max() < 0.5 * best.max()
        assert best.min() == 0 if cell < 256 else best.min() > 0.9 * best.max()


@pytest.mark.parametrize("noise", ["neuronal", "gaussian"])
def test_noise_belongs_to_the_image_and_the_seed(noise):
    block, images = VOneBlock(noise).eval(), random_images(3)
    together = block(images)
    assert_close(torch.cat([block(image[None]) for image in images]), together, atol=1e-4, rtol=0)
    assert_close(block(images.flip(0)).flip(0), together, atol=1e-4, rtol=0)
    channels_last = images.contiguous(memory_format=torch.channels_last)
    assert_close(block(channels_last), together, atol=1e-4, rtol=0)
    assert (VOneBlock(noise, seed=1).eval()(images) - together).std() > 1


def test_noise_is_standard_normal_and_independent_between_images():
    block, images = VOneBlock(), random_images(1).repeat(2, 1, 1, 1)
    images[1, 2, -1, -1] += 1 / 255
    draws = torch.stack([block.draw(image, torch.Size([100_000])) for image in images])
    assert_close(draws.mean(dim=1), torch.zeros(2), atol=0.02, rtol=0)
    assert_close(draws.cov(), torch.eye(2), atol=0.02, rtol=0)


def test_recurrent_area_equals_its_definition():
    torch.manual_seed(0)
    area = RecurrentArea(3, 4, steps=3).eval()
    for name, tensor in area.state_dict().items():
        if "norm" in name and tensor.is_floating_point():
            tensor.uniform_(0.5, 1.5)
    state, steps = area.state_dict(), []
    area.output.register_forward_hook(lambda _, __, output: steps.append(output))

    def conv_norm(x, conv, norm, **options):
        keys = ("running_mean", "running_var", "weight", "bias")
        x = F.conv2d(x, state[f"{conv}.weight"], **options)
        return F.batch_norm(x, *(state[f"{norm}.{key}"] for key in keys))

    images = 5 * random_images(2, 8)
    area(images)
    x = F.conv2d(images, state["conv_input.weight"])
    for t, stride in enumerate([2, 1, 1]):
        h = conv_norm(x, "conv1", f"norm1_{t}").relu()
        h = conv_norm(h, "conv2", f"norm2_{t}", stride=stride, padding=1).relu()
        shortcut = x if t else conv_norm(x, "skip", "norm_skip", stride=2)
        x = (conv_norm(h, "conv3", f"norm3_{t}") + shortcut).relu()
        assert_close(steps[t], x)


def default_layers(model, images):
    outputs = defaultdict(list)
    for pattern in model.default_layers:
        for name, module in model.named_modules():
            if re.fullmatch(pattern.replace("*", "[^.]*"), name):
                record = outputs[pattern].append
                module.register_forward_hook(lambda _, __, out, record=record: record(out.clone()))
    with torch.no_grad():
        model.eval()(images)
    assert all(outputs[pattern] for pattern in model.default_layers)
    return [output for calls in outputs.values() for output in calls]


@pytest.mark.parametrize("name", NETWORKS)
def test_networks_load_the_published_layout(name, tmp_path):
    build, count = NETWORKS[name]
    model = build()
    shapes = {f"module.{key}": tuple(value.shape) for key, value in model.state_dict().items()}
    assert shapes == published_shapes(name)

    path = random_checkpoint(name, tmp_path / "weights.pth")
    checkpoint = torch.load(path, weights_only=True)
    path.unlink()  # hundreds of megabytes
    state = {
        key.removeprefix("module."): value
        for key, value in checkpoint["state_dict"].items()
        if not key.endswith("num_batches_tracked")  # older files lack them
    }
    model.load_state_dict(model.configure(checkpoint, state) if name != "cornet_s" else state)

    outputs = default_layers(model, random_images(2, 64))
    assert len(outputs) == count
    assert outputs[-1].shape == (2, 1000)
    for output in outputs:
        assert 1e-3 < (output[0] - output[1]).abs().max() < 1e3


@pytest.mark.parametrize(
    ("build", "sides"),
    [
        (CornetS, [56, 56, 28, 28, 14, 14, 14, 14, 7, 7, 1]),
        (lambda: VOneNet("cornet_s", "none"), [56, 56, 28, 28, 14, 14, 14, 14, 7, 7, 1]),
        (lambda: VOneNet("alexnet", "none"), [56, 56, 28, 28, *[14] * 7, 7, 7]),
        (lambda: VOneNet("resnet50", "none"), [*[56] * 5, *[28] * 4, *[14] * 6, 7, 7, 7, 1]),
    ],
)
def test_networks_have_the_published_grids_on_cuda(build, sides):
    with FakeTensorMode(allow_non_fake_inputs=True):
        model = build()
        moved = {
            key: torch.empty(value.shape, dtype=value.dtype, device="cuda")
            for key, value in model.state_dict().items()
        }
        model.load_state_dict(moved, assign=True)
        outputs = default_layers(model, torch.empty(2, 3, 224, 224, device="cuda"))
    assert [output.shape[-1] for output in outputs if output.ndim == 4] == sides
    assert all(output.is_cuda for output in outputs)


@pytest.mark.gpu
def test_noise_is_the_same_on_cuda():
    block, images = VOneBlock(), random_images(2)
    expected = block(images)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        assert_close(block.cuda()(images.cuda()).cpu(), expected, atol=1e-3, rtol=0)


def test_slip_checkpoint_fits_timm(tmp_path):
    import timm

    path = random_checkpoint("slip_vitb16", tmp_path / "slip.pt")
    state = checkpoints.read(path)["state_dict"]
    path.unlink()
    visual = {k.removeprefix("module.visual."): v for k, v in state.items() if ".visual." in k}
    with torch.device("meta"):
        model = timm.create_model("vit_base_patch16_224", num_classes=0)
    model.load_state_dict(visual, assign=True)
    with torch.no_grad():
        one, other = model.eval()(random_images(2, 224))
    assert 1e-3 < (one - other).abs().max() < 1e3


def unallocated(noise="neuronal"):
    with torch.device("meta"):
        return VOneNet("cornet_s", noise)


@pytest.mark.parametrize(
    ("asked", "trained", "expected"),
    [
        ("neuronal", "neuronal", ("neuronal", 0.5)),
        ("neuronal", None, ("none", 0.5)),
        ("neuronal", "gaussian", ("gaussian", 0.5)),
        ("gaussian", "neuronal", ("gaussian", 4)),
        ("gaussian", None, ("gaussian", 4)),
        ("gaussian", "gaussian", ("gaussian", 0.5)),
        ("none", "neuronal", ("none", 0.35)),
    ],
)
def test_noise_follows_the_flags_unless_swapped(asked, trained, expected):
    model = unallocated(asked)
    model.configure({"flags": {"noise_mode": trained, "noise_scale": 0.5}}, {})
    assert (model.vone_block.noise, model.vone_block.noise_scale) == expected


def test_flags_set_gain_and_stride():
    model, images = unallocated(), random_images(1)
    flags = {"model_arch": "CORnet_S", "k_exc": 50, "stride": 2, "noise_level": 0.2}
    state = {"vone_block.div_u.weight": 0, "vone_block.div_t.weight": 0, "bottleneck.weight": 1}
    assert model.configure({"flags": flags}, state) == {"bottleneck.weight": 1}
    assert model.vone_block.noise_level == 0.2
    model.vone_block.noise = "none"
    assert_close(model.vone_block(images)[..., ::2, ::2], 2 * VOneBlock("none")(images))


def test_a_file_without_flags_keeps_the_published_settings():
    model, images = unallocated(), random_images(1)
    model.configure({}, {})
    assert torch.equal(model.vone_block(images), VOneBlock()(images))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"arch": "resnet50"}, "back end 'resnet50'"),
        ({"model_arch": "alexnet"}, "back end 'alexnet'"),
        ({"simple_channels": 512, "complex_channels": 0}, "simple_channels = 512"),
        ({"complex_channels": 128}, "complex_channels = 128"),
        ({"noise_mode": "poisson"}, "no noise 'poisson'"),
    ],
)
def test_another_networks_checkpoint_is_refused(flags, message):
    with pytest.raises(InputError, match=message):
        unallocated().configure({"flags": VONENET_FLAGS | flags}, {})


def test_unknown_names_are_refused():
    with pytest.raises(InputError, match="Did you mean 'cornet_s'"):
        VOneNet("cornets")
    with pytest.raises(InputError, match="Did you mean 'gaussian'"):
        VOneNet("alexnet", "gauss")
