"""What is read from a network: its chosen layers, checked, and pooled if its entry says so."""

import zlib
from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor, nn

from striate.compute.randomness import seeded
from striate.models.layers.defaults import choose_layers
from striate.models.layers.forward import device_of
from striate.models.layers.independence import check_independence
from striate.models.layers.layout import Layout
from striate.models.layers.locating import find_layouts
from striate.models.layers.pooling import pooled, pooled_layouts
from striate.models.layers.tracing import capture, trace


class Readout:
    """Use it in eval mode and without gradients. `example` is one input, on the module's device."""

    def __init__(
        self,
        module: nn.Module,
        example: Tensor,
        patterns: Sequence[str] | None,
        pool: int | str | None,
    ) -> None:
        self.module, self.example, self.pool, self.are_named = module, example, pool, bool(patterns)
        self.every = trace(module, example)
        self.chosen = choose_layers(module, self.every, patterns)
        self.noisy = check_independence(module, self.chosen, example)
        self.layers = [x for x in self.chosen if not pool or x.name in self.layouts]

    @cached_property
    def unpooled(self) -> dict[str, Layout]:
        example = self.example.to(device_of(self.module))  # which may have moved meanwhile
        return find_layouts(self.module, self.chosen, self.every, example, self.noisy)

    @property
    def layouts(self) -> dict[str, Layout]:
        if self.pool:
            return pooled_layouts(self.unpooled, self.pool, self.are_named)
        return self.unpooled

    @property
    def units(self) -> dict[str, int]:
        if self.pool:
            return {name: layout.units for name, layout in self.layouts.items()}
        return {layer.name: layer.units for layer in self.layers}  # without the layouts' probes

    def respond(self, images: Tensor) -> dict[str, Tensor]:
        """Each layer as images × units."""
        responses = self.with_noise(images) if self.noisy else self.captured(images)
        if not self.pool:
            return responses
        return {x: pooled(responses.pop(x), self.unpooled[x], self.pool) for x in [*responses]}

    def captured(self, images: Tensor) -> dict[str, Tensor]:
        return capture(self.module, self.layers, images)

    def with_noise(self, images: Tensor) -> dict[str, Tensor]:
        """A noisy model sees one image at a time, and its noise is seeded by that one's pixels."""
        responses = []
        for image in images:
            with seeded(zlib.crc32(image.float().cpu().numpy().tobytes()), images.device):
                responses.append(self.captured(image[None]))
        return {name: torch.cat([each[name] for each in responses]) for name in responses[0]}
