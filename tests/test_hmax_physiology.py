"""What HMAX's cells respond to, and what its prototypes learn."""

import math

import literal_hmax as literal
import pytest
import torch
from test_hmax import full_s1, layers, photographs

from striate.errors import InputError
from striate.io.photographs import FOR_LEARNING
from striate.models.hmax.brainscore import HmaxBrainScore
from striate.models.hmax.riesenhuber import Hmax1999
from striate.models.hmax.serre import Hmax

WAVELENGTHS = {Hmax: 8.5, HmaxBrainScore: 8.5, Hmax1999: 21}  # that suit each model's band 2
NORMALS = {"—": (1, 0), "/": (1, 1), "|": (0, 1), "\\": (1, -1)}  # (down, right), in channel order


def grating(stripes, wavelength, phase=0.0):
    """Of low contrast: S1 divides by local brightness, so black troughs would distort tuning."""
    down, right = NORMALS[stripes]
    pixels = torch.arange(96)
    across = (down * pixels[:, None] + right * pixels) / math.hypot(down, right)
    return 0.5 + 0.1 * torch.cos(2 * math.pi * across / wavelength + phase).expand(1, 3, -1, -1)


def centre(maps):
    return maps[..., maps.shape[-2] // 2, maps.shape[-1] // 2]


def learned(images):
    model = Hmax()
    model.learn(images)
    return model


@pytest.fixture(scope="module")
def images():
    return photographs(FOR_LEARNING, 3, 128)


@pytest.mark.parametrize("build", WAVELENGTHS)
@pytest.mark.parametrize(("channel", "stripes"), list(enumerate(NORMALS)))
def test_each_channel_prefers_its_orientation(build, channel, stripes):
    response = centre(build().run_to_c1(grating(stripes, WAVELENGTHS[build]))[2][0])
    assert response.argmax() == channel
    assert response[(channel + 2) % 4] < 0.2 * response[channel]


@pytest.mark.parametrize("scale", [2, 8, 15])
def test_gabors_prefer_their_wavelength(scale):
    model, own = Hmax(), literal.wavelength(scale)
    gratings = [grating("|", own * 2**octaves) for octaves in (-1, -0.5, 0, 0.5, 1)]
    tuning = torch.stack([full_s1(model, each)[scale][2, 48, 24:72].max() for each in gratings])
    assert tuning.argmax() == 2


def test_larger_filters_of_1999_prefer_longer_wavelengths():
    model, wavelengths = Hmax1999(), (4, 8, 16, 32, 64)
    s1 = torch.stack([torch.stack(full_s1(model, grating("|", each))) for each in wavelengths])
    best = s1[:, :, 2, 48, 16:80].amax(-1).argmax(0)
    # A Gaussian's second derivative peaks at √2 π σ, which is 1.1 times the filter's size.
    assert [wavelengths[best[scale]] for scale in (0, 4, 11)] == [8, 16, 32]


@pytest.mark.parametrize("build", WAVELENGTHS)
def test_complex_cells_are_far_less_sensitive_to_phase(build):
    model = build()
    gratings = [grating("|", WAVELENGTHS[build], step * math.pi / 12) for step in range(12)]
    simple = torch.stack([centre(full_s1(model, each)[5][2]) for each in gratings])
    complex_ = centre(model.run_to_c1(torch.cat(gratings))[2][:, 2])
    assert simple.min() < 0.2 * simple.max()
    assert complex_.min() > 0.9 * complex_.max()


def test_c2_of_1999_tells_shapes_apart_wherever_they_are():
    bar = torch.zeros(1, 1, 160, 160)
    bar[..., 40:80, 40:44] = 1
    corner = bar.clone()
    corner[..., 76:80, 40:80] = 1
    shifts = (0, 0), (30, 30), (23, 17)  # every band's stride divides 30
    shapes = [corner.roll(shift, (2, 3)) for shift in shifts]
    still, on_grid, off_grid, other = Hmax1999()(torch.cat([*shapes, bar]))
    torch.testing.assert_close(on_grid, still)
    assert torch.dist(off_grid, still) < torch.dist(other, still)


def test_prototypes_are_seeded_and_saved(images):
    torch.manual_seed(1)
    first = learned(images)
    torch.manual_seed(2)
    state = learned(images).state_dict()
    assert [tuple(x.shape) for x in state.values()] == [(400, 4, n, n) for n in range(2, 17, 2)]
    assert all(torch.equal(state[name], x) for name, x in first.state_dict().items())
    restored = Hmax()
    restored.load_state_dict(state)
    assert torch.equal(restored(images[:1]), first(images[:1]))


def test_prototypes_are_inner_windows_of_band_1_and_never_blank(images):
    images = torch.cat([images[:2], torch.zeros_like(images[:1])])
    model = learned(images)
    inner = model.run_to_c1(images)[1][:, :, 3:-3, 3:-3]
    for prototypes in model.dictionary:
        windows = torch.nn.functional.unfold(inner, prototypes.size).mT.flatten(0, 1)
        patches = prototypes.patches.flatten(1)
        assert {x.numpy().tobytes() for x in patches} <= {x.numpy().tobytes() for x in windows}
        assert patches.any(1).all()
        assert len(patches.unique(dim=0)) > 20


def test_an_image_matches_the_prototypes_cut_from_it(images):
    own, other = layers(learned(images[:1]), images[:2])["c2_7"]
    assert 0 <= own.min() <= own.max() < 0.01 * other.min()


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (torch.zeros(1, 3, 128, 128), "blank"),
        (torch.eye(64).expand(1, 3, -1, -1), "too small"),
        (torch.zeros(0, 3, 128, 128), "at least one"),
        (torch.full((1, 3, 128, 128), math.nan), "NaN"),
    ],
)
def test_unusable_images_are_not_learned_from(images, message):
    with pytest.raises(InputError, match=message):
        learned(images)


def test_tiny_images_are_refused_by_1999():
    with pytest.raises(InputError, match="too small"):
        Hmax1999()(torch.ones(1, 3, 16, 16))
