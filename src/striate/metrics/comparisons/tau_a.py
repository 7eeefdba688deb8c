"""Kendall's τ-a between two RDMs, which gives a model no credit for predicting ties."""

import numpy as np

from striate.metrics.rsa.kendall import concordance, resampled_counts
from striate.metrics.rsa.matrices import Matrix, ratio


def score(layer: Matrix, subject: Matrix) -> float:
    return float(ratio(concordance(layer.ranking, subject.ranking), layer.ranking.pairs))


def resampled(layer: Matrix, subject: Matrix, counts: np.ndarray) -> np.ndarray:
    agreeing, _, _, pairs = resampled_counts(layer.ranking, subject.ranking, counts)
    return ratio(agreeing, pairs)
