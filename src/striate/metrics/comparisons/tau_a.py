"""Kendall's τ-a between two RDMs, which gives a model no credit for predicting ties."""

import numpy as np

from striate.metrics.rsa.kendall import concordance, own_concordances
from striate.metrics.rsa.matrices import Matrix, ratio

CHANCE_IS_ZERO = True


def score(layer: Matrix, subject: Matrix) -> float:
    return float(ratio(concordance(layer.ranking, subject.ranking), layer.ranking.pairs))


def influence(layer: Matrix, subject: Matrix) -> np.ndarray:
    own = ratio(own_concordances(layer.ranking, subject.ranking), layer.ranking.pairs)
    return layer.placed(own - own.sum() / max(len(own), 1))
