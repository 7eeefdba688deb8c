"""What a layer's, or a subject's, matrices of images × images are.

rdm            1 − Pearson r between every two images' patterns
centered_rdm   the same, once each unit is centred over the images
gram           the inner products of those centred patterns
"""

from collections.abc import Collection

import numpy as np
import torch

from striate.compute.constancy import TOLERANCE
from striate.metrics import MATRICES
from striate.metrics.blocks import LayerArray
from striate.metrics.rsa.matrices import Matrix
from striate.metrics.rsa.scatter import Scatter, scatters
from striate.metrics.stored_matrices import Layer, LayerMatrices

UNITS_ARE_CENTRED = {"rdm": False, "centered_rdm": True, "gram": True}


def matrices(layer: Layer, kinds: Collection[str], device: torch.device) -> dict[str, Matrix]:
    """Of a layer (images × units). Ties, and patterns much alike, take a second pass in float64."""
    if isinstance(layer, LayerMatrices):
        return {kind: as_matrix(layer.square(kind), kind) for kind in kinds}
    found: dict[str, Matrix] = {}
    for dtype in (torch.float32, torch.float64):
        if missing := [kind for kind in kinds if kind not in found]:
            sums = scatters(layer, {UNITS_ARE_CENTRED[kind] for kind in missing}, device, dtype)
            for kind in missing:
                if matrix := precise_matrix(sums[UNITS_ARE_CENTRED[kind]], kind):
                    found[kind] = matrix
    return found


def matrices_to_store(
    layer: LayerArray, device: torch.device, *, kinds: Collection[str] = MATRICES, **others: object
) -> dict[str, np.ndarray]:
    """By default all three, so that a metric that is added later finds its own."""
    return {kind: matrix.square for kind, matrix in matrices(layer, kinds, device).items()}


def as_matrix(square: np.ndarray, kind: str) -> Matrix:
    return Matrix(square, size=None if kind == "gram" else 1.0)


def precise_matrix(scatter: Scatter, kind: str) -> Matrix | None:
    square = gram_matrix(scatter) if kind == "gram" else correlation_distances(scatter)
    matrix = as_matrix(square, kind)
    return matrix if scatter.is_precise_enough(matrix, kind) else None


def correlation_distances(scatter: Scatter) -> np.ndarray:
    """1 − r, where r is the cosine of two patterns less their means, or 0 if one is constant."""
    distances = (scatter.products * scatter.scale[:, None]).mul_(-scatter.scale).add_(1)
    square = distances.fill_diagonal_(0).cpu().numpy()
    # All images may give one pattern, but for the features' rounding. Only float64 can tell.
    if scatter.dtype == torch.float64 and distances.max() <= TOLERANCE**2:
        square = np.zeros_like(square)
    return square


def gram_matrix(scatter: Scatter) -> np.ndarray:
    """The inner products of the patterns themselves, so with their means put back."""
    return scatter.products.addr(scatter.mean * scatter.units, scatter.mean).cpu().numpy()
