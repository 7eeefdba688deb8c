"""A model's layers: every output of a module that has a part for each image."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from striate.errors import InputError
from striate.models.layers.forward import at_its_precision, run
from striate.models.layers.hooks import Call, watching


@dataclass(frozen=True)
class Layer:
    """One call of one module in a forward pass."""

    name: str
    call: Call
    module: nn.Module
    batch_axis: int
    shape: tuple[int, ...]  # for one image
    fingerprint: int  # equal where two layers hold the same units, in whatever order
    input_dtype: torch.dtype  # in which the whole network takes its images

    @property
    def path(self) -> str:
        return self.call[0]

    @property
    def units(self) -> int:
        return math.prod(self.shape)

    def rows(self, output: Tensor, images: int) -> Tensor:
        """A copy of the output as images × units."""
        batch_first = output.movedim(self.batch_axis, 0) if images > 1 else output
        copy = batch_first.to(torch.float32, memory_format=torch.contiguous_format, copy=True)
        return copy.view(images, self.units)


class Output(NamedTuple):
    shape: torch.Size
    first_image: dict[int, float]  # the norm of its part, for each axis that might be the batch


def probes(example: Tensor) -> Tensor:
    """Three images of noise at many scales: a plain, a faint and a strong one.

    They have the example's shape, and span its range or that from 0 to 1, whichever is wider.
    """
    generator = torch.Generator().manual_seed(0)
    fine = torch.rand(3, *example.shape, generator=generator)
    coarse = torch.zeros_like(fine)
    for side in (4, 16, 64):  # of a square that shares one value
        grid = torch.rand(fine.shape, generator=generator) - 0.5
        for axis in range(fine.ndim)[-2:]:
            grid = grid.index_select(axis, torch.arange(fine.shape[axis]) // side)
        coarse += grid
    plain = 0.3 + 0.4 * fine[0] + 0.2 * coarse[0]
    faint = 0.2 + 0.1 * fine[1]
    strong = 0.9 * (coarse[2] + fine[2] > 0.5) + 0.1 * fine[2]
    low, high = min(example.min().item(), 0), max(example.max().item(), 1)
    return (low + (high - low) * torch.stack([plain, faint, strong])).to(example)


def trace(model: nn.Module, example: Tensor) -> list[Layer]:
    """All layers in the order in which they finish, from trials on probes like `example`."""
    images = probes(example)
    modules = dict(model.named_modules())
    # A pass with three images and one with two show which axis of each output is the batch.
    three: dict[Call, Output] = {}

    def run_on_three(dtype: torch.dtype) -> None:
        three.clear()
        with watching(modules, lambda call, tensor: three.update({call: outline(tensor, 3)})):
            run(model, images, dtype)

    dtype = at_its_precision(model, run_on_three)
    calls: Counter[str] = Counter()
    found = []

    def see(call: Call, tensor: Tensor) -> None:
        calls[call[0]] += 1
        if call in three and (axis := batch_axis(outline(tensor, 2), three[call])) is not None:
            found.append((call, axis, tensor.shape, fingerprint(tensor.movedim(axis, 0))))

    with watching(modules, see):
        run(model, images[[0, 2]], dtype)
    layers = []
    for (path, index), axis, whole, values in found:
        name = path.replace("/", "_") or ("model" if "output" in modules else "output")
        name += f"@{index}" if calls[path] > 1 else ""
        folded = (whole[axis] // 2,) if whole[axis] > 2 else ()  # such as Swin's windows
        shape = (*folded, *whole[:axis], *whole[axis + 1 :])
        layers.append(Layer(name, (path, index), modules[path], axis, shape, values, dtype))
    if not layers:
        raise InputError("None of its modules returns a tensor with a part for each image.")
    return layers


def outline(tensor: Tensor, images: int) -> Output:
    first_image = {
        axis: tensor.narrow(axis, 0, size // images).float().norm().item()
        for axis, size in enumerate(tensor.shape)
        if size > images and size % images == 0
    }
    return Output(tensor.shape, first_image)


def fingerprint(two_images: Tensor) -> int:
    """The sum over units of a hash of each one's two responses."""
    pairs = torch.stack(two_images.float().chunk(2), dim=-1).add_(0.0)  # −0 becomes 0
    bits = pairs.contiguous().view(torch.int64)
    for odd_number in (0x3C79AC492BA7B653, 0x1C69B3F74AC4AE35):  # any that scramble the bits
        bits = (bits ^ (bits >> 32)).mul_(odd_number)
    return int(bits.sum())


def batch_axis(two: Output, three: Output) -> int | None:
    """The axis that grows with the batch, provided that it holds one image after another."""
    axes = [axis for axis, size in enumerate(two.shape) if (size,) != three.shape[axis : axis + 1]]
    if len(axes) != 1 or 3 * two.shape[axes[0]] != 2 * three.shape[axes[0]] or 0 in two.shape:
        return None
    axis = axes[0]
    if two.shape[axis] == 2:
        return axis
    same = math.isclose(two.first_image[axis], three.first_image[axis], rel_tol=1e-4)
    return axis if same else None


class Finished(BaseException):
    """Ends a forward pass after the last layer wanted. No `except Exception` in it can object."""


def capture(module: nn.Module, layers: Sequence[Layer], images: Tensor) -> dict[str, Tensor]:
    """Each layer's activations as images × units, in float32 on the images' device."""
    waiting, captured = {layer.call: layer for layer in layers}, {}

    def see(call: Call, output: Tensor) -> None:
        if layer := waiting.pop(call, None):
            if output.numel() != len(images) * layer.units:
                raise InputError(f"Layer '{layer.name}' changes size from image to image.")
            captured[layer.name] = layer.rows(output, len(images))
        if not waiting:
            raise Finished

    with watching({layer.path: layer.module for layer in layers}, see), suppress(Finished):
        run(module, images, layers[0].input_dtype)
    if waiting:
        name = next(iter(waiting.values())).name
        raise InputError(f"Layer '{name}' runs for some images only. Leave it out of `layers`.")
    return captured
