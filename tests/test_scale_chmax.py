"""CHMAX against its literal form, and as a module in a user's hands."""

import copy

import literal_chmax as literal
import pytest
import scale_data
import torch
from torch import nn
from torch.testing import assert_close

import striate
from striate.models.chmax.network import Chmax, selected_band
from striate.studies.scale.digits import render

SMALL = {"sizes": (3, 4), "channels": 6, "grid": 7}


def seasoned(**options):
    """With normalisation that does something, and turns some signs."""
    torch.manual_seed(0)
    model = Chmax(**SMALL | options)
    for norm in (each for each in model.modules() if isinstance(each, nn.BatchNorm2d)):
        for values in (norm.weight.data, norm.bias.data, norm.running_mean):
            values.normal_()
        norm.running_var.uniform_(0.5, 2)
    return model


@pytest.mark.parametrize("options", [{}, {"test_grid": 7}, {"test_grid": 3, "deep": True}])
@torch.no_grad()
def test_inference_equals_a_plain_loop_over_whole_levels(options):
    model, images = seasoned(**options).eval(), torch.rand(2, 1, 50, 50)
    expected = literal.bands(model, images)
    assert expected.shape == (2, 16, 12) and expected.std() > 0.1
    assert_close(model.bands(images), expected, atol=1e-4, rtol=1e-4)
    assert_close(model(images), model.classifier(expected.amax(1)), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("factor", [2**-0.5, 1, 2**0.25])
def test_the_loss_and_its_gradients_equal_the_literal_ones(factor):
    fast, images, labels = seasoned().double(), torch.rand(3, 1, 56, 56).double(), torch.arange(3)
    plain, losses = copy.deepcopy(fast), []
    for model, loss in ((fast, Chmax.loss), (plain, literal.loss)):
        torch.manual_seed(1)  # for the dropout
        losses.append(loss(model, images, labels, factor))
        losses[-1].backward()
    assert_close(*losses, atol=1e-5, rtol=1e-5)
    for found, expected in zip(fast.parameters(), plain.parameters(), strict=True):
        assert expected.grad.abs().max() > 1e-4
        assert_close(found.grad, expected.grad, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("jitter", [0, 2])
def test_the_random_zoom_stays_within_the_jitter(jitter):
    model, images, labels = seasoned(jitter=jitter), torch.rand(2, 1, 32, 32), torch.arange(2)
    model.classifier.eval()
    drawn = {model.loss(images, labels).item() for _ in range(30)}
    levels = range(-jitter, jitter + 1)
    assert drawn == {model.loss(images, labels, 2 ** (level / 4)).item() for level in levels}


@torch.no_grad()
def test_twice_the_size_gives_the_same_responses_four_bands_on():
    torch.manual_seed(0)
    model, digits = Chmax(**SMALL, test_grid=11).eval(), scale_data.digits(4)[0]
    small, large = (model.bands(render(digits, scale, 112)) for scale in (2, 4))
    errors = [(small[:, 4:9] - large[:, 4 + shift : 9 + shift]).abs().mean() for shift in range(8)]
    assert torch.stack(errors).argmin() == 4 and errors[4] < errors[0] / 4


def test_a_band_is_selected_by_most_of_its_ranks_and_not_by_its_peak():
    bands = torch.tensor([[[9.0, 0, 0], [1, 2, 1], [2, 1, 1]], [[3, 3, 3], [1, 1, 1], [4, 0, 4]]])
    assert selected_band(bands).tolist() == [1, 2]


@pytest.mark.parametrize("freeze", [False, True])
def test_it_learns_a_users_classes_from_oblong_colour_images(freeze):
    torch.manual_seed(0)
    model, labels = Chmax(3, **SMALL, freeze_s1=freeze), torch.arange(6) % 3
    images = torch.zeros(6, 3, 31, 45)
    images[labels == 0, :, 12:18], images[labels == 1, :, :, 20:26] = 1, 1
    before, optimiser = model.s1.filters.clone(), torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(40):
        optimiser.zero_grad()
        model.loss(images, labels).backward()
        optimiser.step()
    assert torch.equal(model.eval()(images).argmax(1), labels)
    assert torch.equal(model.s1.filters, before) == freeze


def test_python_says_how_to_train_the_zoos_chmax(project):
    with pytest.raises(striate.InputError, match=r"striate run .* results/scale/cpu/models/chmax"):
        striate.activations("chmax", "stimuli")
