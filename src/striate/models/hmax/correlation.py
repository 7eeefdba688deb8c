"""The dot product of every prototype with every window of a C1 band: two ways to one result.

Both take (count, 4, n, n) patches and the zeros before and after each axis of the band. They give
a function from a (4, rows, columns) band to (rows, columns, count) products.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from striate.compute.products import inner_products, packed

Correlation = Callable[[Tensor], Tensor]


def by_convolution(patches: Tensor, padding: tuple[int, int]) -> Correlation:
    """4n² multiplications a product."""
    patches = patches.contiguous(memory_format=torch.channels_last)

    def correlate(band: Tensor) -> Tensor:
        padded = functional.pad(band, padding * 2)[None]
        padded = padded.contiguous(memory_format=torch.channels_last)
        return functional.conv2d(padded, patches)[0].permute(1, 2, 0)

    return correlate


def by_fourier_series(patches: Tensor, padding: tuple[int, int], rows: int) -> Correlation:
    """About 8n + `rows` multiplications a product: each column becomes a Fourier series.

    That leaves one matrix product per frequency. Series this short are quicker to sum by another
    matrix product than by FFT.
    """
    count, size = len(patches), patches.shape[-1]
    period = (rows + max(padding)) | 1  # long enough not to wrap; odd, for no Nyquist term
    waves = cosines_and_sines(period, rows + sum(padding), patches.device).to(patches.dtype)
    terms = (waves[..., :size] @ patches.permute(2, 1, 3, 0).flatten(1)).view(len(waves), -1, count)
    series = [packed(each.T.contiguous(), 2 * rows) for each in terms]
    analysis = waves[..., padding[0] : padding[0] + rows].contiguous()
    synthesis = waves[..., : waves.shape[-1] - size + 1] * (2 / period)
    synthesis[0].div_(2)  # the constant term has no negative twin
    synthesis = synthesis.flatten(0, 1).T.contiguous()

    def correlate(band: Tensor) -> Tensor:
        columns = functional.pad(band, padding).transpose(0, 1)
        cos, sin = torch.tensordot(analysis, columns, dims=1).unbind(1)
        # cos(a − b) = cos a cos b + sin a sin b, and sin(a − b) = sin a cos b − cos a sin b
        terms = torch.stack([cos, sin, sin, -cos], dim=1).view(len(waves), 2, 8, -1)
        windows = terms.unfold(3, size, 1).transpose(2, 3).reshape(len(waves), -1, 8 * size)
        spectra = torch.stack(list(map(inner_products, windows, series))).view(2 * len(waves), -1)
        return inner_products(synthesis, spectra.T).unflatten(1, (-1, count))

    return correlate


def cosines_and_sines(period: int, cells: int, device: torch.device) -> Tensor:
    """(frequencies, 2, cells), from 0 to period // 2 cycles a period."""
    cycles = torch.arange(period // 2 + 1, dtype=torch.float64, device=device)
    angles = 2 * math.pi / period * cycles.outer(torch.arange(cells, device=device))
    return torch.stack([angles.cos(), angles.sin()], dim=1)
