"""Spearman's ρ between two RDMs."""

import numpy as np

from striate.metrics.rsa.kendall import Ranking
from striate.metrics.rsa.matrices import Matrix, ratio

CHANCE_IS_ZERO = True


def score(layer: Matrix, subject: Matrix) -> float:
    a, b = centred_ranks(layer.ranking), centred_ranks(subject.ranking)
    return float(ratio(a @ b, np.sqrt((a @ a) * (b @ b))))


def influence(layer: Matrix, subject: Matrix) -> np.ndarray:
    a, b = centred_ranks(layer.ranking), centred_ranks(subject.ranking)
    length_a, length_b = np.linalg.norm(a), np.linalg.norm(b)
    a, b = ratio(a, length_a), ratio(b, length_b)
    rho = a @ b
    own = a * b - rho * (a**2 + b**2) / 2
    # An entry also raises the ranks of those above it, and lowers the others'.
    own += ratio(above_less_below(layer.ranking, b - rho * a), 2 * length_a)
    own += ratio(above_less_below(subject.ranking, a - rho * b), 2 * length_b)
    return layer.placed(own)


def centred_ranks(ranking: Ranking) -> np.ndarray:
    return ranking.midranks() - (len(ranking.ranks) + 1) / 2


def above_less_below(ranking: Ranking, values: np.ndarray) -> np.ndarray:
    """For each entry, the sum of the `values` of those that rank above it, less that below."""
    of_ties = np.bincount(ranking.ranks, values)
    return (of_ties.sum() + of_ties - 2 * of_ties.cumsum())[ranking.ranks]
