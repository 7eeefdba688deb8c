"""Spearman's ρ between two RDMs."""

import numpy as np

from striate.metrics.rsa.kendall import DRAWS_AT_A_TIME, Ranking
from striate.metrics.rsa.matrices import Matrix, ratio


def score(layer: Matrix, subject: Matrix) -> float:
    a, b = (x.ranking.midranks() - (len(x.ranking.ranks) + 1) / 2 for x in (layer, subject))
    return float(ratio(a @ b, np.sqrt((a @ a) * (b @ b))))


def resampled(layer: Matrix, subject: Matrix, counts: np.ndarray) -> np.ndarray:
    rows, columns = np.triu_indices(counts.shape[1], 1)
    scores = []
    for part in np.split(counts, range(DRAWS_AT_A_TIME, len(counts), DRAWS_AT_A_TIME)):
        weights = (part.T[rows] * part.T[columns]).astype(float)  # entries × draws
        a, b = (centred_ranks(each.ranking, weights) for each in (layer, subject))
        ab, aa, bb = (np.einsum("ed,ed,ed->d", weights, *x) for x in ((a, b), (a, a), (b, b)))
        scores.append(ratio(ab, np.sqrt(aa * bb)))
    return np.concatenate(scores)


def centred_ranks(ranking: Ranking, weights: np.ndarray) -> np.ndarray:
    through = weights[ranking.order].cumsum(axis=0)[ranking.counts.cumsum() - 1]
    below = np.vstack([0 * through[:1], through[:-1]])
    return (below + through - through[-1])[ranking.ranks]
