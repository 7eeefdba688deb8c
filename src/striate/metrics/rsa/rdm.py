"""A layer's RDMs and Gram matrix, from one pass over its units."""

from collections.abc import Collection
from functools import partial, reduce

import numpy as np
import torch
from torch import Tensor

from striate.compute.constancy import TOLERANCE, is_constant
from striate.compute.products import WELL_CONDITIONED, lower_gram, mirror
from striate.metrics.blocks import Layer, map_blocks
from striate.metrics.rsa.matrices import Matrix

# float32 will do for an RDM if it could misorder no more than this share of τ's comparisons.
DOUBTFUL = 5e-5
# Units in one float64 product. Longer sums round so much that equal dissimilarities no longer tie.
LONGEST_SUM = 256
CENTRED = {"rdm": False, "centered_rdm": True, "gram": True}


def matrices(layer: Layer, kinds: Collection[str], device: torch.device) -> dict[str, Matrix]:
    """Ties, and patterns that are much alike, take a second pass in float64."""
    found: dict[str, Matrix] = {}
    for dtype in (torch.float32, torch.float64):
        if missing := [kind for kind in kinds if kind not in found]:
            sums = scatters(layer, {CENTRED[kind] for kind in missing}, device, dtype)
            for kind in missing:
                scatter = sums[CENTRED[kind]]
                if matrix := scatter.gram() if kind == "gram" else scatter.rdm():
                    found[kind] = matrix
    return found


class Scatter:
    """The inner products of the images' patterns, each less its own mean."""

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

        limits, self.is_final = torch.finfo(dtype), dtype == torch.float64
        offset = ((means.square() * sizes).sum(dim=1).sqrt() * self.scale).max().item()
        in_range = ((squares > limits.tiny**0.5) & (squares < limits.max**0.5)).all()
        self.rounding = 2 * limits.eps * (1 + offset) if in_range else np.inf  # in a correlation

    def rdm(self) -> Matrix | None:
        """1 − Pearson r, where a constant pattern has r = 0. None if rounding could show."""
        distances = (self.products * self.scale[:, None]).mul_(-self.scale).add_(1)
        rdm = Matrix(distances.fill_diagonal_(0).cpu().numpy(), size=1.0)
        if self.is_final:
            one_pattern = distances.max() <= TOLERANCE**2  # for all images, but for rounding
            return Matrix(0 * rdm.square) if one_pattern else rdm
        sure = np.isfinite(self.rounding) and rdm.ranking.share_within(self.rounding) <= DOUBTFUL
        return rdm if sure else None

    def gram(self) -> Matrix | None:
        gram = self.products.addr(self.mean * self.units, self.mean).cpu()
        if not self.is_final:
            if not np.isfinite(self.rounding):
                return None
            values = torch.linalg.eigvalsh(gram)[1:]  # centring leaves one at 0
            if values[0] <= WELL_CONDITIONED * values.mean():
                return None
        return Matrix(gram.numpy())


def scatters(
    layer: Layer, centrings: Collection[bool], device: torch.device, dtype: torch.dtype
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
