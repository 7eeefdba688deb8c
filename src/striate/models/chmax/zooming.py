"""Zooming and cropping about an image's centre, as matrices that act on its rows and columns.

A matrix with only some of its rows computes only those pixels of the zoomed image.
"""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional


def zoomed_side(side: int, zoom: float) -> int:
    """Even, so that all zooms of an image share their centre."""
    return 2 * max(round(side * zoom / 2), 1)


def centre(images: Tensor, side: int) -> Tensor:
    """The last two axes, cropped or padded with zeros to `side`."""
    rows, columns = (margins(length, side) for length in images.shape[-2:])
    return functional.pad(images, (*columns, *rows))


def margins(length: int, side: int) -> tuple[int, int]:
    before = (side - length) // 2
    return before, side - length - before


@lru_cache(maxsize=256)
def resizing(length: int, resized: int, side: int, mode: str = "bilinear") -> Tensor:
    """(side, length): `interpolate` to `resized` pixels with antialiasing, then `centre`."""
    with torch.inference_mode(False):  # or a later training step could not use the cached matrix
        identity = torch.eye(length, device="cpu")[None, None]
        matrix = functional.interpolate(identity, (resized, length), mode=mode, antialias=True)
        return functional.pad(matrix[0, 0], (0, 0, *margins(resized, side)))


def zoom(images: Tensor, factor: float, side: int) -> Tensor:
    """The central `side` pixels of (…, H, W) images after a bilinear zoom."""
    rows, columns = (
        resizing(length, zoomed_side(length, factor), side).to(images)
        for length in images.shape[-2:]
    )
    return rows @ functional.linear(images, columns)
