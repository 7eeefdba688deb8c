"""CHMAX of Pant, Rodriguez, Beniwal, Warren and Serre, "HMAX Strikes Back": a trainable HMAX.

One set of filters sees every level of an image pyramid. docs/scale.md lists where this departs
from the paper.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from striate.models.chmax.filtering import RUN, correlate, folded, pool
from striate.models.chmax.zooming import centre, zoom, zoomed_side
from striate.models.hmax.filtering import NormalisedFilters
from striate.models.hmax.serre import gabors
from striate.models.pixels import Grey

LEVELS_PER_OCTAVE = 4
TRAINING_LEVELS = range(2, -3, -1)  # level j is the image zoomed by 2^(j/4)
TEST_LEVELS = range(8, -9, -1)
GABOR_SCALE = 3  # HMAX's filters of 13 pixels, with λ = 6.8 and σ = 5.4
MARGIN = 12  # the pixels that such a filter takes off a side
# 6/5 is about 2^(1/4), so two neighbouring levels are pooled at the same points of the image.
LARGER_STRIDE, SMALLER_STRIDE = 6, 5
DEEP_CHANNELS = 128
EPSILON = 1e-3


def gabor_filters() -> Tensor:
    """(4, 1, 13, 13), each with mean 0 and length 1."""
    return NormalisedFilters([gabors(GABOR_SCALE)]).normalised(0).float()[:, None]


class S1(nn.Module):
    """Four filters that start as Gabors, batch normalisation, and the absolute value."""

    def __init__(self, freeze: bool) -> None:
        super().__init__()
        self.filters = nn.Parameter(gabor_filters(), requires_grad=not freeze)
        self.norm = nn.BatchNorm2d(len(self.filters), EPSILON)

    def forward(self, level: Tensor) -> Tensor:
        if self.training:
            return self.norm(correlate(level, self.filters)).abs()
        return correlate(level, *folded(self.filters, self.norm)).abs_()


class Convolution(nn.Module):
    """With zero padding, batch normalisation and a ReLU."""

    def __init__(self, inputs: int, outputs: int, size: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs, EPSILON)

    def forward(self, maps: Tensor) -> Tensor:
        if self.training:
            return self.norm(self.conv(maps)).relu_()
        filters, bias = folded(self.conv.weight, self.norm)
        return functional.conv2d(maps, filters, bias, padding=self.conv.padding).relu_()


class C1(nn.Module):
    """A scale band: the maximum over space and over two neighbouring levels, on one grid."""

    def forward(self, larger: Tensor, smaller: Tensor, grid: int) -> Tensor:
        return pool(larger, LARGER_STRIDE, grid).maximum(pool(smaller, SMALLER_STRIDE, grid))


class C2b(nn.Module):
    def forward(self, bands: Tensor) -> Tensor:
        return bands.amax(1)


class Chmax(nn.Module):
    """Takes (B, 3 or 1, H, W) images in [0, 1] on black. Train it by `loss`.

    S2b has `channels` filters of each of the `sizes`. A C1 band has the central `grid` × `grid`
    cells, 6 pixels of its level apart, in training mode, and `test_grid` otherwise; None covers
    each level whole. `contrastive` weighs the second term of the loss, and `jitter` is the largest
    random zoom in training, in levels. `deep` puts three 3 × 3 convolutions before S2b.
    """

    # Index 0 is the most magnified level or band, and 8 the image as it is.
    default_layers = ("s1@8", "c1@*", "s2b.*@8", "c2b")

    def __init__(
        self,
        classes: int = 10,
        *,
        sizes: Sequence[int] = (4, 8, 12, 16),
        channels: int = 128,
        grid: int = 17,
        test_grid: int | None = None,
        contrastive: float = 0.5,
        jitter: int = 2,
        deep: bool = False,
        freeze_s1: bool = False,
    ) -> None:
        super().__init__()
        self.grid, self.test_grid = grid, test_grid
        self.contrastive, self.jitter = contrastive, jitter
        widths = [4, *[DEEP_CHANNELS] * (3 if deep else 0)]
        self.s1, self.c1 = S1(freeze_s1), C1()
        self.deep = nn.Sequential(*(Convolution(a, b, 3) for a, b in pairwise(widths)))
        self.s2b = nn.ModuleList(Convolution(widths[-1], channels, size) for size in sizes)
        self.c2b = C2b()
        self.classifier = classifier(len(sizes) * channels, classes)

    def forward(self, images: Tensor) -> Tensor:
        return self.classifier(self.features(images))

    def features(self, images: Tensor) -> Tensor:
        """C2b: each S2b filter's greatest response, at any position and in any band."""
        return self.c2b(self.bands(images))

    def bands(self, images: Tensor) -> Tensor:
        """(B, bands, filters), the greatest responses in each band: 4 in training, otherwise 16."""
        levels, grids = self.pyramid(square(images))
        c1 = self.complex_cells(self.each(self.s1, levels), grids)
        return torch.stack(list(self.each(self.best_matches, c1)), dim=1)

    def loss(self, images: Tensor, labels: Tensor, factor: float | None = None) -> Tensor:
        """Cross-entropy, plus the distance from the pyramid's C2b to that of the image alone.

        The pyramid is that of the images zoomed by `factor`, which is drawn at random if not given.
        """
        factor = factor or magnification(int(torch.randint(-self.jitter, self.jitter + 1, ())))
        images = square(images)
        levels, grids = self.pyramid(zoom(images, factor, images.shape[-1]))
        *s1, alone = self.each(self.s1, [*levels, centre(images, field(self.grid))])
        c1 = [*self.complex_cells(s1, grids), pool(alone, LARGER_STRIDE, self.grid)]
        *bands, reference = self.each(self.best_matches, c1)
        c2b = self.c2b(torch.stack(bands, dim=1))
        distance = functional.l1_loss(c2b, reference)
        return functional.cross_entropy(self.classifier(c2b), labels) + self.contrastive * distance

    def pyramid(self, images: Tensor) -> tuple[Iterator[Tensor], list[int]]:
        if self.training:
            return pyramid(images, TRAINING_LEVELS, self.grid)
        return pyramid(images, TEST_LEVELS, self.test_grid)

    def complex_cells(self, s1: Iterable[Tensor], grids: Sequence[int]) -> Iterator[Tensor]:
        return (self.c1(*pair, grid) for pair, grid in zip(pairwise(s1), grids, strict=True))

    def best_matches(self, band: Tensor) -> Tensor:
        """S2b, and its maximum over position."""
        band = self.deep(band.contiguous(memory_format=torch.channels_last))
        maxima = [functional.adaptive_max_pool2d(s2b(band), 1) for s2b in self.s2b]
        return torch.cat(maxima, dim=1).flatten(1)

    def each(self, stage: Callable[[Tensor], Tensor], maps: Iterable[Tensor]) -> Iterable[Tensor]:
        """In training all at once: statistics of its own would hide which level responds most."""
        if not self.training:
            return map(stage, maps)
        maps = list(maps)
        return stage(torch.cat(maps)).chunk(len(maps))


def pyramid(images: Tensor, levels: range, grid: int | None) -> tuple[Iterator[Tensor], list[int]]:
    """The levels, with only the pixels that C1 will see, and the grid of each band."""
    factors = list(map(magnification, levels))
    grids = [grid or covering(zoomed_side(images.shape[-1], each)) for each in factors]
    # A level is the larger one of its own band, and the smaller one of the band before.
    sides = [max(field(a), field(b, SMALLER_STRIDE)) for b, a in pairwise([0, *grids])]
    zoomed = (zoom(images, factor, side) for factor, side in zip(factors, sides, strict=True))
    return zoomed, grids[:-1]


def magnification(level: int) -> float:
    return 2 ** (level / LEVELS_PER_OCTAVE)


def field(grid: int, stride: int = LARGER_STRIDE) -> int:
    """The side of the part of a level that a grid of C1 cells sees, in whole runs of pixels."""
    return RUN * math.ceil((stride * (grid + 1) + MARGIN) / RUN)


def covering(side: int) -> int:
    """The smallest odd grid that covers a level."""
    return 2 * math.ceil(side / (2 * LARGER_STRIDE)) - 1


def square(images: Tensor) -> Tensor:
    """One channel, padded with black to an even side."""
    return centre(Grey()(images), 2 * math.ceil(max(images.shape[2:]) / 2))


def classifier(features: int, classes: int) -> nn.Module:
    return nn.Sequential(nn.Linear(features, 256), nn.Dropout(0.2), nn.Linear(256, classes))


def selected_band(bands: Tensor) -> Tensor:
    """For each image of (B, bands, filters), the band that responds most, as the authors define it.

    A band replaces the best so far if its sorted responses are larger at most ranks.
    """
    ranked = bands.sort(dim=2).values
    best, index = ranked[:, 0], ranked.new_zeros(len(bands), dtype=torch.long)
    for band, responses in enumerate(ranked.unbind(1)):
        wins = (responses > best).float().mean(1) > 0.5
        best, index = responses.where(wins[:, None], best), index.masked_fill(wins, band)
    return index
