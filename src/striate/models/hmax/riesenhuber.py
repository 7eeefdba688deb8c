"""HMAX of Riesenhuber and Poggio (1999), Nature Neuroscience 2(11), 1019–1025. Nothing is learned.

The authors' code turns one filter by interpolation. Here each orientation is computed exactly.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from striate.errors import InputError
from striate.models.hmax.stages import (
    S2_SIDE,
    Band,
    HmaxStages,
    average_to,
    filter_axes,
    local_maxima,
    stack_map,
)

FILTER_SIZES = range(7, 30, 2)
BANDS = (
    Band(scales=2, pool=4),
    Band(scales=3, pool=6),
    Band(scales=3, pool=9),
    Band(scales=4, pool=12),
)


def second_derivatives(size: int) -> Tensor:
    """One scale's four S1 filters: a Gaussian, differentiated twice across the stripes."""
    sigma = size / 4
    u, v = filter_axes(size)
    return (u**2 / sigma**2 - 1) * torch.exp(-(u**2 + v**2) / (2 * sigma**2))


def composite_features(c1: Tensor) -> Tensor:
    """S2, from (4, rows, columns) to (256, rows − 2, columns − 2).

    A cell sees a square of four C1 cells that abut. It prefers 1 from each, at one of the 4⁴
    choices of their orientations, and its Gaussian tuning is the product of one factor for each.
    """
    if min(c1.shape[1:]) < 3:
        raise InputError("The images are too small for HMAX's S2. Give it 128 px.")
    factor = torch.exp(-((c1 - 1) ** 2) / 2)
    square = factor[:, 2:, 2:], factor[:, 2:, :-2], factor[:, :-2, 2:], factor[:, :-2, :-2]
    return torch.einsum("aij,bij,cij,dij->abcdij", *square).flatten(0, 3)


class Hmax1999(HmaxStages):
    """Takes (B, 3 or 1, 128, 128) images. Beyond S1 and C1 it has the layers

    s2  (B, bands, 256, 4, 4): the composite features, averaged
    c2  (B, 256): each one's maximum over positions and bands
    """

    default_layers = ("s1", "c1_0", "c1_1", "c1_2", "c1_3", "c1", "s2", "c2")

    def __init__(self) -> None:
        super().__init__([second_derivatives(size) for size in FILTER_SIZES], BANDS)
        self.add_layers("s2", "c2")

    def pool(self, s1: Tensor, size: int) -> Tensor:
        """Squares overlap by half, from the top left corner until one reaches the far edge."""
        stride = math.ceil(size / 2)
        cells = [math.ceil((side - size) / stride) + 1 for side in s1.shape[1:]]
        return local_maxima(s1, size, stride, start=0, cells=cells)

    def forward(self, images: Tensor) -> Tensor:
        def respond(c1: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
            bands = [composite_features(band) for band in c1]
            summary = torch.stack([average_to(band, S2_SIDE) for band in bands])
            return summary, torch.stack([band.amax((1, 2)) for band in bands]).amax(0)

        s2, c2 = stack_map(respond, zip(*self.run_to_c1(images), strict=True), images.device)
        self.show("s2", s2)
        return self.show("c2", c2)
