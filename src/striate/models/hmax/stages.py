"""What every HMAX shares: simple cells (S1), complex cells (C1) and the layers that show them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from striate.compute.devices import Item, parallel_map
from striate.models.hmax.filtering import NormalisedFilters
from striate.models.pixels import Grey

ORIENTATIONS = (90, -45, 0, 45)  # degrees; stripes that run like — / | \

# Full S1 and S2 have millions of values an image, so their layers are averaged to these sides.
S1_SIDE = 28
S2_SIDE = 4


class Band(NamedTuple):
    """A C1 scale band: how many consecutive S1 scales it pools, and over how many pixels."""

    scales: int
    pool: int


class HmaxStages(nn.Module):
    """S1 and C1. A variant supplies its filters, its bands and `pool`, and adds S2 and C2.

    The stages work through a batch image by image, which bounds memory and makes the result
    independent of the batch. Each layer is an `nn.Identity` that its finished batch passes through,
    for forward hooks to see:

        s1            (B, scales, 4, 28, 28)
        c1_0, c1_1 …  (B, 4, rows, columns), a band each
        c1            (B, units), all bands
    """

    def __init__(self, filters: Sequence[Tensor], bands: Sequence[Band]) -> None:
        super().__init__()
        self.bands = tuple(bands)
        self.filters = NormalisedFilters(filters)
        self.add_layers("s1", *(f"c1_{index}" for index in range(len(bands))), "c1")

    def add_layers(self, *names: str) -> None:
        for name in names:
            self.add_module(name, nn.Identity())

    def show(self, layer: str, batch: Tensor) -> Tensor:
        return self.get_submodule(layer)(batch)

    def receptive_fields(self) -> list[Tensor]:
        """The four orientations of the smallest, a middle and the largest S1 filters."""
        last = len(self.filters.sizes) - 1
        return [each for scale in (0, last // 2, last) for each in self.filters.normalised(scale)]

    def grey(self, images: Tensor) -> Tensor:
        """A variant's one channel, (B, 1, H, W)."""
        return Grey()(images)

    def trim(self, s1: Tensor, size: int) -> Tensor:
        """A variant's treatment of the border of (4, H, W) responses to filters of this size."""
        return s1

    def pool(self, s1: Tensor, size: int) -> Tensor:
        """A variant's local maxima of (4, H, W) responses over squares of this size."""
        raise NotImplementedError

    def simple_cells(self, images: Tensor) -> Iterator[Iterator[Tensor]]:
        """S1: for each image, for each scale, the (4, H, W) responses."""
        for scales in self.filters(self.grey(images)):
            yield map(self.trim, scales, self.filters.sizes)

    def complex_cells(self, s1: Iterator[Tensor]) -> Iterator[Tensor]:
        """C1 of one image: per band and orientation, the maximum over scales and over space."""
        for band in self.bands:
            yield self.pool(reduce(torch.maximum, islice(s1, band.scales)), band.pool)

    def run_to_c1(self, images: Tensor) -> list[Tensor]:
        """Show the S1 and C1 layers, and return C1 as one (B, 4, rows, columns) batch a band."""

        def respond(s1: Iterator[Tensor]) -> list[Tensor]:
            averages = []

            def note(maps: Tensor) -> Tensor:  # in passing, so that no scale need be kept
                averages.append(average_to(maps, S1_SIDE))
                return maps

            c1 = list(self.complex_cells(map(note, s1)))
            return [torch.stack(averages), *c1]

        s1, *c1 = stack_map(respond, self.simple_cells(images), images.device)
        self.show("s1", s1)
        for index, band in enumerate(c1):
            self.show(f"c1_{index}", band)
        self.show("c1", torch.cat([band.flatten(1) for band in c1], dim=1))
        return c1


def stack_map(
    respond: Callable[[Item], Sequence[Tensor]], items: Iterable[Item], device: torch.device
) -> list[Tensor]:
    """Each of `respond`'s results, stacked over the items. On the CPU, a thread takes an item."""
    results = parallel_map(respond, items) if device.type == "cpu" else map(respond, items)
    return [torch.stack(batch) for batch in zip(*results, strict=True)]


def filter_axes(size: int) -> tuple[Tensor, Tensor]:
    """Offsets from a filter's centre across (u) and along (v) its stripes, each (4, size, size)."""
    offsets = torch.arange(size, dtype=torch.float64) - size // 2
    row, column = offsets[:, None], offsets[None, :]
    theta = torch.tensor(ORIENTATIONS, dtype=torch.float64).add(90).deg2rad()[:, None, None]
    return row * theta.cos() + column * theta.sin(), column * theta.cos() - row * theta.sin()


def local_maxima(maps: Tensor, size: int, stride: int, start: int, cells: Sequence[int]) -> Tensor:
    """Maxima of non-negative (C, H, W) maps over a grid of `cells` (rows, columns) squares.

    The first square begins at pixel `start` <= 0 of both axes. Squares are clipped to the map.
    """
    for count in cells:  # rows, then columns: far quicker than max_pool2d
        end = start + (count - 1) * stride + size
        maps = functional.pad(maps, (0, 0, -start, end - maps.shape[1]))
        maps = maps.unfold(1, size, stride).amax(-1).mT.contiguous()
    return maps


def average_to(maps: Tensor, side: int) -> Tensor:
    """`adaptive_avg_pool2d` of (C, H, W) maps, quicker where the rows divide evenly."""
    if maps.shape[1] % side == 0:
        maps = maps.unflatten(1, (side, -1)).mean(2)
    return functional.adaptive_avg_pool2d(maps, side)
