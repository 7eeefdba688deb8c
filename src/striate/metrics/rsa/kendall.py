"""Kendall's τ of one long vector against many, each of which is sorted only once."""

import numpy as np

from striate.compute.compiling import compiled

# Dissimilarities that are equal on paper differ by this share of their size after float64 sums.
ROUNDING = 1e-14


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


def own_concordances(first: Ranking, second: Ranking) -> np.ndarray:
    """For each entry, the others that are concordant with it less those that are discordant."""
    own = np.empty(len(first.ranks))
    own[first.order] = _own_concordances(second.ranks[first.order], first.counts, second.counts)
    return own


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
            total += _lower_less_higher(tree, met, ranks[index], start)
        for index in range(start, start + size):
            _meet(tree, met, ranks[index])
        start += size
    return total


@compiled()
def _own_concordances(ranks: np.ndarray, tie_sizes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """As `_concordance`, for each entry. `counts` says how many entries have each rank.

    Entries before its run are concordant if they rank lower, and those after it if higher.
    The latter are all entries less those met by the end of the run, so one pass is enough.
    """
    levels, own = len(counts), np.empty(len(ranks), np.int64)
    tree, met = np.zeros(levels + 1, np.int32), np.zeros(levels, np.int32)
    among_all = 2 * np.cumsum(counts) - counts - len(ranks)
    start = 0
    for size in tie_sizes:
        for index in range(start, start + size):
            own[index] = _lower_less_higher(tree, met, ranks[index], start)
        for index in range(start, start + size):
            _meet(tree, met, ranks[index])
        start += size
        for index in range(start - size, start):
            rank = ranks[index]
            so_far = own[index] if size == 1 else _lower_less_higher(tree, met, rank, start)
            own[index] += so_far - among_all[rank]
    return own


@compiled(inline="always")
def _lower_less_higher(tree: np.ndarray, met: np.ndarray, rank: int, entries: int) -> int:
    """Of the `entries` met so far."""
    lower, node = 0, np.int64(rank)
    while node > 0:
        lower += tree[node]
        node &= node - 1
    return 2 * lower + met[rank] - entries


@compiled(inline="always")
def _meet(tree: np.ndarray, met: np.ndarray, rank: int) -> None:
    met[rank] += 1
    node = np.int64(rank) + 1
    while node < len(tree):
        tree[node] += 1
        node += node & -node
