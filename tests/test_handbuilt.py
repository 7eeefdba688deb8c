"""The Gabor pyramid, the steerable pyramid and the Neocognitron: definitions and physiology."""

import copy
import itertools
import math
from fnmatch import fnmatchcase

import numpy as np
import pytest
import safetensors.torch
import torch
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter
from torch._subclasses import FakeTensorMode
from torch.testing import assert_close

from striate.errors import InputError
from striate.io.photographs import FOR_LEARNING, FOR_THE_DEMO, crops
from striate.models.gabor_pyramid import GaborPyramid
from striate.models.neocognitron import Neocognitron, SLayer
from striate.models.steerable_pyramid import SteerablePyramid

SIZES = {"gabor": 128, "steerable": 256, "neocognitron": 128}


def photographs(names, count, size):
    return torch.from_numpy(np.stack(crops(names, count, size))).permute(0, 3, 1, 2) / 255


def grating(size, cycles, degrees, phase=0.0):
    """Full contrast; 0 degrees is horizontal stripes."""
    row, column = torch.meshgrid(*[torch.arange(size)] * 2, indexing="ij")
    across = row * math.cos(math.radians(degrees)) + column * math.sin(math.radians(degrees))
    wave = torch.cos(2 * math.pi * cycles * across / size + phase)
    return (0.5 + 0.5 * wave).expand(1, 3, -1, -1)


def layers(model, images):
    outputs = {}
    hooks = [
        module.register_forward_hook(lambda _, __, out, name=name: outputs.update({name: out}))
        for name, module in model.named_modules()
        if any(fnmatchcase(name, pattern) for pattern in model.default_layers)
    ]
    model(images)
    for hook in hooks:
        hook.remove()
    return outputs


@pytest.fixture(scope="module")
def gabor():
    return GaborPyramid()


@pytest.fixture(scope="module")
def steerable():
    return SteerablePyramid()


@pytest.fixture(scope="module")
def neocognitron():
    model = Neocognitron()
    model.learn(photographs(FOR_LEARNING, 100, 128))
    return model


@pytest.mark.parametrize("name", SIZES)
def test_batches_change_nothing(name, request):
    model, images = request.getfixturevalue(name), photographs(FOR_THE_DEMO, 3, SIZES[name])
    together = layers(model, images)
    assert len(together) == {"gabor": 8, "steerable": 6, "neocognitron": 6}[name]
    for index, image in enumerate(images):
        for layer, alone in layers(model, image[None]).items():
            assert_close(alone[0], together[layer][index], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", SIZES)
def test_runs_on_cuda(name, request):
    model = request.getfixturevalue(name)
    with FakeTensorMode():
        moved = {
            key: torch.empty(buffer.shape, dtype=buffer.dtype, device="cuda")
            for key, buffer in model.named_buffers()
        }
        images = torch.empty(2, 3, SIZES[name], SIZES[name], device="cuda")
        output = torch.func.functional_call(model, moved, images)
    assert (output.device.type, output.dtype, len(output)) == ("cuda", torch.float32, 2)


def test_pyramids_have_no_weights(gabor, steerable):
    assert not gabor.state_dict()
    assert not steerable.state_dict()


def dense_gabor_features(image):
    """Every wavelet written out over the whole image."""
    size, features = len(image), [image.mean()]
    for f in 2 ** np.arange(int(math.log2(size)) - 1):
        sigma = 3 * math.sqrt(2 * math.log(2)) / (2 * math.pi) * size / f
        centres = (np.arange(f) + 0.5) * size / f - 0.5
        for alpha, top, left in itertools.product(np.arange(8) * np.pi / 8, centres, centres):
            r, c = np.indices(image.shape) - np.array([top, left])[:, None, None]
            m = np.exp(-(r**2 + c**2) / (2 * sigma**2))
            products = []
            for psi in (0, np.pi / 2):
                across = r * np.cos(alpha) + c * np.sin(alpha)
                wavelet = (m * np.cos(2 * np.pi * f / size * across + psi))[m >= 0.01]
                wavelet -= wavelet.mean()
                products.append(wavelet @ (image - image.mean())[m >= 0.01] / math.hypot(*wavelet))
            features.append(math.hypot(*products))
    return np.array(features)


def test_gabor_pyramid_equals_dense_wavelets():
    image = np.random.default_rng(0).random((32, 32))
    found = layers(GaborPyramid(32), torch.tensor(image).float().expand(1, 3, -1, -1))
    expected = dense_gabor_features(image)
    np.testing.assert_allclose(found["energy"][0], expected, atol=1e-5)
    np.testing.assert_allclose(found["sqrt_energy"][0], np.sqrt(expected), atol=1e-5)


def test_gabor_pyramid_has_kays_features_in_little_memory(gabor):
    assert gabor(torch.zeros(1, 3, 128, 128)).shape == (1, 10_921)
    assert GaborPyramid(64)(torch.zeros(1, 3, 64, 64)).shape == (1, 2_729)
    assert sum(buffer.nbytes for buffer in gabor.buffers()) < 10e6  # dense: 1.4 GB


@pytest.mark.parametrize("cycles", [2, 4, 8, 16, 32])
def test_gabor_pyramid_is_tuned_to_frequency_and_orientation(gabor, cycles):
    found = layers(gabor, torch.cat([grating(128, cycles, 22.5 * i) for i in range(8)]))
    tuning = torch.stack([found[f"frequency.{2**k}"].mean(dim=(2, 3)) for k in range(6)], dim=1)
    first = 8 * int(math.log2(cycles))
    assert tuning.flatten(1).argmax(dim=1).tolist() == list(range(first, first + 8))


def test_gabor_bandwidth_is_one_octave(gabor):
    gratings = torch.cat([grating(128, 16 * ratio, 0) for ratio in (2 / 3, 1, 4 / 3)])
    energy = layers(gabor, gratings)["frequency.16"][:, 0, 8, 8]
    assert_close(energy / energy[1], torch.tensor([0.5, 1, 0.5]), atol=0.02, rtol=0)


def test_gabor_energy_ignores_phase(gabor):
    gratings = torch.cat([grating(128, 16, 45, phase) for phase in np.linspace(0, np.pi, 7)])
    energy = layers(gabor, gratings)["frequency.16"][:, 2, 2:-2, 2:-2]
    assert energy.min() > 0.99 * energy.max()


def test_gabor_pyramid_refuses_other_sizes(gabor):
    with pytest.raises(InputError, match="power of 2"):
        GaborPyramid(100)
    with pytest.raises(InputError, match="Resize them to 128"):
        gabor(torch.zeros(1, 3, 129, 129))


@pytest.mark.parametrize("scale", range(5))
def test_steerable_pyramid_is_tuned_and_ignores_phase(steerable, scale):
    cycles = 64 / 2**scale
    stimuli = [(90, 0), (90, 1), (0, 0)]
    found = layers(steerable, torch.cat([grating(256, cycles, *stimulus) for stimulus in stimuli]))
    magnitudes = found[f"scale.{scale}"]
    assert magnitudes.shape == (3, 4, 4 * cycles, 4 * cycles)
    assert_close(magnitudes[0], magnitudes[1], atol=1e-3, rtol=0)

    vertical, _, horizontal = magnitudes.mean(dim=(2, 3)) / (0.5 * 2**scale)
    assert_close(vertical, torch.tensor([0.63, 0.22, 0, 0.22]), atol=0.005, rtol=0)
    assert_close(horizontal, vertical.roll(2), atol=1e-4, rtol=0)
    assert found["all"].shape == (3, 20, 16, 16)
    assert found["all"].mean(dim=(2, 3)).argmax(dim=1).tolist() == [
        4 * scale + i for i in (0, 0, 2)
    ]


def windows(planes):
    return sliding_window_view(np.pad(planes, [(0, 0), (2, 2), (2, 2)]), (5, 5), axis=(1, 2))


def test_neocognitron_equals_its_equations(neocognitron):
    image = photographs(FOR_THE_DEMO, 1, 48)
    found = layers(neocognitron, image)
    grey = neocognitron.grey(image)[0, 0].double().numpy()
    centre, surround = (gaussian_filter(grey, sigma, mode="mirror", radius=6) for sigma in (1, 2))
    u = 10 * np.maximum([centre - surround, surround - centre], 0)
    distance = np.hypot(*np.mgrid[-2:3, -2:3])
    d = 4 * 0.7**distance / (0.7**distance).sum()
    for stage, r in enumerate([4, 1.5, 1.5], start=1):
        a, b = (neocognitron.get_buffer(f"s{stage}.{name}").double().numpy() for name in "ab")
        c = 0.9**distance / (0.9**distance).sum() / len(u)
        v = np.sqrt(np.einsum("ij,pyxij->yx", c, windows(u) ** 2))
        excitation = np.einsum("kpij,pyxij->kyx", a, windows(u))
        s = r * np.maximum((1 + excitation) / (1 + 2 * r / (1 + r) * b[:, None, None] * v) - 1, 0)
        e = np.einsum("ij,kyxij->kyx", d, windows(s))[:, ::2, ::2]
        z = np.maximum((1 + e) / (1 + e.mean(axis=0)) - 1, 0)
        u = z / (0.5 + z)
        assert u.max() > 0.05
        np.testing.assert_allclose(found[f"s{stage}"][0], s, atol=1e-4)
        np.testing.assert_allclose(found[f"c{stage}"][0], u, atol=1e-4)


def test_each_new_feature_recruits_a_plane_that_prefers_it():
    bars = torch.zeros(2, 1, 9, 9)
    bars[0, 0, 4, 2:7] = bars[1, 0, 2:7, 4] = 1
    layer = SLayer(1, r=4, q=16)
    layer.learn(list(bars.split(1)))
    responses = layer(bars)[:, :2, 4, 4]
    assert (responses.diag() > 0.5).all()
    assert responses[0, 1] == responses[1, 0] == 0
    # Two passes, each of which reinforces the plane at the bar's centre.
    assert_close(layer.a[0, 0], 2 * 16 * layer.c * bars[0, 0, 2:7, 2:7])
    assert_close(layer.b[0], 2 * 16 / 2 * layer.c[2].sum().sqrt())


def test_neocognitron_learns_responsive_planes_and_sparse_cells(neocognitron):
    found = layers(neocognitron, photographs(FOR_LEARNING, 100, 128))
    for name, side in {"c1": 64, "c2": 32, "c3": 16}.items():
        assert found[name].shape == (100, 24, side, side)
        assert (found[name].amax(dim=(0, 2, 3)) > 0.05).sum() >= 20
        assert 0.01 < (found[name] > 0).float().mean() < 0.25


def test_neocognitron_tolerates_a_shift_more_with_depth(neocognitron):
    wide = photographs(FOR_THE_DEMO, 10, 132)
    here, shifted = (
        layers(neocognitron, wide[..., :-4, :-4]),
        layers(neocognitron, wide[..., 4:, 4:]),
    )

    def similarity(one, other):
        return torch.cosine_similarity(one.flatten(1), other.flatten(1)).mean()

    s1, c1, c2, c3 = (similarity(here[name], shifted[name]) for name in ("s1", "c1", "c2", "c3"))
    assert s1 < c1 < c2 < c3
    assert c3 > 0.5
    assert similarity(here["c3"], shifted["c3"].roll(1, dims=0)) < 0.1


def test_neocognitron_is_silent_on_blank_images(neocognitron):
    blanks = torch.tensor([0, 0.1, 128 / 255, 1]).view(4, 1, 1, 1).expand(4, 3, 128, 128)
    assert not any(response.any() for response in layers(neocognitron, blanks).values())


def test_learning_starts_afresh_and_repeats(neocognitron):
    images = photographs(FOR_LEARNING, 6, 48)
    fresh, used = Neocognitron(), copy.deepcopy(neocognitron)
    fresh.learn(images)
    used.learn(images)
    assert_close(fresh.state_dict(), used.state_dict(), atol=0, rtol=0)


def test_neocognitron_responds_only_with_a_learned_state(neocognitron):
    model, images = Neocognitron(), photographs(FOR_THE_DEMO, 1, 128)
    assert all(response.isnan().all() for response in layers(model, images).values())
    model.load_state_dict(safetensors.torch.load(safetensors.torch.save(neocognitron.state_dict())))
    assert torch.equal(model(images), neocognitron(images))
