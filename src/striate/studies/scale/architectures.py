"""Building the study's networks, and showing them digits."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from striate.models.chmax.network import Chmax
from striate.studies.scale import networks
from striate.studies.scale.bypass import BypassHmax, PyramidHmax
from striate.studies.scale.digits import render_each
from striate.studies.scale.presets import Setup

ARCHITECTURES: dict[str, Callable[..., Any]] = {
    "chmax": Chmax,
    "hmax_pyramid": PyramidHmax,
    "hmax": BypassHmax,
    "enn": networks.Enn,
    "vgg16": networks.vgg16,
    "resnet50": networks.resnet50,
}


def build(setup: Setup) -> Any:
    network = ARCHITECTURES[setup.architecture](**setup.network)
    return network.to(memory_format=torch.channels_last)


def batches(
    digits: Tensor, scales: Sequence[float], setup: Setup, device: torch.device
) -> Iterator[Tensor]:
    """The digits in order, as images on the device. They take the `scales` in turn."""
    for rows in torch.arange(len(digits)).split(setup.batch_size):
        chosen = [scales[row % len(scales)] for row in rows.tolist()]
        yield render_each(digits[rows].to(device), chosen, setup.canvas, setup.smooth)
