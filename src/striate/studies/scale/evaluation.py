"""A trained network on digits of every scale, and on pairs of letters. All in float32."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from striate.extraction.running import CPU_BATCH_SIZE, running
from striate.io import torch_files
from striate.models.chmax.network import TEST_LEVELS, selected_band
from striate.progress import progress
from striate.studies.scale.architectures import batches, build
from striate.studies.scale.mnist import Split
from striate.studies.scale.presets import HUMANS, SCALES, Setup


@contextmanager
def trained(path: str | Path, device: str) -> Iterator[tuple[Any, Setup, torch.device]]:
    saved = torch_files.read(path)
    setup = Setup(**saved["setup"])
    network = build(setup)
    network.load_state_dict(saved["state"])
    with running(network, device) as target:
        yield network, setup, target


def across_scales(path: str | Path, test: Split, device: str) -> dict[str, Any]:
    """The `accuracy` at each scale and, for CHMAX, how many digits select each of the `bands`."""
    (digits, labels), accuracy, bands = test, [], []
    with (
        trained(path, device) as (network, setup, target),
        progress(f"Testing {Path(path).stem}", len(SCALES), "scales") as bar,
    ):
        for scale in SCALES:
            images = batches(digits, [scale], setup, target)
            if setup.architecture == "chmax":
                responses = torch.cat(list(map(network.bands, images)))
                counts = selected_band(responses).bincount(minlength=len(TEST_LEVELS) - 1)
                bands.append(counts.tolist())
                logits = network.classifier(network.c2b(responses))
            else:
                logits = torch.cat(list(map(network, images)))
            accuracy.append((logits.argmax(1).cpu() == labels).sum().item() / len(labels))
            bar.update()
    return {"digits": len(labels), "accuracy": accuracy, "bands": bands}


def on_letters(path: str | Path, letters: Mapping[str, Tensor], device: str) -> list[Any]:
    with trained(path, device) as (network, _, target):
        return similarities(lambda images: network.features(images.to(target)).cpu(), letters)


def similarities(features: Callable[[Tensor], Tensor], letters: Mapping[str, Tensor]) -> list[Any]:
    """(conditions, pairs, 2): Pearson's r of the target with itself and with its distractor.

    It is 0 where the features are all alike.
    """
    unit = {}
    for size, pairs in letters.items():
        images = pairs.flatten(0, 1)[:, None] / 255
        vectors = torch.cat([features(x).flatten(1) for x in images.split(CPU_BATCH_SIZE)]).double()
        vectors = functional.normalize(vectors - vectors.mean(1, keepdim=True))
        unit[size] = vectors.unflatten(0, (-1, 2))
    return [(unit[target][:, :1] * unit[test]).sum(2).tolist() for target, test in HUMANS]
