"""Linear centred kernel alignment (Kornblith et al. 2019): the cosine of two Gram matrices."""

import numpy as np

from striate.metrics.rsa.matrices import Matrix, cosine_influence, ratio


def score(layer: Matrix, subject: Matrix) -> float:
    a, b = layer.centred, subject.centred
    return float(ratio(np.vdot(a, b), np.linalg.norm(a) * np.linalg.norm(b)))


def influence(layer: Matrix, subject: Matrix) -> np.ndarray:
    return cosine_influence(layer.centred, subject.centred)
