"""The study's networks, and their training."""

import multiprocessing
import os
import signal
from dataclasses import replace
from functools import partial

import literal_chmax
import pytest
import scale_data
import torch
import torchvision
from torch._subclasses import FakeTensorMode
from torch.nn import functional as F
from torch.testing import assert_close

from striate import InputError
from striate.io import torch_files
from striate.models.chmax import zooming
from striate.models.hmax import serre
from striate.studies.scale import digits, evaluation, networks, presets, training
from striate.studies.scale.architectures import batches, build
from striate.studies.scale.bypass import BypassHmax, PyramidHmax

CPU = torch.device("cpu")
BY_DESCENT = ["chmax", "enn", "vgg16_1-4", "resnet50_0.5-8"]


def setup(model, preset="tiny", **changes):
    return replace(presets.setup(scale_data.config(preset=preset)["scale"], model), **changes)


def train(setup, folder, key="key", device=CPU, data=None):
    return training.train(setup, data or scale_data.splits(), device, folder / "checkpoint", key)


def save(result, folder):
    torch_files.write(folder / "weights.pt", {name: result[name] for name in ("setup", "state")})
    return folder / "weights.pt"


def test_the_cpu_preset_gives_every_network_the_same_steps():
    runs = {run: setup(run, "cpu") for run in presets.MODELS if run not in presets.IMPRINTED}
    assert len({(each.steps, each.batch_size) for each in runs.values()}) == 1
    assert [len(runs[run].scales) for run in BY_DESCENT] == [1, 5, 9, 17]
    assert runs["chmax_no_zoom"].network == runs["chmax"].network | {"jitter": 0}


@pytest.mark.parametrize(("run", "own"), [("vgg16_2", "vgg16_bn"), ("resnet50_2", "resnet50")])
def test_the_papers_cnns_have_torchvisions_layers(run, own):
    def shapes(network):
        return [each.shape for each in network.parameters() if each.ndim > 1]

    with torch.device("meta"):
        found = shapes(build(setup(run, "paper")))
        first, *rest = shapes(torchvision.models.get_model(own, num_classes=10))
    assert sorted(found) == sorted([(first[0], 1, *first[2:]), *rest])


def test_enn_takes_the_maximum_over_concentric_crops():
    network, images = networks.Enn([-4, 0], 16, [[5, 8, 3]]), torch.rand(2, 1, 32, 32)
    crops = [F.interpolate(images, 16, mode="bilinear", antialias=True), images[..., 8:24, 8:24]]
    expected = torch.maximum(*(network.layers(crop).amax((2, 3)) for crop in crops))
    assert_close(network.features(images), expected)


@torch.no_grad()
def test_hmax_equals_its_literal_form():
    torch.manual_seed(0)
    network, images = BypassHmax(3), digits.render(scale_data.digits(3)[0], 2, 64)
    network.imprint(images[:1])
    s1 = []
    for scale in range(16):
        filters = serre.gabors(scale)
        filters = filters - filters.mean((1, 2), keepdim=True)
        filters = (filters / filters.norm(dim=(1, 2), keepdim=True)).float()[:, None]
        norms = F.conv2d(images**2, torch.ones_like(filters[:1]), padding="same").sqrt()
        s1.append(F.conv2d(images, filters, padding="same").abs() / norms.clamp(min=0.1))
    c1 = [F.max_pool2d(s1[2 * q].maximum(s1[2 * q + 1]), 8 + 2 * q, 4 + q, 4 + q) for q in range(8)]
    assert_least_distances(network, images, c1)


@torch.no_grad()
def test_the_pyramid_hmax_equals_its_literal_form():
    torch.manual_seed(0)
    network = PyramidHmax([4, 8], channels=3, grid=7, test_grid=7)
    images = digits.render(scale_data.digits(3)[0], 1, 48)
    network.imprint(images[:1])
    gabors, s1 = build(setup("chmax")).s1.filters, []
    for j in range(8, -9, -1):
        level = literal_chmax.central(literal_chmax.resized(images, 2 ** (j / 4)), 60)
        norms = F.conv2d(level**2, torch.ones(1, 1, 13, 13)).sqrt()
        s1.append(F.conv2d(level, gabors).abs() / norms.clamp(min=0.1))
    c1 = [literal_chmax.band(s1[band], s1[band + 1], 7) for band in range(16)]
    assert_least_distances(network, images, c1)
    assert_close(network.training_bands(images), c1[6:10], atol=1e-4, rtol=0)


def assert_least_distances(network, images, c1):
    expected = []
    for each in network.dictionary:
        windows = torch.cat([F.unfold(x, each.size, padding=each.size // 2) for x in c1], dim=2)
        expected.append(torch.cdist(windows.mT.double(), each.patches.flatten(1).double()).amin(1))
    found = network.features(images)
    assert_close(found**2, torch.cat(expected, dim=1).float() ** 2, atol=1e-3, rtol=1e-3)
    assert found[0].max() < 0.02 < found[1:].min()  # the prototypes are of the first image


@pytest.mark.parametrize("run", [*BY_DESCENT, *presets.IMPRINTED])
def test_a_model_learns_printed_digits_and_is_tested_as_it_was_saved(tmp_path, run, monkeypatch):
    monkeypatch.setattr(evaluation, "SCALES", [2])
    wider = {"width": 4, "shrink": 2} if "-" in run else setup(run).network
    chosen = setup(run, network=wider, steps=60, checks=1, batch_size=10, scales=[2], rate=5e-3)
    result = train(chosen, tmp_path)
    tested = evaluation.across_scales(save(result, tmp_path), scale_data.digits(10, 1), "cpu")
    assert tested["accuracy"][0] >= 0.5
    assert tested["accuracy"] == pytest.approx(
        [result["curve"][-1]["validation_accuracy"]], abs=0.11
    )
    assert [sum(counts) for counts in tested["bands"]] == [10] * (run == "chmax")


def test_training_and_selection_see_only_the_training_scales(tmp_path, monkeypatch):
    seen, render = set(), digits.render
    monkeypatch.setattr(digits, "render", lambda x, s, *rest: seen.add(s) or render(x, s, *rest))
    data = scale_data.splits()
    del data["test"]
    train(setup("enn"), tmp_path, data=data)
    assert sorted(round(scale, 2) for scale in seen) == [1.41, 1.68, 2, 2.38, 2.83]


def test_the_weights_with_the_least_validation_loss_are_kept(tmp_path):
    data, chosen = scale_data.splits(), setup("enn", decay=False, steps=30, checks=3)
    data["validation"] = data["validation"][0], data["validation"][1].roll(1)  # learning harms it
    long = train(chosen, tmp_path, data=data)
    best = min(long["curve"], key=lambda point: point["validation_loss"])["step"]
    short = train(replace(chosen, steps=best, checks=1), tmp_path, "other", data=data)
    assert best < 30
    assert_close(long["state"], short["state"], atol=0, rtol=0)


def die_at_step(fatal, *arguments):
    step = training.Descent.step

    def mortal(self, number):
        return os.kill(os.getpid(), signal.SIGKILL) if number == fatal else step(self, number)

    training.Descent.step = mortal
    torch.set_num_threads(1)
    train(*arguments)


def test_a_killed_training_goes_on_to_the_same_result(tmp_path, monkeypatch, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(1)
    chosen, steps, step = setup("chmax", steps=9, checks=3), [], training.Descent.step
    process = multiprocessing.get_context("spawn").Process(
        target=die_at_step, args=(7, chosen, tmp_path)
    )
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    monkeypatch.setattr(training.Descent, "step", lambda self, n: steps.append(n) or step(self, n))
    resumed = train(chosen, tmp_path)
    assert steps == [6, 7, 8]
    whole = train(chosen, tmp_path, key="other settings")
    assert steps[3:] == list(range(9)) and resumed["curve"] == whole["curve"]
    assert_close(resumed["state"], whole["state"], atol=0, rtol=0)
    assert train(replace(chosen, seed=1), tmp_path, key="seed")["curve"] != whole["curve"]


@pytest.mark.parametrize("run", ["hmax", "enn"])
def test_what_is_recorded_as_float32_is_not_computed_in_tf32(tmp_path, monkeypatch, run):
    seen, render = set(), digits.render

    def watched(*arguments):
        seen.add(torch.backends.cudnn.conv.fp32_precision)
        return render(*arguments)

    monkeypatch.setattr(digits, "render", watched)
    train(setup(run), tmp_path)
    assert seen == {"ieee"}


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "checkpoint").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"checkpoint is missing or damaged\. Delete it"):
        train(setup("enn"), tmp_path)


@pytest.mark.parametrize("run", BY_DESCENT)
def test_the_papers_networks_and_their_digits_stay_on_the_gpu(run, monkeypatch):
    for module, name in ((zooming, "resizing"), (digits, "resizing"), (digits, "blurring")):
        monkeypatch.setattr(module, name, getattr(module, name).__wrapped__)  # cache no fakes
    with torch.device("meta"):
        network = build(setup(run, "paper"))
    with FakeTensorMode(), torch.no_grad():
        for module in network.modules():
            for tensors in (module._parameters, module._buffers):
                for name, x in tensors.items():
                    tensors[name] = (
                        x if x is None else torch.empty(x.shape, dtype=x.dtype, device="cuda")
                    )
        images = digits.render(torch.empty(2, 28, 28, dtype=torch.uint8, device="cuda"), 2, 224)
        labels = torch.empty(2, dtype=torch.long, device="cuda")
        loss = network.loss(images, labels, *[2**0.25] * (run == "chmax"))
        logits = network.eval()(images)
    assert (loss.device.type, logits.device.type, logits.shape) == ("cuda", "cuda", (2, 10))


@pytest.mark.gpu
@pytest.mark.parametrize("run", [*BY_DESCENT, *presets.IMPRINTED])
def test_the_gpu_trains_the_papers_networks_and_agrees_with_the_cpu(tmp_path, run):
    chosen = setup(run, "paper", steps=4, checks=2, batch_size=4)
    result = train(chosen, tmp_path, device=torch.device("cuda"))
    assert result["device"] == "cuda"
    features = []
    for device in ("cpu", "cuda"):
        with evaluation.trained(save(result, tmp_path), device) as (network, _, target):
            images = next(batches(scale_data.digits(2)[0], [1, 4], chosen, target))
            features.append(network.features(images).cpu())
    assert_close(*features, atol=1e-2, rtol=1e-2)
