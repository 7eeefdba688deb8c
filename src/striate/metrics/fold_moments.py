"""Columns prepared for cross-validation: every fold's moments from one pass over the images."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from striate.compute.constancy import is_constant

FARTHEST = 1e3  # lengths from its shift, beyond which float32 cannot tell a column's values apart


class FoldMoments:
    """Units or voxels (images × columns), with the images sorted by test fold.

    Each round trains on the folds that its row of `training` (rounds × folds) marks; by default
    round f on all but fold f. On the training images of round k, `(values - mean[k]) * scale[k]`
    has mean 0 and length 1, or is all 0 where a column is constant on them.

    A unit may fire for one image and be nearly constant otherwise. For the fold that tests that
    image, "all images minus the test fold" would leave only rounding noise. So shares are only
    ever added, and `values` are shifted to a level that one wild fold cannot move. A share is one
    fold's rows. `values` is images × columns; `mean` and `scale` are rounds × columns.
    """

    def __init__(
        self,
        columns: Tensor,
        folds: Sequence[np.ndarray],
        dtype: torch.dtype = torch.float32,
        training: np.ndarray | None = None,
    ) -> None:
        self.sizes = [len(fold) for fold in folds]
        self._parts, moments = [], []
        for fold in folds:
            part = columns.index_select(0, torch.as_tensor(fold, device=columns.device))
            low, high, part = part.amin(dim=0), part.amax(dim=0), part.double()
            mean = part.mean(dim=0)
            moments.append(torch.stack([low, high, mean, (part - mean).square_().sum(dim=0)]))
            self._parts.append(part)
        lows, highs, means, squares = torch.stack(moments, dim=1)  # each folds × columns
        self._own = means, squares.rsqrt().masked_fill(is_constant(lows, highs), 0)

        training = ~np.eye(len(folds), dtype=bool) if training is None else training
        used = torch.as_tensor(training, device=columns.device).unsqueeze(2)
        weights = used * means.new_tensor(self.sizes).unsqueeze(1)  # rounds × folds × 1
        mean = (weights * means).sum(dim=1) / weights.sum(dim=1)
        between = (means - mean.unsqueeze(1)).square_().mul_(weights)
        length = between.addcmul_(used, squares).sum(dim=1).sqrt()
        low, high = lows.where(used, torch.inf), highs.where(used, -torch.inf)
        # With two folds each share serves one round only, and can be shifted to its own mean.
        shifts = means.median(dim=0).values.expand_as(means) if len(folds) > 2 else means
        offset = mean - shifts[training.argmax(axis=1).tolist(), :]
        constant = is_constant(low.amin(dim=1), high.amax(dim=1))
        constant |= offset.abs() > FARTHEST * length
        self._training = mean, length.reciprocal().masked_fill(constant, 0)

        # A gain midway between the rounds' lengths keeps every one inside float32's range.
        gain = length.masked_fill(constant, 1).log().mean(dim=0).neg().exp()
        self.mean, self.scale = (offset * gain).to(dtype), (self._training[1] / gain).to(dtype)
        self.values = columns.new_empty(columns.shape, dtype=dtype)
        for share, part, shift in zip(self.shares(), self._parts, shifts, strict=True):
            share.copy_((part - shift).mul_(gain))

    def shares(self) -> Sequence[Tensor]:
        return self.values.split(self.sizes)

    def test(self, fold: int, *, as_training: bool = False) -> Tensor:
        """The test images with mean 0 and length 1, or else moved as that round's training are."""
        mean, scale = self._training if as_training else self._own
        return (self._parts[fold] - mean[fold]).mul_(scale[fold]).to(self.values.dtype)
