"""`conv2d` and `max_pool2d` for CHMAX's few channels, too few to fill a processor's vectors.

Both take neighbouring pixels for channels. With the channels last in memory, that moves no data.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

RUN = 4  # pixels of a row that count as channels


def correlate(images: Tensor, filters: Tensor, bias: Tensor | None = None) -> Tensor:
    """`conv2d` of (B, 1, H, W) images with (C, 1, n, n) filters. RUN divides W and n − 1."""
    shifted = [functional.pad(filters[:, 0], (shift, RUN - 1 - shift)) for shift in range(RUN)]
    kernels = torch.cat(shifted).unflatten(2, (-1, RUN)).permute(0, 3, 1, 2)
    runs = images[:, 0].unflatten(2, (-1, RUN)).permute(0, 3, 1, 2)
    maps = functional.conv2d(runs, kernels, None if bias is None else bias.repeat(RUN))
    return maps.permute(0, 2, 3, 1).unflatten(3, (RUN, -1)).flatten(2, 3).permute(0, 3, 1, 2)


def folded(filters: Tensor, norm: nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    """Filters and a bias that include a batch normalisation in eval mode, which saves a pass."""
    gain = norm.weight / (norm.get_buffer("running_var") + norm.eps).sqrt()
    return filters * gain[:, None, None, None], norm.bias - gain * norm.get_buffer("running_mean")


def pool(maps: Tensor, stride: int, grid: int) -> Tensor:
    """Maxima of (B, C, H, W) maps over the central grid × grid squares, which overlap by half."""
    side = stride * (grid + 1)
    maps = maps.permute(0, 2, 3, 1)
    for _ in ("rows", "columns"):
        batch, height, width, channels = maps.shape
        rows = maps.narrow(1, (height - side) // 2, side).reshape(batch, side, 1, -1)
        rows = functional.max_pool2d(rows.permute(0, 3, 1, 2), (2 * stride, 1), (stride, 1))
        maps = rows.permute(0, 2, 3, 1).reshape(batch, grid, width, channels).transpose(1, 2)
    return maps.permute(0, 3, 1, 2)
