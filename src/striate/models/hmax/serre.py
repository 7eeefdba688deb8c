"""HMAX of Serre, Wolf, Bileschi, Riesenhuber and Poggio (2007), IEEE TPAMI 29(3), 411–426.

Where the paper leaves a choice, such as at borders, this follows wmvanvliet/pytorch_hmax.
"""

import math
from collections.abc import Sequence
from itertools import islice, product

import torch
from torch import Tensor, nn

from striate.errors import InputError
from striate.models.hmax.prototypes import Prototypes
from striate.models.hmax.stages import (
    S2_SIDE,
    Band,
    HmaxStages,
    average_to,
    filter_axes,
    local_maxima,
    stack_map,
)

SCALES = 16
ASPECT_RATIO = 0.3
BANDS = tuple(Band(scales=2, pool=8 + 2 * band) for band in range(8))
PROTOTYPE_SIZES = (2, 4, 6, 8, 10, 12, 14, 16)
PROTOTYPES_PER_SIZE = 400
PROTOTYPES_IN_S2_LAYER = 50
LEARNING_BAND = 1
SEED = 0

C1_LAYERS = (*(f"c1_{band}" for band in range(len(BANDS))), "c1")
C2_LAYERS = tuple(f"c2_{index}" for index in range(len(PROTOTYPE_SIZES)))


def gabors(scale: int) -> Tensor:
    """One scale's four S1 filters, cut to a disc, before they get zero mean and unit norm."""
    size = 7 + 2 * scale
    wavelength = 2 * size / (4 - 0.05 * scale)
    sigma = 0.8 * wavelength
    u, v = filter_axes(size)
    envelope = torch.exp(-(u**2 + (ASPECT_RATIO * v) ** 2) / (2 * sigma**2))
    return envelope * torch.cos(2 * math.pi * u / wavelength) * (torch.hypot(u, v) <= size / 2)


class SerreStages(HmaxStages):
    """What the paper's implementations have in common. They add `pool`, `padding` and `tuning`.

    Beyond S1 and C1 it needs `learn`, and has the layers

        s2            (B, sizes, bands, 50, 4, 4): each size's first prototypes, averaged
        c2_0, c2_1 …  (B, 400), a prototype size each: the response at the best position and band
        c2            (B, 3200), all sizes
    """

    def __init__(self) -> None:
        super().__init__([gabors(scale) for scale in range(SCALES)], BANDS)
        self.dictionary = [Prototypes(PROTOTYPES_PER_SIZE, size) for size in PROTOTYPE_SIZES]
        self.prototypes = nn.ModuleList(self.dictionary)
        self.add_layers("s2", *C2_LAYERS, "c2")

    def padding(self, size: int) -> tuple[int, int]:
        """How many C1 cells of zeros a prototype of this size meets before and after a map."""
        raise NotImplementedError

    def tuning(self, squared_distance: Tensor) -> Tensor:
        """An S2 cell's response to C1 activity this far from its prototype."""
        raise NotImplementedError

    @torch.no_grad()
    def learn(self, images: Tensor) -> None:
        """Cut the prototypes at random from the C1 maps of natural images that are not scored."""
        if len(images) == 0 or not images.isfinite().all():
            raise InputError("HMAX needs at least one image to learn from, and no NaN or infinity.")
        per_image = map(self.complex_cells, self.simple_cells(images))
        c1 = torch.stack([next(islice(bands, LEARNING_BAND, None)) for bands in per_image])
        generator = torch.Generator().manual_seed(SEED)
        for prototypes in self.dictionary:
            prototypes.learn(c1, generator)

    def forward(self, images: Tensor) -> Tensor:
        return self.run_from_c1(self.run_to_c1(images))

    def run_from_c1(self, c1: Sequence[Tensor]) -> Tensor:
        """Show the S2 and C2 layers, and return `c2`."""
        pairs = product(c1, self.dictionary)
        maps, nearest = (
            each.unflatten(0, (len(c1), -1)).transpose(0, 2)  # (B, sizes, bands, …)
            for each in stack_map(lambda pair: self.match(*pair), pairs, c1[0].device)
        )
        self.show("s2", maps)
        c2 = self.tuning(nearest.amin(2))
        for layer, responses in zip(C2_LAYERS, c2.unbind(1), strict=True):
            self.show(layer, responses)
        return self.show("c2", c2.flatten(1))

    def match(self, band: Tensor, prototypes: Prototypes) -> tuple[Tensor, Tensor]:
        """A batch of one C1 band's part of `s2`, and each prototype's least squared distance."""
        maps, nearest = [], []
        for squared in prototypes.distances(band, self.padding(prototypes.size)):
            s2 = self.tuning(squared[:PROTOTYPES_IN_S2_LAYER].clamp(min=0))
            maps.append(average_to(s2, S2_SIDE))
            nearest.append(squared.amin((1, 2)).clamp(min=0))
        return torch.stack(maps), torch.stack(nearest)


class Hmax(SerreStages):
    """Takes (B, 3 or 1, H, W) images. S2 and C2 are distances, so a good match is a low value."""

    default_layers = ("s1", *C1_LAYERS, "s2", "c2")

    def trim(self, s1: Tensor, size: int) -> Tensor:
        """Silence the cells whose filter overhangs the image, and one more at the top and left."""
        for axis in (1, 2):
            s1.movedim(axis, 0)[: size // 2 + 1].zero_()
            s1.movedim(axis, 0)[-(size // 2) :].zero_()
        return s1

    def pool(self, s1: Tensor, size: int) -> Tensor:
        """Squares overlap by half, from the top left corner. The last row and column are silent."""
        stride = size // 2
        cells = [side // stride + 1 for side in s1.shape[1:]]
        c1 = local_maxima(s1, size, stride, start=0, cells=cells)
        c1[:, -1].zero_()
        c1[:, :, -1].zero_()
        return c1

    def padding(self, size: int) -> tuple[int, int]:
        return size // 2 - 1, size // 2

    def tuning(self, squared_distance: Tensor) -> Tensor:
        return squared_distance.sqrt()
