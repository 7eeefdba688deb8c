"""Matrix products, where nearly all the time goes."""

from itertools import pairwise

import torch
from torch import Tensor

STRIP = {"cpu": 64, "cuda": 1024}  # rows; multiples of 64 fill the CPU's kernels
# Below this ratio of a Gram matrix's least to mean eigenvalue, float32 could change a score.
WELL_CONDITIONED = 1e-3


def suits_onednn(matrix: Tensor) -> bool:
    """`@` goes to MKL, which does not use AVX-512 on AMD processors. oneDNN does."""
    return matrix.is_cpu and matrix.dtype != torch.float64 and torch.backends.mkldnn.is_available()


def quickest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on a CPU that multiplies it itself. Emulated, it is slower than float32."""
    native = torch.cpu._is_avx512_bf16_supported() and torch.backends.mkldnn.is_available()
    return torch.bfloat16 if native and device.type == "cpu" else torch.float32


def inner_products(left: Tensor, right: Tensor) -> Tensor:
    """left @ right.T."""
    if suits_onednn(left):
        return torch.ops.mkldnn._linear_pointwise(left, right, None, "none", [], "")
    return left @ right.T


def packed(right: Tensor, rows: int) -> Tensor:
    """`right`, laid out once for many `inner_products` with so many rows on the left."""
    return torch.ops.mkldnn._reorder_linear_weight(right, rows) if suits_onednn(right) else right


def lower_gram(rows: Tensor) -> Tensor:
    """rows @ rows.T on and below the diagonal. Sum these, then `mirror` the sum."""
    count = len(rows)
    width = STRIP[rows.device.type] * (1 + count // 1024)
    gram = rows.new_zeros(count, count)
    for start, stop in pairwise([*range(0, max(count - width // 2, 1), width), count]):
        gram[start:stop, :stop] = inner_products(rows[:stop], rows[start:stop]).T
    return gram


def mirror(lower: Tensor) -> Tensor:
    """In place."""
    return lower.tril_().add_(lower.tril(-1).mT)
