"""The standard model of V1: its definition, its physiology, and its place in a study."""

import math

import numpy as np
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view
from test_handbuilt import grating, layers

import striate
from striate.config import loading
from striate.errors import InputError
from striate.models.v1_energy import V1Energy

SIZE, CYCLES = 96, 12  # a wavelength of 8 px, which the second scale prefers


def weights(places, inputs, window):
    centres, positions = ((np.arange(count) + 0.5) / count for count in (places, inputs))
    found = window(np.abs(centres[:, None] - positions))
    return found / found.sum(axis=1, keepdims=True)


def gaussian_mean(maps, sigma, places):
    w = weights(places, 32, lambda d: np.exp(-(d**2) / (2 * sigma**2)) * (d <= 3 * sigma))
    return w @ maps @ w.T


def literal_energy(image, wavelength, degrees, bandwidth):
    sigma = (
        wavelength / np.pi * math.sqrt(math.log(2) / 2) * (2**bandwidth + 1) / (2**bandwidth - 1)
    )
    margin, step = 2 * wavelength, wavelength // 2
    r, c = np.indices([step + 2 * margin] * 2) - (step + 2 * margin - 1) / 2
    envelope = np.exp(-(r**2 + c**2) / (2 * sigma**2))
    envelope[envelope < 0.01] = 0
    across = r * np.cos(np.radians(degrees)) + c * np.sin(np.radians(degrees))
    wave = np.exp(2j * np.pi * across / wavelength)
    field = envelope / envelope.sum() * (wave - np.average(wave, weights=envelope))
    patches = sliding_window_view(np.pad(image, margin, "edge"), field.shape)[::step, ::step]
    energy = np.maximum(4 * np.abs(np.einsum("yxij,ij->yx", patches, field)) - 0.004, 0) ** 2
    w = weights(32, len(energy), lambda d: np.maximum(1 - d * min(32, len(energy)), 0))
    return w @ energy @ w.T


def test_it_equals_its_definition():
    image = np.random.default_rng(0).random((SIZE, SIZE))
    energy = np.array(
        [[literal_energy(image, w, 22.5 * i, 1.2) for i in range(8)] for w in (4, 8, 16, 32)]
    )
    r = energy / (0.2**2 + gaussian_mean(energy.sum(axis=(0, 1)) / 4, 0.15, 32))
    model = V1Energy(bandwidth=1.2, semisaturation=0.2, surround=0.15, exponent=0.4, pooling=0.1)
    found = layers(model, torch.tensor(image).float().expand(1, 3, -1, -1))
    cells, voxels = gaussian_mean(r, 0.1, 5) ** 0.4, gaussian_mean(r**0.4, 0.1, 5).mean(axis=1)
    np.testing.assert_allclose(found["cells"][0], cells.reshape(32, 5, 5), atol=1e-4)
    np.testing.assert_allclose(found["voxels"][0], voxels, atol=1e-4)


@pytest.mark.parametrize(
    ("channel", "right", "up"), [(0, 1, 0), (10, 1, 1), (20, 0, 1), (30, -1, 1)]
)
def test_a_channel_has_the_scale_and_orientation_that_the_docs_give(channel, right, up):
    """The stripes run along (right, up)."""
    row, x = np.indices((SIZE, SIZE))
    across = (-row * right - x * up) / np.hypot(right, up)
    image = 0.5 + 0.2 * np.sin(2 * np.pi * across / (4 * 2 ** (channel // 8)))
    found = layers(V1Energy(), torch.tensor(image).float().expand(1, 3, -1, -1))
    best = [found[layer][0].mean(dim=(1, 2)).argmax() for layer in ("cells", "voxels")]
    assert best == [channel, channel // 8]


def pattern(contrast=0.5, degrees=0.0, cycles=CYCLES, phase=0.0):
    """A grating's departure from mid grey."""
    return contrast * (grating(SIZE, cycles, degrees, phase) - 0.5)


def central_cells(patterns, **arguments):
    """Patterns × channels. Channel 8 prefers `pattern()`."""
    cells = V1Energy(**arguments)(0.5 + torch.cat(patterns))
    return cells[:, :, cells.shape[2] // 2, cells.shape[3] // 2]


def test_each_channel_prefers_its_own_frequency_and_orientation():
    patterns = [pattern(0.5, 22.5 * i, SIZE / w) for w in (4, 8, 16, 32) for i in range(8)]
    assert central_cells(patterns).argmax(dim=1).tolist() == list(range(32))


def test_tuning_has_the_stated_bandwidth_and_ignores_the_orthogonal():
    half = (2**1.4 - 1) / (2**1.4 + 1)
    patterns = [pattern(1, cycles=CYCLES * (1 + x)) for x in (0, -half, half)] + [pattern(1, 90)]
    best, *others = central_cells(patterns, semisaturation=100, exponent=0.5)[:, 8]
    assert (torch.stack(others) / best).tolist() == pytest.approx([0.5, 0.5, 0], abs=0.04)


def test_cells_ignore_phase():
    responses = central_cells([pattern(phase=x) for x in np.linspace(0, np.pi, 5)], pooling=0.01)
    assert responses[:, 8].min() > 0.98 * responses[:, 8].max()


def test_normalisation_makes_the_contrast_response_saturate():
    patterns = [pattern(contrast) for contrast in (0.03, 0.06, 0.5, 1)]
    faint, weak, strong, full = central_cells(patterns, exponent=0.5)[:, 8]
    assert weak / faint > 1.8 and 1 < full / strong < 1.05
    *_, strong, full = central_cells(patterns, exponent=0.5, semisaturation=100)[:, 8]
    assert full / strong == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize("mask", ["orthogonal", "surround"])
def test_a_mask_that_does_not_drive_a_cell_suppresses_it(mask):
    centre = torch.zeros(SIZE, SIZE)
    centre[30:78, 30:78] = 1
    test = pattern(0.2) * centre
    mask = pattern(0.8, 90) * (1 if mask == "orthogonal" else 1 - centre)
    alone, masked = central_cells([test, test + mask], exponent=0.5)[:, 8]
    assert masked < 0.8 * alone
    alone, masked = central_cells([test, test + mask], exponent=0.5, semisaturation=100)[:, 8]
    assert masked / alone == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("shape", [(8, 8), (75, 101), (224, 224)])
def test_uniform_images_of_any_size_give_exactly_nothing(shape):
    blanks = torch.tensor([0, 0.3, 128 / 255, 1]).view(4, 1, 1, 1).expand(4, 3, *shape)
    found = layers(V1Energy(), blanks)
    assert (found["cells"].shape, found["voxels"].shape) == ((4, 32, 8, 8), (4, 4, 8, 8))
    assert not found["cells"].any() and not found["voxels"].any()


def test_a_half_turn_of_an_image_of_awkward_size_turns_the_map():
    image = torch.rand(1, 3, 70, 90, generator=torch.Generator().manual_seed(0))
    one, other = (layers(V1Energy(), x)["voxels"] for x in (image, image.flip(2, 3)))
    torch.testing.assert_close(one, other.flip(2, 3), atol=0.01, rtol=0)


def test_units_far_out_in_the_grey_padding_are_silent():
    images = np.random.default_rng(0).random((2, 32, 32))
    model = {"like": "v1_energy", "grid": None, "degrees": 8}
    cells = np.asarray(striate.activations(model, images, degrees=1)["cells"]).reshape(2, 32, 8, 8)
    assert cells[..., 3:5, 3:5].all() and not cells[:, :16, 0].any()


@pytest.mark.parametrize("arguments", [{"pooling": 4}, {"semisaturation": 0}, {"exponent": "a"}])
def test_senseless_arguments_are_refused(arguments):
    with pytest.raises(InputError, match=f"`{next(iter(arguments))}` is .* Give a number from"):
        V1Energy(**arguments)


def test_it_is_a_baseline_that_is_labelled_on_the_data_of_its_design():
    def entries(dataset):
        zoo = {"heir": {"like": "v1_energy", "args": {"pooling": 0.1}, "note": "wide"}}
        return loading.load({"dataset": dataset, "models": ["v1_energy", "heir"], "zoo": zoo})[
            "zoo"
        ]

    seen, unseen = entries("cichy2014"), entries("demo")
    assert seen["v1_energy"]["family"] == seen["heir"]["family"] == "baseline"
    assert seen["v1_energy"]["note"] == "designed on these data"
    assert seen["heir"]["note"] == "designed on these data, wide"
    assert "note" not in unseen["v1_energy"] and unseen["heir"]["note"] == "wide"
