"""Kendall's τ-b between two RDMs: the paper's RSA."""

import numpy as np

from striate.metrics.rsa.kendall import concordance, resampled_counts
from striate.metrics.rsa.matrices import Matrix, ratio


def score(layer: Matrix, subject: Matrix) -> float:
    a, b = layer.ranking, subject.ranking
    return float(ratio(concordance(a, b), (a.untied_pairs * b.untied_pairs) ** 0.5))


def resampled(layer: Matrix, subject: Matrix, counts: np.ndarray) -> np.ndarray:
    agreeing, untied_a, untied_b, _ = resampled_counts(layer.ranking, subject.ranking, counts)
    return ratio(agreeing, np.sqrt(untied_a) * np.sqrt(untied_b))
