"""Scale-MNIST, after Jansson and Lindeberg's MNIST Large Scale: digits at any size on a canvas."""

import math
from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor

from striate.models.chmax.zooming import centre, resizing, zoomed_side

BLUR = 7 / 8  # the Gaussian's σ in pixels, at scale 1
SLOPE, MIDPOINT = 0.02, 128  # of the sharpening, in grey levels


def render(digits: Tensor, scale: float, canvas: int, smooth: bool = True) -> Tensor:
    """(B, 28, 28) bytes as (B, 1, canvas, canvas) images in [0, 1], `scale` times as large.

    With `smooth` they are blurred and sharpened again, which removes the traces of MNIST's pixels.
    """
    side = zoomed_side(digits.shape[-1], scale)
    resize = resizing(digits.shape[-1], side, min(side, canvas), "bicubic").to(digits.device)
    images = (resize @ digits[:, None].float() @ resize.T).clamp_(0, 255)
    if not smooth:
        return centre(images, canvas) / 255
    blur = blurring(len(resize), canvas, BLUR * scale).to(digits.device)
    black, white = (math.atan(SLOPE * (grey - MIDPOINT)) for grey in (0, 255))
    sharp = (blur @ images @ blur.T).sub_(MIDPOINT).mul_(SLOPE).atan_()
    return sharp.sub_(black).div_(white - black).clamp_(0, 1)


def render_each(digits: Tensor, scales: Sequence[float], canvas: int, smooth: bool) -> Tensor:
    """`render`, with a scale for each digit."""
    images = torch.empty(len(digits), 1, canvas, canvas, device=digits.device)
    for scale in set(scales):
        rows = [row for row, each in enumerate(scales) if each == scale]
        images[rows] = render(digits[rows], scale, canvas, smooth)
    return images


@lru_cache(maxsize=64)
def blurring(length: int, canvas: int, sigma: float) -> Tensor:
    """(canvas, length): centres an axis on the canvas and blurs it, out to 4σ."""
    reach = round(4 * sigma)
    offsets = torch.arange(canvas)[:, None] - torch.arange(length) - (canvas - length) // 2
    total = torch.exp(-0.5 * (torch.arange(-reach, reach + 1) / sigma) ** 2).sum()
    return torch.exp(-0.5 * (offsets / sigma) ** 2) * (offsets.abs() <= reach) / total
