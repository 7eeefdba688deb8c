"""The one pass over a layer. All that RSA needs of it is inner products: images × images."""

from collections.abc import Collection
from functools import partial, reduce

import numpy as np
import torch
from torch import Tensor

from striate.compute.constancy import is_constant
from striate.compute.products import WELL_CONDITIONED, lower_gram, mirror
from striate.metrics.blocks import LayerArray, map_blocks
from striate.metrics.rsa.matrices import Matrix

# float32 will do for an RDM if it could misorder no more than this share of τ's comparisons.
DOUBTFUL = 5e-5
# Units in one float64 product. Longer sums round so much that equal dissimilarities no longer tie.
LONGEST_SUM = 256


class Scatter:
    """The images' patterns over all `units`, each less its own `mean`.

    `products` (images × images) are their inner products. `scale` is 1 over each one's length,
    or 0 for a constant pattern.
    """

    def __init__(self, lower: Tensor, summaries: list[Tensor], dtype: torch.dtype) -> None:
        means, sizes, lows, highs = torch.stack(summaries, dim=2)  # each images × blocks
        self.units = sizes[0].sum()
        self.mean = (means * sizes).sum(dim=1) / self.units
        # Each block was centred on its own means, so the scatter between blocks is still missing.
        between = means - self.mean[:, None]
        self.products = mirror(lower).addmm_(between * sizes, between.T)
        constant = is_constant(lows.amin(dim=1), highs.amax(dim=1))
        squares = self.products.diagonal().masked_fill(constant, 1)
        self.scale = squares.rsqrt().masked_fill(constant, 0)

        self.dtype, limits = dtype, torch.finfo(dtype)
        offset = ((means.square() * sizes).sum(dim=1).sqrt() * self.scale).max().item()
        in_range = ((squares > limits.tiny**0.5) & (squares < limits.max**0.5)).all()
        self.rounding = 2 * limits.eps * (1 + offset) if in_range else np.inf  # in a correlation

    def is_precise_enough(self, matrix: Matrix, kind: str) -> bool:
        """Whether no score can show the rounding of this matrix, which was made from it."""
        if self.dtype == torch.float64:
            return True
        if not np.isfinite(self.rounding):
            return False
        if kind != "gram":
            return matrix.ranking.share_within(self.rounding) <= DOUBTFUL
        values = torch.linalg.eigvalsh(torch.from_numpy(matrix.square))[1:]  # centring leaves a 0
        return bool(values[0] > WELL_CONDITIONED * values.mean())


def scatters(
    layer: LayerArray, centrings: Collection[bool], device: torch.device, dtype: torch.dtype
) -> dict[bool, Scatter]:
    """With the units centred over the images (True), as they are (False), or both."""
    shape = (layer.shape[0],) * 2
    sums = {key: torch.zeros(shape, dtype=torch.float64, device=device) for key in centrings}
    summaries: dict[bool, list[Tensor]] = {key: [] for key in centrings}
    visit = partial(block_scatters, centrings=centrings, dtype=dtype)
    for block in map_blocks(visit, layer, device):
        for key, (within, summary) in block.items():
            sums[key] += within
            summaries[key].append(summary)
    return {key: Scatter(sums.pop(key), summaries[key], dtype) for key in centrings}


def block_scatters(
    block: Tensor, first: int, centrings: Collection[bool], dtype: torch.dtype
) -> dict[bool, tuple[Tensor, Tensor]]:
    """Of a block (images × units): its lower triangle of products, and its summary (4 × images)."""
    found = {}
    for centred in centrings:
        patterns = centre_units(block, dtype) if centred else block
        means = patterns.mean(dim=1, dtype=dtype)
        sizes = torch.full_like(means, block.shape[1])
        summary = [means, sizes, patterns.amin(dim=1), patterns.amax(dim=1)]
        width = LONGEST_SUM if dtype == torch.float64 else block.shape[1]
        parts = (patterns.to(dtype) - means[:, None]).split(width, dim=1)
        within = reduce(Tensor.add_, map(lower_gram, parts))
        found[centred] = within, torch.stack([each.double() for each in summary])
    return found


def centre_units(block: Tensor, dtype: torch.dtype) -> Tensor:
    """A constant unit becomes all zeros."""
    varies = ~is_constant(block.amin(dim=0), block.amax(dim=0))
    units = block.to(torch.promote_types(block.dtype, dtype))
    units = units - units.mean(dim=0)
    return units.sub_(units.mean(dim=0)).mul_(varies)  # the first mean was rounded
