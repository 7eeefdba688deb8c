"""Networks as users have them: TorchScript, one input channel, any precision, another size."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

import striate
from striate import InputError
from striate.extraction.identity import has_changed, identify
from striate.extraction.running import Extraction, Network, running
from striate.models import loading
from striate.models.built_in import BUILT_IN
from striate.models.grid import Setting
from striate.models.preprocessing import IMAGENET_MEAN, IMAGENET_STD
from striate.models.recipe import Recipe

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.*deprecated")

SIDE = 12
PIXELS = np.random.default_rng(0).integers(0, 256, (5, SIDE, SIDE, 3), np.uint8)
COLOUR = torch.from_numpy((PIXELS / 255 - IMAGENET_MEAN) / IMAGENET_STD).movedim(3, 1).float()
GREY = torch.from_numpy(PIXELS / 255 @ [0.299, 0.587, 0.114])[:, None].float()
PATHS = [f"{number}.png" for number in range(len(PIXELS))]


@pytest.fixture(autouse=True)
def images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for pixels, path in zip(PIXELS, PATHS, strict=True):
        Image.fromarray(pixels).save(path)


def stack(channels=3):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        steps = nn.Conv2d(channels, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Dropout()
    return nn.Sequential(*steps)


def traced(network, dtype=torch.float32):
    return torch.jit.trace(network, COLOUR[:1].to(dtype), check_trace=False)


COMPILERS = {
    "scripted": torch.jit.script,
    "traced": lambda network: traced(network.eval()),
    "frozen": lambda network: torch.jit.freeze(torch.jit.script(network.eval())),
}


def bare(module, **keys):
    return loading.of_module(module, Recipe(source="python", id="", **{"size": SIDE} | keys))


def entry(body, **keys):
    Path("nets.py").write_text(f"import torch\nfrom torch import nn\ndef build():\n    {body}\n")
    return {"source": "python", "id": "nets.py:build", "size": SIDE} | keys


def extracted(model):
    with running(model.module, "cpu") as cpu:
        network = Network(Setting({}, model.recipe), model.readout, model.view())
        run = Extraction([network], PATHS, cpu, 4)
        arrays = {layer: np.empty((len(PATHS), units)) for layer, units in run.units.items()}
        run.fill(arrays)
    return arrays


def assert_rows(found, expected, tolerance=1e-5):
    np.testing.assert_allclose(found, expected.detach().flatten(1).double(), tolerance, tolerance)


@pytest.mark.parametrize("compile", COMPILERS.values(), ids=COMPILERS)
def test_a_torchscript_modules_output_is_a_layer(compile):
    expected = stack().eval()(COLOUR)
    found = extracted(bare(compile(stack())))
    assert list(found) == ["output"]
    assert_rows(found["output"], expected)
    found = extracted(bare(nn.Sequential(compile(stack()), nn.MaxPool2d(2))))
    assert list(found) == ["0", "1"]
    assert_rows(found["0"], expected)
    assert_rows(found["1"], functional.max_pool2d(expected, 2))


@pytest.mark.parametrize("kind", ["scripted", "traced"])
def test_a_layer_inside_torchscript_is_refused(kind):
    with pytest.raises(InputError, match=r"'2' lies inside a TorchScript.*from output"):
        striate.activations(COMPILERS[kind](stack()), PATHS, ["2"])
    with pytest.raises(InputError, match=r"'0\.\*' lies inside a TorchScript.*from 0, output"):
        striate.activations(nn.Sequential(COMPILERS[kind](stack())), PATHS, ["0.*"])


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("step", [nn.Dropout(), nn.Dropout2d(), nn.BatchNorm2d(3)])
def test_a_trace_from_training_mode_is_refused(step):
    with pytest.raises(InputError, match=r"as in training\. Call `eval\(\)`"):
        striate.activations(traced(nn.Sequential(step)), PATHS)


@pytest.mark.parametrize("compile", COMPILERS.values(), ids=COMPILERS)
def test_a_function_may_load_a_torchscript_file(compile):
    compile(stack()).save("net.pt")
    mine = entry("return torch.jit.load('net.pt', 'cpu')")
    assert_rows(striate.activations(mine, PATHS)["output"], stack().eval()(COLOUR))
    model, obtained = loading.obtain(Recipe.of(mine))
    identity = identify(model)
    assert loading.caveat(model) == ""
    assert not has_changed(loading.load(model.recipe, obtained), identity)
    # The same weights, and a ceiling that no probe reaches.
    clipped = stack()
    clipped[2] = nn.Hardtanh(0.0, 1000.0)
    compile(clipped).save("net.pt")
    assert identify(loading.load(model.recipe))["values"] != identity["values"]


@pytest.mark.parametrize("wrap", ["{}", "torch.jit.freeze({}.eval())"])
def test_random_weights_in_torchscript_are_found_out(wrap):
    mine = entry("return " + wrap.format("torch.jit.script(nn.Conv2d(3, 4, 3))"))
    assert loading.caveat(loading.obtain(Recipe.of(mine))[0]) == "random weights"


@pytest.mark.parametrize(
    "keys", [{"weights": "net.pt"}, {"id": "net.pt"}, {"id": "net.pt:forward"}]
)
def test_striate_itself_never_loads_a_torchscript_file(keys):
    torch.jit.script(stack()).save("net.pt")
    with pytest.raises(InputError, match=r"TorchScript file.*torch\.jit\.load\('net\.pt'"):
        striate.activations(entry("return nn.Conv2d(3, 4, 3)", **keys), PATHS)


def test_an_exported_program_is_refused():
    class Exported(nn.ReLU):
        def train(self, mode=True):
            raise NotImplementedError  # as torch.export's modules do

    with pytest.raises(InputError, match=r"torch\.export\. Give the nn\.Module"):
        striate.activations(Exported(), PATHS)


@pytest.mark.parametrize("compile", [lambda network: network, torch.jit.script])
def test_a_one_channel_network_gets_the_grey_image(compile, caplog):
    network, reference = compile(stack(1)), stack(1).eval()
    model = bare(network, layers=["output"])
    assert_rows(extracted(model)["output"], reference((GREY - 0.458971) / 0.225609))
    assert asdict(model.view())["grey"] and "(grey − 0.459) / 0.226" in caplog.text
    assert network.training
    for mean in (0.1, [0.1], [0.1, 0.1, 0.1]):
        found = extracted(bare(network, layers=["output"], mean=mean, std=0.3))
        assert_rows(found["output"], reference((GREY - 0.1) / 0.3))
    with pytest.raises(InputError, match="takes grey images, but its `mean` differs"):
        extracted(bare(network, mean=list(IMAGENET_MEAN)))


def test_a_one_channel_entry_passes_the_weights_step():
    torch.save(stack(1)[0].state_dict(), "net.pt")
    mine = entry("return nn.Conv2d(1, 4, 3)", weights="net.pt", mean=0, std=1)
    assert_rows(striate.activations(mine, PATHS)["output"], stack(1)[0](GREY))
    identity = identify(loading.obtain(Recipe.of(mine))[0])
    assert identity["preprocessing"]["grey"] and identity["units"] == {"output": 400}
    assert not has_changed(loading.load(Recipe.of(mine)), identity)


class Step(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, images):
        return self.function(images)


def test_grey_or_colour_follows_what_the_network_takes_and_not_its_weights():
    makes_grey = nn.Sequential(Step(lambda x: x.mean(1, keepdim=True)), stack(1))
    makes_colour = nn.Sequential(Step(lambda x: x.repeat(1, 3, 1, 1)), stack(3))
    assert not bare(makes_grey).preprocessing.grey
    assert bare(makes_colour).preprocessing.grey
    assert bare(makes_grey, mean=[0.5]).preprocessing.grey  # it takes both, and the list says which


def test_an_image_is_never_cut_into_several():
    network = nn.Sequential(Step(lambda x: x.view(-1, SIDE**2)), nn.Linear(SIDE**2, 10))
    assert_rows(extracted(bare(network, mean=0, std=1))["1"], network(GREY))
    with pytest.raises(InputError, match=r"3 × 3 × 24 × 24.*36 rows.*`size`"):
        extracted(bare(network, size=24))


def test_a_one_channel_timm_model_is_the_colour_one_on_grey_images():
    name = "resnet18.a1_in1k"
    recipe = Recipe(source="timm", id=name, args={"in_chans": 1}, size=SIDE, layers=["conv1"])
    model, obtained = loading.obtain(recipe)
    grey = (GREY - 0.458971) / 0.225609
    expected = timm.create_model(name, pretrained=True).conv1(grey.expand(-1, 3, -1, -1))
    assert_rows(extracted(model)["conv1"], expected, 1e-4)
    assert_rows(extracted(loading.load(recipe, obtained))["conv1"], expected, 1e-4)


class Filters(nn.Module):
    """It has only buffers, and its first holds integers."""

    def __init__(self, channels=3):
        super().__init__()
        self.register_buffer("order", torch.tensor([3, 0, 1]))
        self.register_buffer("kernels", stack(channels)[0].weight.detach())

    def forward(self, images):
        return functional.conv2d(images, self.kernels)[:, self.order]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_a_network_of_buffers_gets_images_at_its_precision(dtype):
    network = Filters().to(dtype)
    expected = network(COLOUR.to(dtype))
    frozen = torch.jit.freeze(traced(network.eval(), dtype))
    for each in network, frozen:
        assert_rows(extracted(bare(each))["output"], expected, max(torch.finfo(dtype).eps, 1e-5))
    assert identify(bare(network))["units"] == {"output": 300}
    grey = Filters(1).to(dtype)
    found = extracted(bare(grey, mean=0, std=1))["output"]
    assert_rows(found, grey(GREY.to(dtype)), max(torch.finfo(dtype).eps, 1e-5))


class Mixed(nn.Module):
    def __init__(self, first, stem):
        super().__init__()
        self.gain = nn.Parameter(torch.tensor(2, dtype=first), requires_grad=False)
        self.stem = stack()[0].to(stem)

    def forward(self, images):
        return self.stem(images).float() * self.gain


@pytest.mark.parametrize(
    ("first", "stem"),
    [(torch.int64, torch.float32), (torch.half, torch.float32), (torch.float32, torch.half)],
)
def test_with_mixed_dtypes_the_images_suit_the_step_that_meets_them(first, stem):
    network = Mixed(first, stem)
    found = extracted(bare(network, layers=["output"]))["output"]
    assert_rows(found, network(COLOUR.to(stem)), max(torch.finfo(stem).eps, 1e-5))


@pytest.mark.parametrize(
    ("channels", "dtype", "given"),
    [
        (3, torch.float32, "colour images of shape 3 × 3 × 224 × 224 in float32"),
        (1, torch.float32, "grey images of shape 3 × 1 × 224 × 224 in float32"),
        (3, torch.float16, "colour images of shape 3 × 3 × 224 × 224 in float16"),
    ],
)
@pytest.mark.parametrize("compile", [lambda network: network, torch.jit.script])
def test_a_network_for_another_size_is_told_what_it_got(channels, dtype, given, compile):
    network = nn.Sequential(stack(channels), nn.Flatten(), nn.Linear(400, 10)).to(dtype)
    with pytest.raises(InputError, match=f"{given} .*cannot be multiplied.*set `size`"):
        extracted(bare(compile(network), size=None))
    assert extracted(bare(compile(network), layers=["output"]))["output"].shape == (5, 10)


def test_any_failure_of_a_forward_pass_names_its_place():
    mine = entry("return type('Net', (nn.Module,), {'forward': lambda self, x: {}['key']})()")
    with pytest.raises(InputError, match=r"3 × 3 × 12 × 12.*KeyError at nets\.py:4: 'key'"):
        identify(loading.obtain(Recipe.of(mine))[0])


def test_a_bare_module_has_no_caveat_since_it_cannot_be_built_again():
    assert loading.caveat(bare(stack())) == ""


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_model_is_named_by_its_class(name):
    right = f"{name}:{BUILT_IN[name].network}"
    with pytest.raises(InputError, match=f"no model '{right}x'. Write `id: {right}`"):
        striate.activations({"source": "striate", "id": f"{right}x"}, PATHS)
    with pytest.raises(InputError, match="which is no argument of"):
        loading.build(Recipe(source="striate", id=right, args={"colour": 1}), download=False)
