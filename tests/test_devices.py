"""GPUs that are too old, wrong or too small, all simulated; and which work gets a GPU."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

import striate
from striate.compute import gpu_trial
from striate.compute.devices import CPU, choose_device
from striate.config import loading
from striate.config.study import Study
from striate.errors import InputError
from striate.metrics import blocks, stored_matrices
from striate.metrics.matching import scorer
from striate.metrics.ridge import kernels
from striate.metrics.rsa import scatter

TOO_OLD = "CUDA error: no kernel image is available for execution on the device\nFor debugging..."
SMALL_GPU = "cpu:0"  # it computes as the CPU does, but is another device


@pytest.fixture
def pretend_a_gpu(monkeypatch):
    """One that computes with `compute(function, arguments)`."""

    def pretend(compute):
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(gpu_trial, "computed_on", lambda gpu, *case: compute(*case))

    choose_device.cache_clear()
    yield pretend
    choose_device.cache_clear()


def failing(error):
    def compute(*case):
        raise error

    return compute


def arrays():
    random = np.random.default_rng(0)
    layers = {name: random.standard_normal((30, 400), np.float32) for name in "abc"}
    return layers, {name: layers["b"][:, :9] + random.normal(size=(30, 9)) for name in "st"}


def test_a_sound_gpu_is_tried_once_at_full_precision(pretend_a_gpu, caplog):
    precisions = []

    def compute(function, arguments):
        precisions.append(torch.backends.cudnn.allow_tf32)
        return function(*arguments)

    pretend_a_gpu(compute)
    state = torch.get_rng_state()
    assert choose_device("auto") == choose_device("auto") == torch.device("cuda")
    assert precisions == [False] * 3 and not caplog.messages
    assert torch.equal(state, torch.get_rng_state())
    with pytest.raises(InputError, match="no such GPU"):
        choose_device("cuda:1")


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (RuntimeError(TOO_OLD), r"no kernel image .* device\)\. .* another build of torch"),
        (RuntimeError("CUDA error: out of memory"), "no free memory"),
    ],
)
def test_a_gpu_that_cannot_compute_gives_way_or_stops(error, said, pretend_a_gpu, caplog):
    pretend_a_gpu(failing(error))
    layers, responses = arrays()
    with pytest.raises(InputError, match=said):
        striate.compare({"mine": layers}, responses, metrics=["rsa"], device="cuda")
    found, expected = (striate.score(layers, responses, ["rsa"], device=x) for x in ("auto", "cpu"))
    pd.testing.assert_frame_equal(found, expected)
    assert choose_device("auto") == CPU
    (notice,) = caplog.messages
    assert notice.startswith("Going on with the CPU") and gpu_trial.explained(error) in notice


def as_tf32(values):
    """Rounded to 10 bits of mantissa."""
    return ((values.view(torch.int32) + 0x1000) & ~0x1FFF).view(torch.float32)


@pytest.mark.parametrize("spoil", [as_tf32, lambda values: values * torch.nan])
@pytest.mark.parametrize("name", gpu_trial.CASES)
def test_a_gpu_with_other_results_stops_even_auto(name, spoil, pretend_a_gpu):
    def compute(function, arguments):
        is_spoilt = function is gpu_trial.CASES[name][0]
        return function(*(map(spoil, arguments) if is_spoilt else arguments))

    pretend_a_gpu(compute)
    with pytest.raises(InputError, match=f"another {name} than the CPU.*`device: cpu`"):
        choose_device("auto")


def test_the_trial_runs_on_cuda():
    with FakeTensorMode():
        for function, shapes in gpu_trial.CASES.values():
            assert function(*(torch.empty(shape, device="cuda") for shape in shapes)).is_cuda


@pytest.mark.gpu
def test_a_real_gpu_passes_the_trial():
    assert choose_device("auto").type == "cuda"


@pytest.fixture
def run_out(monkeypatch):
    """The small GPU raises an error at its nth block. Gives the blocks that it has met."""

    def at(block, error=torch.OutOfMemoryError):
        asked = []

        def map_blocks(function, layer, device):
            def visit(values, first):
                if device != CPU:
                    asked.append(first)
                    if len(asked) == block:
                        raise error
                return function(values, first)

            return blocks.map_blocks(visit, layer, device)

        monkeypatch.setitem(blocks.BLOCK, "cpu", 200)
        for module in (scatter, kernels, scorer):
            monkeypatch.setattr(module, "map_blocks", map_blocks)
        return asked

    return at


# With the subjects, and then halfway through a later layer.
@pytest.mark.parametrize(
    ("metric", "block"), [("rsa", 1), ("rsa", 8), ("ridge", 4), ("match_voxels", 4)]
)
def test_scoring_survives_running_out_of_memory(metric, block, run_out, caplog):
    asked = run_out(block)
    found, expected = (striate.score(*arrays(), [metric], device=x) for x in (SMALL_GPU, "cpu"))
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert block <= len(asked) <= block + 1  # another thread may have begun one
    assert [notice[:17] for notice in caplog.messages] == ["Out of GPU memory"]


def test_other_errors_of_a_gpu_are_not_hidden(run_out):
    run_out(1, RuntimeError("CUDA error: an illegal memory access was encountered"))
    with pytest.raises(RuntimeError, match="illegal"):
        striate.score(*arrays(), ["ridge"], device=SMALL_GPU)


@pytest.mark.parametrize("method", ["rsa", "ridge"])
def test_making_matrices_survives_running_out_of_memory(method, run_out, tmp_path, caplog):
    run_out(4, RuntimeError("CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"))
    settings = {"groups": None, "folds": 3, "seed": 0, "standardize": "train"}
    path, stimuli, found = tmp_path / "m.h5", list(map(str, range(30))), []
    for device in (SMALL_GPU, "cpu"):
        stored_matrices.write(
            path, method, "m", stimuli, arrays()[0], {}, device=device, **settings
        )
        with stored_matrices.read(path) as stored:
            found.append([x[:] for own in stored.layers.values() for x in own.triangles.values()])
    assert len(found[0]) == 9 and np.array_equal(*found)
    assert len(caplog.messages) == 1


@pytest.mark.parametrize(
    ("metrics", "device"),
    [
        (["match_units", "match_voxels_equal"], "cuda"),
        (["match_voxels_equal"], "cpu"),
        (["match_units", "match_soft"], "cpu"),
        (["ridge"], "cpu"),
    ],
)
def test_only_matching_of_all_units_is_scored_on_a_gpu(metrics, device):
    given = {"models": ["hmax", "luminance_contrast"], "metrics": metrics, "device": "cuda"}
    study = Study(loading.load(given))
    (batch,) = study.metric_batches
    assert [study.scoring_device(model, batch) for model in study.models] == [device, "cpu"]
