"""Mean luminance and RMS contrast: the baseline that asks whether a score needs anything more."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from striate.errors import InputError
from striate.models.pixels import Grey

ROUNDING = 1e-11  # of a variance. One pixel of 224 × 224 that is one grey level off gives 3e-10.


class LuminanceContrast(nn.Module):
    """The mean and the standard deviation of the grey values, which run from 0 to 1.

    `luminance` and `contrast` are those of the whole image, and `luminance_map` and `contrast_map`
    those of each of `cells` × `cells` parts. `all` holds the four side by side. Both measures are
    in grey values, so neither swamps the other in an RDM.
    """

    default_layers = ("luminance", "contrast", "luminance_map", "contrast_map", "all")

    def __init__(self, cells: int = 8) -> None:
        super().__init__()
        if not isinstance(cells, int) or cells < 2:
            raise InputError(f"Its `cells` is {cells!r}. Give a whole number, 2 or more.")
        self.cells = cells
        self.grey = Grey()
        self.luminance = OnAScale()
        self.contrast = OnAScale()
        self.luminance_map = nn.Identity()
        self.contrast_map = nn.Identity()
        self.all = nn.Identity()

    def forward(self, images: Tensor) -> Tensor:
        grey = self.grey(images)
        if min(grey.shape[2:]) < self.cells:
            raise InputError(f"Its `size` is less than its {self.cells} `cells`. Raise `size`.")
        luminance, contrast = mean_and_deviation(grey, 1)
        luminance_map, contrast_map = mean_and_deviation(grey, self.cells)
        self.luminance(luminance)
        self.contrast(contrast)
        parts = (
            luminance,
            contrast,
            self.luminance_map(luminance_map),
            self.contrast_map(contrast_map),
        )
        return self.all(torch.cat([part.flatten(1) for part in parts], dim=1))


class OnAScale(nn.Module):
    """One number, followed by the two ends of its scale: 0 and 1.

    One number has no correlation RDM. With the ends beside it, two images correlate the less, the
    further apart their numbers are. Matching and ridge ignore the ends, which are constant.
    """

    def forward(self, value: Tensor) -> Tensor:
        value = value.flatten(1)
        return torch.cat([value, torch.zeros_like(value), torch.ones_like(value)], dim=1)


def mean_and_deviation(grey: Tensor, cells: int) -> tuple[Tensor, Tensor]:
    """Of each cell, as (B, 1, cells, cells)."""
    mean = F.adaptive_avg_pool2d(grey.double(), cells)
    variance = F.adaptive_avg_pool2d(grey.double() ** 2, cells) - mean**2
    # A uniform cell has no contrast at all: its rounding errors must not count as a unit.
    variance = F.threshold(variance, ROUNDING, 0)
    return mean.to(grey.dtype), variance.sqrt().to(grey.dtype)
