"""The Gabor wavelet pyramid of Kay, Naselaris, Prenger and Gallant (2008, Nature 452:352)."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from striate.errors import InputError
from striate.models.pixels import Grey

ORIENTATIONS = 8
CUTOFF = 0.01  # a wavelet ends where its envelope falls below this


def sigma(wavelength: float, bandwidth: float) -> float:
    """Of the envelope. `bandwidth` is the full width at half amplitude, in octaves."""
    ratio = 2**bandwidth
    return wavelength * math.sqrt(2 * math.log(2)) / (2 * math.pi) * (ratio + 1) / (ratio - 1)


def radius(wavelength: float, bandwidth: float = 1) -> float:
    return sigma(wavelength, bandwidth) * math.sqrt(-2 * math.log(CUTOFF))


def gabor(wavelength: float, side: int, bandwidth: float = 1) -> tuple[Tensor, Tensor]:
    """The envelope, (side, side), and the carriers: 8 orientations in even phase, then in odd."""
    offsets = torch.arange(side, dtype=torch.float64) - (side - 1) / 2
    row, column = torch.meshgrid(offsets, offsets, indexing="ij")
    envelope = torch.exp(-(row**2 + column**2) / (2 * sigma(wavelength, bandwidth) ** 2))
    # The first orientation is horizontal stripes.
    alpha = torch.arange(ORIENTATIONS).double().view(-1, 1, 1) * math.pi / ORIENTATIONS
    angle = 2 * math.pi / wavelength * (row * alpha.cos() + column * alpha.sin())
    return envelope * (envelope >= CUTOFF), torch.cat([angle.cos(), (angle + math.pi / 2).cos()])


class Level(nn.Module):
    """One frequency's energies, (B, 8, cycles, cycles), on a grid one wavelength apart.

    Each wavelet has zero mean and unit norm over the pixels where its mask meets the image. So
    the wavelets of a level differ only by an offset and a gain, and one strided convolution
    serves them all: (g − mean · mask) / norm, applied to an image, is linear in g and the mask.
    """

    kernels: Tensor
    mean: Tensor
    norm: Tensor

    def __init__(self, size: int, cycles: int) -> None:
        super().__init__()
        self.wavelength = size // cycles
        beyond = math.ceil(radius(self.wavelength) - self.wavelength / 2)
        self.padding = min(beyond, size - self.wavelength)

        envelope, carriers = gabor(self.wavelength, side=self.wavelength + 2 * self.padding)
        mask = (envelope > 0).double()[None]
        wavelets = envelope * carriers

        inside = torch.ones(1, 1, size, size, dtype=torch.float64)
        count = self.filter(inside, mask)
        mean = self.filter(inside, wavelets) / count
        norm = (self.filter(inside, wavelets**2) - count * mean**2).sqrt()
        self.register_buffer("kernels", torch.cat([wavelets, mask]).float(), persistent=False)
        self.register_buffer("mean", mean.float(), persistent=False)
        self.register_buffer("norm", norm.float(), persistent=False)

    def filter(self, grey: Tensor, kernels: Tensor) -> Tensor:
        return F.conv2d(grey, kernels[:, None], stride=self.wavelength, padding=self.padding)

    def forward(self, contrast: Tensor) -> Tensor:
        products, under_mask = self.filter(contrast, self.kernels).split(2 * ORIENTATIONS, dim=1)
        even, odd = ((products - self.mean * under_mask) / self.norm).chunk(2, dim=1)
        return torch.hypot(even, odd)


class GaborPyramid(nn.Module):
    """Contrast energy at 1, 2, 4, … size / 4 cycles per image, and the mean luminance.

    `frequency.<cycles>` is one level. `energy` is the luminance followed by every level, 10,921
    features at 128 px, and `sqrt_energy` is their square root.
    """

    default_layers = ("frequency.*", "energy", "sqrt_energy")

    def __init__(self, size: int = 128) -> None:
        super().__init__()
        if size < 4 or size.bit_count() != 1:
            raise InputError(f"The Gabor pyramid's size is {size}. Give a power of 2, such as 128.")
        self.size = size
        self.grey = Grey()
        self.luminance = nn.Identity()
        octaves = [2**octave for octave in range(size.bit_length() - 2)]
        self.frequency = nn.ModuleDict({str(cycles): Level(size, cycles) for cycles in octaves})
        self.energy = nn.Identity()
        self.sqrt_energy = nn.Identity()

    def receptive_fields(self) -> list[Tensor]:
        """Every other orientation of the three finest levels, in even phase."""
        levels: list[Any] = [*self.frequency.values()]
        return [each for level in levels[:-4:-1] for each in level.kernels[:ORIENTATIONS:2]]

    def forward(self, images: Tensor) -> Tensor:
        grey = self.grey(images)
        if grey.shape[2:] != (self.size, self.size):
            raise InputError(
                f"The Gabor pyramid got images of {grey.shape[2]} × {grey.shape[3]} px. "
                f"Resize them to {self.size} × {self.size}."
            )
        luminance = self.luminance(grey.mean(dim=(2, 3), keepdim=True))
        levels = [level(grey - luminance) for level in self.frequency.values()]
        energy = self.energy(torch.cat([part.flatten(1) for part in (luminance, *levels)], dim=1))
        return self.sqrt_energy(energy.sqrt())
