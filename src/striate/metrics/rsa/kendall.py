"""Kendall's τ of one long vector against many, each of which is sorted only once."""

import numpy as np

from striate.compute.compiling import compiled

# Dissimilarities that are equal on paper differ by this share of their size after float64 sums.
ROUNDING = 1e-14
DRAWS_AT_A_TIME = 64


class Ranking:
    """Values tie if they differ by no more than the rounding of `size`, by default their median."""

    def __init__(self, values: np.ndarray, size: float | None = None) -> None:
        self.values, self.order = values, np.argsort(values).astype(np.int32)
        if size is None:
            size = abs(float(values[self.order[len(values) // 2]])) if len(values) else 0.0
        self.ranks = _dense_ranks(values, self.order, ROUNDING * size)
        counts = np.bincount(self.ranks)
        self.pairs = len(values) * (len(values) - 1) // 2
        self.untied_pairs = self.pairs - int((counts * (counts - 1) // 2).sum())
        self.counts = counts.astype(np.int32)

    def share_within(self, margin: float) -> float:
        """Of all pairs of values, the share that differ by `margin` or less."""
        return _close_pairs(self.values[self.order], margin) / max(self.pairs, 1)

    def midranks(self) -> np.ndarray:
        """From 1, with ties at their mean."""
        return (self.counts.cumsum() - (self.counts - 1) / 2)[self.ranks]


def concordance(first: Ranking, second: Ranking) -> int:
    """Concordant minus discordant pairs."""
    return _concordance(second.ranks[first.order], first.counts, len(second.counts))


def resampled_counts(first: Ranking, second: Ranking, counts: np.ndarray) -> np.ndarray:
    """For two RDMs whose images are drawn `counts` times (draws × images): 4 × draws.

    The rows are the concordance, the pairs of entries untied in the first RDM and in the second,
    and all pairs. An image is not compared with its own copies.
    """
    rows, columns = (each[first.order] for each in np.triu_indices(counts.shape[1], 1))
    entries = second.ranks[first.order], rows, columns, first.counts, len(second.counts)
    parts = np.split(counts, range(DRAWS_AT_A_TIME, len(counts), DRAWS_AT_A_TIME))
    return np.hstack([_weighted(*entries, part.T.astype(np.int32, order="C")) for part in parts])


@compiled()
def _dense_ranks(values: np.ndarray, order: np.ndarray, margin: float) -> np.ndarray:
    ranks = np.empty(len(values), np.int32)
    rank, lowest = -1, -np.inf
    for index in order:
        if values[index] > lowest + margin:
            rank, lowest = rank + 1, values[index]
        ranks[index] = rank
    return ranks


@compiled()
def _close_pairs(ascending: np.ndarray, margin: float) -> int:
    total = first = 0
    for index, value in enumerate(ascending):
        while ascending[first] < value - margin:
            first += 1
        total += index - first
    return total


@compiled()
def _concordance(ranks: np.ndarray, tie_sizes: np.ndarray, levels: int) -> int:
    """Concordant minus discordant pairs.

    `ranks` are one vector's, in the order of the other, whose runs of ties have `tie_sizes`.
    A Fenwick tree counts the lower ranks met before each run.
    """
    tree = np.zeros(levels + 1, np.int32)
    met = np.zeros(levels, np.int32)
    total = start = 0
    for size in tie_sizes:
        for index in range(start, start + size):
            lower, node = 0, np.int64(ranks[index])
            while node > 0:
                lower += tree[node]
                node &= node - 1
            higher = start - lower - met[ranks[index]]
            total += lower - higher
        for index in range(start, start + size):
            met[ranks[index]] += 1
            node = np.int64(ranks[index]) + 1
            while node <= levels:
                tree[node] += 1
                node += node & -node
        start += size
    return total


@compiled()
def _weighted(
    ranks: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    tie_sizes: np.ndarray,
    levels: int,
    counts: np.ndarray,
) -> np.ndarray:
    """As `_concordance`, with a weight for each draw wherever that has a 1.

    All draws walk the tree together, so the innermost loops vectorise.
    """
    draws = counts.shape[1]
    tree, met = np.zeros((levels + 1, draws), np.int32), np.zeros((levels, draws), np.int32)
    lower, weight = np.empty(draws, np.int32), np.empty(draws, np.int32)
    before, start = np.zeros(draws, np.int32), 0
    sums = np.zeros((4, draws), np.int64)
    for size in tie_sizes:
        for index in range(start, start + size):
            row, column, rank = rows[index], columns[index], ranks[index]
            for draw in range(draws):
                lower[draw] = met[rank, draw] - before[draw]
            node = np.int64(rank)
            while node > 0:
                for draw in range(draws):
                    lower[draw] += 2 * tree[node, draw]
                node &= node - 1
            for draw in range(draws):
                copies = np.int64(counts[row, draw] * counts[column, draw])
                sums[0, draw] += copies * lower[draw]
                sums[1, draw] += copies * before[draw]
        for index in range(start, start + size):
            row, column, rank = rows[index], columns[index], ranks[index]
            for draw in range(draws):
                weight[draw] = copies = counts[row, draw] * counts[column, draw]
                sums[2, draw] += np.int64(copies) * (before[draw] - met[rank, draw])
                met[rank, draw] += copies
                before[draw] += copies
            node = np.int64(rank) + 1
            while node <= levels:
                for draw in range(draws):
                    tree[node, draw] += weight[draw]
                node += node & -node
        start += size
    sums[3] = before.astype(np.int64) * (before - 1) // 2
    return sums
