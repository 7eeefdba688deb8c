"""HMAX's S1 operation, |filter · window| / ‖window‖, by Fourier transform."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from striate.compute.constancy import TOLERANCE

# Relative to the image's largest value. Float64 transforms err by about 1e-14, so dividing by this
# leaves their rounding below TOLERANCE. Fainter windows, which not even a 16-bit image holds,
# count as this bright.
FAINTEST_NORM = 1e-7


class NormalisedFilters(nn.Module):
    """A bank of (4, s, s) filters, s odd and rising, each unchanged by a half turn.

    Each is given zero mean and unit norm. Responses lie in [0, 1], the image is black beyond its
    edges, and a uniform window gives exactly 0.
    """

    filters: Tensor

    def __init__(self, filters: Sequence[Tensor]) -> None:
        super().__init__()
        self.sizes = [scale.shape[-1] for scale in filters]
        corner_aligned = [
            functional.pad(scale, (0, self.sizes[-1] - size) * 2).float()
            for scale, size in zip(filters, self.sizes, strict=True)
        ]
        self.register_buffer("filters", torch.stack(corner_aligned), persistent=False)

    def normalised(self, scale: int) -> Tensor:
        """One scale's filters, in float64: a float32 mean is not zero enough to ignore grey."""
        size = self.sizes[scale]
        filters = self.filters[scale, :, :size, :size].double()
        filters = filters - filters.mean((1, 2), keepdim=True)
        return filters / torch.linalg.vector_norm(filters, dim=(1, 2), keepdim=True)

    def forward(self, grey: Tensor) -> Iterator[Iterator[Tensor]]:
        """For each of the (B, 1, H, W) images, for each scale, its (4, H, W) responses.

        They are computed as they are asked for, which keeps them in the processor's cache.
        """
        # Room for the largest filter not to wrap around, and to fit. Multiples of 36 are quick
        # lengths, where a power of two would map a column onto few lines of the cache.
        largest = self.sizes[-1]
        shape = [36 * math.ceil(max(side + largest // 2, largest) / 36) for side in grey.shape[2:]]
        spectra = [self._spectra(scale, shape) for scale in range(len(self.sizes))]
        return (self._respond(image, spectra) for image in grey[:, 0])

    def _spectra(self, scale: int, shape: list[int]) -> Tensor:
        """Two orientations share a transform, as the real and imaginary parts of one filter."""
        size = self.sizes[scale]
        filters = self.normalised(scale)
        pairs = torch.complex(filters[0::2], filters[1::2])
        pairs = functional.pad(pairs, (0, shape[1] - size, 0, shape[0] - size))
        return torch.fft.fft2(pairs.roll((-(size // 2), -(size // 2)), (1, 2)), norm="forward")

    def _respond(self, image: Tensor, spectra: list[Tensor]) -> Iterator[Tensor]:
        height, width = image.shape
        image = image.double()
        image = image / image.abs().amax().clamp(min=torch.finfo(torch.float32).tiny)
        spectrum = torch.fft.fft2(image, s=spectra[0].shape[1:])
        energies = window_sums(image.square().float(), self.sizes)
        for pairs, energy in zip(spectra, energies, strict=True):
            response = energy.new_empty(4, height, width)
            for pair, (first, second) in zip(pairs, response.split(2), strict=True):
                filtered = torch.fft.ifft2(spectrum * pair, norm="forward")[:height, :width]
                first.copy_(filtered.real)
                second.copy_(filtered.imag)
            response.abs_().div_(energy.sqrt().clamp_(min=FAINTEST_NORM))
            yield torch.threshold_(response, TOLERANCE, 0.0)


def window_sums(values: Tensor, sizes: Sequence[int]) -> Iterator[Tensor]:
    """Sums of (H, W) values over the centred square of each odd, rising size.

    The square grows ring by ring. Nothing is subtracted, as it is from an integral image, so a dim
    window beside bright ones keeps its precision.
    """
    height, width = values.shape
    margin = sizes[-1] // 2
    padded = functional.pad(values, (margin,) * 4)
    across = padded.narrow(1, margin, width).clone()
    down = padded.narrow(0, margin, height).clone()
    square = values
    for radius in range(1, margin + 1):
        before, after = margin - radius, margin + radius
        across.add_(padded.narrow(1, before, width)).add_(padded.narrow(1, after, width))
        square = across.narrow(0, before, height) + square
        square.add_(across.narrow(0, after, height))
        square.add_(down.narrow(1, before, width)).add_(down.narrow(1, after, width))
        down.add_(padded.narrow(0, before, height)).add_(padded.narrow(0, after, height))
        if 2 * radius + 1 in sizes:
            yield square
