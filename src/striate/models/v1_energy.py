"""The standard model of V1: oriented energy, divisive normalisation, compression and pooling.

Adelson and Bergen (1985, JOSA A 2:284); Heeger (1992, Visual Neuroscience 9:181); Kay, Winawer,
Rokem, Mezer and Wandell (2013, PLoS Computational Biology 9:e1003079).
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from striate.errors import InputError
from striate.models.gabor_pyramid import ORIENTATIONS, gabor, radius
from striate.models.pixels import Grey

WAVELENGTHS = (4, 8, 16, 32)  # in pixels: 56, 28, 14 and 7 cycles per image of 224 px
THRESHOLD = 0.004  # the contrast that a filter ignores: a ripple of half a grey level, and rounding
MAP = 32  # places along each side of the energy's map, at every scale


class V1Energy(nn.Module):
    """Each filter's energy is normalised: r = energy / (semisaturation² + the energy around it).

    `cells` is pool(r) ^ exponent: a neuron sums over its receptive field, and then fires. It has a
    map for each scale and orientation, finest first.

    `voxels` is pool(r ^ exponent): a voxel sums the firing of many neurons, of all orientations.
    It has a map for each scale.

    Parameters
    ----------
    bandwidth
        Of the filters: the full width at half amplitude, in octaves.
    semisaturation
        The contrast at which normalisation sets in. At 1, there is hardly any.
    surround
        The σ of the Gaussian over which normalisation sums, as a share of the image's side.
    exponent
        Of the compression. At 0.5, a weak response is proportional to contrast.
    pooling
        The σ of the Gaussian over which a unit sums, as a share of the side. Units lie 2σ apart.
    """

    default_layers = ("cells", "voxels")

    def __init__(
        self,
        bandwidth: float = 1.4,
        semisaturation: float = 0.1,
        surround: float = 0.125,
        exponent: float = 0.25,
        pooling: float = 0.0625,
    ) -> None:
        super().__init__()
        require_between(0.5, 2.5, bandwidth=bandwidth)
        require_between(0.001, 100, semisaturation=semisaturation)
        require_between(0.01, 2, exponent=exponent)
        require_between(0.01, 0.5, surround=surround, pooling=pooling)
        self.semisaturation, self.exponent = semisaturation, exponent
        self.grey = Grey()
        self.energy = nn.ModuleList(Energy(wavelength, bandwidth) for wavelength in WAVELENGTHS)
        self.surround = GaussianPool(surround, places=MAP)
        self.pool = GaussianPool(pooling, places=min(round(0.5 / pooling), MAP))
        self.cells = nn.Identity()
        self.voxels = nn.Identity()

    def forward(self, images: Tensor) -> Tensor:
        grey = self.grey(images)
        # Images × scales × orientations × rows × columns.
        energy = torch.stack([scale(grey) for scale in self.energy], dim=1)
        around = self.surround(energy.sum(dim=2, keepdim=True).mean(dim=1, keepdim=True))
        normalised = energy / (self.semisaturation**2 + around)
        self.voxels(self.pool((normalised**self.exponent).mean(dim=2)))
        return self.cells((self.pool(normalised) ** self.exponent).flatten(1, 2))

    def receptive_fields(self) -> list[Tensor]:
        """Every other orientation of the three finest scales, in even phase."""
        scales = (self.get_buffer(f"energy.{scale}.filters") for scale in range(3))
        return [field for filters in scales for field in filters[:ORIENTATIONS:2, 0]]


class Energy(nn.Module):
    """Complex cells of one scale, (B, 8, 32, 32). Their best grating gives about its contrast²."""

    filters: Tensor

    def __init__(self, wavelength: int, bandwidth: float) -> None:
        super().__init__()
        self.stride = wavelength // 2
        self.padding = math.ceil(radius(wavelength, bandwidth) - self.stride / 2)
        envelope, carriers = gabor(wavelength, self.stride + 2 * self.padding, bandwidth)
        envelope = envelope / envelope.sum()
        carriers = carriers - (envelope * carriers).sum(dim=(1, 2), keepdim=True)  # blind to grey
        # A grating of full contrast has the amplitude ½, and a carrier's mean square is ½.
        filters = 4 * envelope * carriers
        self.register_buffer("filters", filters[:, None].float(), persistent=False)

    def forward(self, grey: Tensor) -> Tensor:
        # The border's pixels continue outwards, so that the image's frame is no edge.
        (down, up), (right, left) = (self.margins(side) for side in grey.shape[2:])
        padded = F.pad(grey, (left, right, up, down), mode="replicate")
        even, odd = F.conv2d(padded, self.filters, stride=self.stride).chunk(2, dim=1)
        energy = F.relu(torch.hypot(even, odd) - THRESHOLD) ** 2
        return F.interpolate(energy, (MAP, MAP), mode="bilinear", antialias=True)

    def margins(self, side: int) -> tuple[int, int]:
        """They centre the filters' grid on an image whose side is no multiple of the stride."""
        spare = -side % self.stride
        return self.padding + spare - spare // 2, self.padding + spare // 2


class GaussianPool(nn.Module):
    """Weighted means of each map around `places` × `places` centres. The weights end at 3σ."""

    weights: Tensor

    def __init__(self, sigma: float, places: int) -> None:
        super().__init__()
        centres, inputs = ((torch.arange(count) + 0.5) / count for count in (places, MAP))
        distance = (centres[:, None] - inputs) / sigma
        weights = torch.exp(-(distance**2) / 2) * (distance.abs() <= 3)
        self.register_buffer("weights", F.normalize(weights, p=1), persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        return self.weights @ maps @ self.weights.T


def require_between(low: float, high: float, **arguments: float) -> None:
    for name, value in arguments.items():
        if not isinstance(value, int | float) or not low <= value <= high:
            raise InputError(f"Its `{name}` is {value!r}. Give a number from {low} to {high}.")
