"""Kendall's τ-b between two RDMs: the paper's RSA."""

import numpy as np

from striate.metrics.rsa.kendall import concordance, own_concordances
from striate.metrics.rsa.matrices import Matrix, ratio

CHANCE_IS_ZERO = True


def score(layer: Matrix, subject: Matrix) -> float:
    a, b = layer.ranking, subject.ranking
    return float(ratio(concordance(a, b), (a.untied_pairs * b.untied_pairs) ** 0.5))


def influence(layer: Matrix, subject: Matrix) -> np.ndarray:
    a, b = layer.ranking, subject.ranking
    own = ratio(own_concordances(a, b), (a.untied_pairs * b.untied_pairs) ** 0.5)
    tau = own.sum() / 2
    for each in (a, b):  # an entry also adds to the numbers of untied pairs
        own -= ratio((len(own) - each.counts) * tau / 2, float(each.untied_pairs))[each.ranks]
    return layer.placed(own)
