"""A GPU gives the CPU's scores on real recordings, and the CPU's activations."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch

import striate
from striate.inference.model_scores import score_model
from striate.io.photographs import FOR_THE_DEMO, crops
from striate.metrics import METRICS, blocks
from striate.metrics.brain import Brain
from striate.metrics.rsa import rdm
from striate.metrics.scoring import Scoring

DEVICES = ("cpu", "cuda")
HAND_BUILT = ["hmax", "hmax_1999", "hmax_brainscore", "gabor_pyramid", "neocognitron"]
UNTRAINED = ["chmax", "cornet_s", "vone_alexnet", "deit_tiny"]


def macaque(folder):
    stimuli, recordings = pd.read_csv(folder / "stimuli.tsv", sep="\t"), {}
    for path in sorted(folder.glob("counts/*.npz")):
        with np.load(path) as file:
            means = np.ma.masked_less(file[file.files[0]], 0).mean(axis=0).filled(np.nan)
        recordings.setdefault(path.stem.split("_")[0], []).append(means[:, means.std(axis=0) > 0])
    responses = {monkey: np.hstack(parts) for monkey, parts in recordings.items()}
    return list(stimuli["stimulus"]), responses, list(stimuli["group"])


def human(folder):
    means = pd.read_csv(folder / "sub-01.csv").groupby("stimulus").mean()
    return list(means.index), {"sub-01": means.to_numpy()}, None


@pytest.mark.parametrize("device", blocks.BLOCK)
def test_dissimilarities_that_are_equal_tie_in_any_devices_blocks(device, monkeypatch):
    """Twenty shifts around a circle lie 1 to 10 steps apart, so they have ten dissimilarities."""
    monkeypatch.setitem(blocks.BLOCK, "cpu", blocks.BLOCK[device])
    image = np.random.default_rng(0).choice(np.float32([0.1, 0.5, 0.9]), 500, p=[0.1, 0.8, 0.1])
    layer = np.stack([np.roll(image, 25 * shift).repeat(100) for shift in range(20)])
    found = rdm.matrices(layer, ["rdm"], torch.device("cpu"))["rdm"]
    assert len(found.ranking.counts) == 10


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("name", "read", "grouped"),
    [("henaff2021", macaque, True), ("henaff2021", macaque, False), ("miyawaki2008", human, False)],
)
def test_every_metric_gives_the_cpus_scores_and_intervals(real_data, name, read, grouped):
    stimuli, responses, groups = read(real_data / name)
    images = striate.list_images(real_data / name / "images")
    paths, found = [images[each] for each in stimuli], []
    layers = striate.activations("pixels", paths) | striate.activations("hmax", paths, ["s1", "c1"])
    for device in DEVICES:
        brain = Brain(
            responses=responses,
            groups=groups if grouped else None,
            intervals=True,
            device=torch.device(device),
        )
        found.append(score_model(Scoring(brain, METRICS), layers))
    (expected, on_cpu), (table, on_gpu) = found
    differences = (table["score"] - expected["score"]).abs()
    print(differences.groupby([table["metric"], table["layer"]]).max().unstack().to_string())
    np.testing.assert_allclose(table["score"], expected["score"], atol=1e-4)
    for metric in METRICS:
        assert on_gpu[metric].layers == on_cpu[metric].layers, metric
        if on_cpu[metric].crossfit is not None:
            for both in zip(on_gpu[metric].crossfit, on_cpu[metric].crossfit, strict=True):
                np.testing.assert_allclose(*both, atol=1e-3, err_msg=metric)


@pytest.mark.gpu
def test_the_memory_on_the_gpu_does_not_grow_with_the_cores(request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    random, peaks = np.random.default_rng(0), {}
    layer = random.standard_normal((100, 16 * blocks.BLOCK["cuda"]), np.float32)
    responses = {"a": random.standard_normal((100, 1000))}
    for threads in (1, 16):
        torch.set_num_threads(threads)
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        striate.score(layer, responses, ["match_units"], device="cuda")
        peaks[threads] = torch.cuda.max_memory_allocated() - before
    assert peaks[16] < 3 * peaks[1]


@pytest.mark.gpu
@pytest.mark.parametrize("model", [*HAND_BUILT, *UNTRAINED])
def test_a_model_gives_the_cpus_activations(model, tmp_path):
    for number, image in enumerate(crops(FOR_THE_DEMO, 4, 224)):
        image.save(tmp_path / f"{number}.png")
    entry = {"like": model, "pretrained": False} if model in UNTRAINED else model
    expected, found = (striate.activations(entry, tmp_path, device=name) for name in DEVICES)
    assert list(found) == list(expected)
    errors = {
        layer: np.linalg.norm(found[layer] - values) / np.linalg.norm(values)
        for layer, values in expected.items()
    }
    print(model, max(errors.values()))
    assert np.max(list(errors.values())) < 1e-4, errors
