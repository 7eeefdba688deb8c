"""Procrustes similarity: the cosine of the angular shape distance (Williams et al. 2021).

That is the cosine of two sets of centred patterns, once one is rotated to fit the other.
"""

import numpy as np

from striate.metrics.rsa.matrices import Matrix, cosine_influence, ratio


def score(layer: Matrix, subject: Matrix) -> float:
    a, b = layer.patterns, subject.patterns
    fit = np.linalg.svdvals(a.T @ b).sum()
    return float(ratio(fit, np.linalg.norm(a) * np.linalg.norm(b)))


def influence(layer: Matrix, subject: Matrix) -> np.ndarray:
    a, b = layer.patterns, subject.patterns
    width = max(a.shape[1], b.shape[1], 1)
    a, b = (np.pad(each, ((0, 0), (0, width - each.shape[1]))) for each in (a, b))
    left, _, right = np.linalg.svd(a.T @ b)
    return np.diag(cosine_influence(a @ left @ right, b).sum(axis=1))  # to first order only
