"""The three HMAX models against their reference implementations and their literal definitions."""

import copy
from dataclasses import replace
from pathlib import Path

import literal_hmax as literal
import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.nn import functional as F
from torch.testing import assert_close

from striate.compute.devices import full_precision
from striate.errors import InputError
from striate.io.photographs import FOR_LEARNING, FOR_THE_DEMO, crops
from striate.models.hmax.brainscore import HmaxBrainScore
from striate.models.hmax.riesenhuber import Hmax1999
from striate.models.hmax.serre import Hmax
from striate.models.layers.defaults import choose_layers
from striate.models.layers.tracing import capture, trace
from striate.models.preprocessing import IMAGENET_MEAN, IMAGENET_STD

SERRE = ["hmax", "brainscore"]
ALL = [*SERRE, "hmax_1999"]


def golden(name):
    with np.load(Path(__file__).parent / "golden" / name, allow_pickle=False) as arrays:
        return {key: torch.from_numpy(arrays[key]).float() for key in arrays}


def photographs(names, count, size):
    return torch.from_numpy(np.stack(crops(names, count, size))).permute(0, 3, 1, 2) / 255


def normalised(images):
    mean, std = (torch.tensor(each)[:, None, None] for each in (IMAGENET_MEAN, IMAGENET_STD))
    return (images - mean) / std


def patchy(height=75, width=101):
    """A photograph with a black, a uniform and a white corner, and one a 16-bit step from black."""
    image = photographs(FOR_THE_DEMO, 1, max(height, width))[:, :, :height, :width]
    image[..., :33, :45], image[..., :33, -45:], image[..., -33:, :45] = 0, 0.37, 1
    specks = torch.rand(33, 45, generator=torch.Generator().manual_seed(0)) < 0.02
    image[..., -33:, -45:] = specks / 65535
    return image


def layers(model, images):
    outputs = {}
    hooks = [
        module.register_forward_hook(lambda _, __, out, name=name: outputs.update({name: out}))
        for name, module in model.named_children()
        if name[:2] in ("s1", "c1", "s2", "c2")
    ]
    model(images)
    for hook in hooks:
        hook.remove()
    return outputs


def full_s1(model, image):
    return list(next(model.simple_cells(image)))


def close(actual, expected, atol=1e-5):
    assert_close(actual, expected, atol=atol, rtol=0, check_dtype=False)


def summary(maps, side):
    return torch.stack([F.adaptive_avg_pool2d(each, side) for each in maps], dim=1)


@pytest.fixture(scope="module")
def hmax():
    model = Hmax()
    model.learn(photographs(FOR_LEARNING, 3, 128))
    return model


@pytest.fixture(scope="module")
def brainscore():
    model = HmaxBrainScore()
    model.learn(normalised(photographs(FOR_LEARNING, 3, 128)))
    return model


@pytest.fixture(scope="module")
def hmax_1999():
    return Hmax1999()


@pytest.fixture
def model(request):
    return request.getfixturevalue(request.param)


def check_golden(model, image, data, prefix):
    model = copy.deepcopy(model)
    for size in (2, 4, 8):
        model.dictionary[size // 2 - 1].patches[:3] = data[f"proto_{size}"]
    seen = layers(model, image)
    c1 = [seen[f"c1_{band}"] for band in range(8)]
    close(full_s1(model, image)[0], data[f"{prefix}s1_7"])
    for band in range(8):
        close(c1[band][0], data[f"{prefix}c1_{band}"])
    atol = 1e-4 if isinstance(model, Hmax) else 1e-5
    for size in (2, 4, 8):
        index = size // 2 - 1
        close(seen[f"c2_{index}"][0, :3], data[f"{prefix}c2_{size}"], atol)
        for band in (0, 7):
            (squared,) = model.dictionary[index].distances(c1[band], model.padding(size))
            expected = data[f"{prefix}s2_{size}_band{band}"]
            close(model.tuning(squared[:3]), expected, atol)
            close(seen["s2"][0, index, band, :3], F.adaptive_avg_pool2d(expected, 4), atol)


def test_hmax_equals_its_reference(hmax):
    data = golden("hmax_pytorch.npz")
    square, oblong = data["image_a"][None, None], data["image_b"][None, None]
    check_golden(hmax, square, data, "a_")
    close(full_s1(hmax, square)[7], data["a_s1_21"])
    for band, c1 in enumerate(hmax.run_to_c1(oblong)):
        close(c1[0], data[f"b_c1_{band}"])
    for scale, size in enumerate(range(7, 38, 2)):
        close(hmax.filters.normalised(scale), data[f"filters_{size}"])


def test_brainscore_equals_its_reference(brainscore):
    data = golden("hmax_brainscore.npz")
    check_golden(brainscore, normalised(data["image_rgb"][None] / 255), data, "")


def check_to_c1(model, image, s1, c1):
    seen = layers(model, image)
    close(torch.stack(full_s1(model, image)), torch.cat(s1))
    close(seen["s1"], summary(s1, 28))
    for band, maps in enumerate(c1):
        close(seen[f"c1_{band}"], maps)
    close(seen["c1"], torch.cat([maps.flatten(1) for maps in c1], dim=1))
    return seen


IMAGES = {
    "photograph": lambda: photographs(FOR_THE_DEMO, 2, 84)[1:],
    "patchy": patchy,
    "black": lambda: torch.zeros(1, 3, 41, 30),
}


@pytest.mark.parametrize("kind", IMAGES)
def test_hmax_equals_direct_convolution(hmax, kind):
    image = IMAGES[kind]()
    s1 = literal.s1_serre(literal.grey(image.double()))
    c1 = literal.c1_serre(s1)
    seen = check_to_c1(hmax, image, s1, c1)
    for index, prototypes in enumerate(hmax.dictionary):
        s2 = literal.s2_serre(c1, prototypes.patches.double())
        close(seen["s2"][:, index], summary(s2, 4)[:, :, :50], 1e-4)
        close(seen["c2"].view(1, 8, 400)[:, index], literal.c2_least(s2), 1e-4)


@pytest.mark.parametrize("kind", IMAGES)
def test_brainscore_equals_direct_convolution(brainscore, kind):
    image = normalised(IMAGES[kind]())
    s1 = literal.s1_brainscore(image.mean(1, keepdim=True).double())
    c1 = literal.c1_brainscore(s1)
    seen = check_to_c1(brainscore, image, s1, c1)
    for index, prototypes in enumerate(brainscore.dictionary):
        s2 = literal.s2_brainscore(c1, prototypes.patches.double())
        close(seen["s2"][:, index], summary(s2, 4)[:, :, :50])
        close(seen[f"c2_{index}"], literal.c2_greatest(s2))


@pytest.mark.parametrize("kind", IMAGES)
def test_hmax_1999_equals_direct_convolution(hmax_1999, kind):
    image = IMAGES[kind]()
    s1 = literal.s1_1999(literal.grey(image.double()))
    c1 = literal.c1_1999(s1)
    seen = check_to_c1(hmax_1999, image, list(s1.values()), c1)
    s2 = literal.s2_1999(c1)
    close(seen["s2"], summary(s2, 4))
    close(seen["c2"], literal.c2_greatest(s2))


@pytest.mark.parametrize("model", ALL, indirect=True)
@pytest.mark.parametrize("level", [0, 1e-12, 1e-7, 1e-5, 1 / 255, 0.37, 1])
def test_s1_is_exactly_zero_on_uniform_regions(model, level):
    image = 1 - 0.1 * torch.rand(1, 1, 224, 224, generator=torch.Generator().manual_seed(0))
    image[..., 60:160, 60:160] = level
    s1 = torch.stack(full_s1(model, image))
    assert not s1[..., 78:142, 78:142].any()
    assert s1[..., 59, 78:142].flatten(1).any(1).all()


def test_s1_keeps_faint_texture_beside_bright(hmax):
    image = torch.rand(1, 1, 64, 128, generator=torch.Generator().manual_seed(0))
    image[..., 64:] *= 1e-6
    close(torch.stack(full_s1(hmax, image)), torch.cat(literal.s1_serre(image.double())))


@pytest.mark.parametrize("model", ALL, indirect=True)
def test_batches_change_nothing(model):
    images = photographs(FOR_THE_DEMO, 3, 64) * torch.tensor([1, 1e-4, 255])[:, None, None, None]
    together = layers(model, images)
    for index, image in enumerate(images):
        for name, alone in layers(model, image[None]).items():
            assert torch.equal(alone[0], together[name][index]), name


@pytest.mark.parametrize(
    ("model", "size", "units"),
    [
        ("hmax", 224, {"s1": 50176, "c1_0": 4 * 57**2, "c1": 40972, "s2": 51200, "c2": 3200}),
        ("brainscore", 224, {"c1_7": 4 * 21**2, "c1": 40972, "c2_0": 400, "c2_7": 400}),
        ("hmax_1999", 128, {"s1": 37632, "c1_0": 4 * 63**2, "c1": 27196, "s2": 16384, "c2": 256}),
    ],
    indirect=["model"],
)
def test_default_layers(model, size, units):
    found = {
        x.name: x.units
        for x in choose_layers(model, trace(model, torch.zeros(3, size, size)), None)
    }
    assert tuple(found) == model.default_layers
    assert units.items() <= found.items()
    assert not list(model.parameters())


def test_c1_needs_no_prototypes_and_s2_does(hmax):
    images = photographs(FOR_THE_DEMO, 2, 64)
    unlearned = Hmax()
    (layer,) = choose_layers(hmax, trace(hmax, images[0]), ["c1"])
    captured = capture(unlearned, [replace(layer, module=unlearned.c1)], images)
    assert torch.equal(captured["c1"], layers(hmax, images)["c1"])
    with pytest.raises(InputError, match="no prototypes"):
        unlearned(images)


@pytest.mark.parametrize("model", ALL, indirect=True)
def test_tensors_stay_on_the_device(model):
    with FakeTensorMode():
        moved = {
            name: torch.empty(buffer.shape, dtype=buffer.dtype, device="cuda")
            for name, buffer in model.named_buffers()
        }
        output = torch.func.functional_call(model, moved, torch.empty(1, 3, 64, 64, device="cuda"))
    assert (output.device.type, output.dtype, len(output)) == ("cuda", torch.float32, 1)


@pytest.mark.gpu
@pytest.mark.parametrize("model", ALL, indirect=True)
def test_cuda_equals_cpu(model):
    with full_precision():
        on_gpu = layers(copy.deepcopy(model).cuda(), patchy().cuda())
    for name, expected in layers(model, patchy()).items():
        close(on_gpu[name].cpu(), expected, 1e-4)
