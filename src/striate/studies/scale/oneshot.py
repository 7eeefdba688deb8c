"""Same or different? A model says "same" when two letters' features correlate above a threshold.

`r` is (conditions, pairs, 2): the target's correlation with itself, and with its distractor.
"""

import numpy as np

DRAWS = 10_000


def threshold(r: np.ndarray) -> float:
    """The most accurate midpoint between the sorted correlations; of several, the median one."""
    values = np.unique(r)
    candidates = (values[:-1] + values[1:]) / 2 if len(values) > 1 else values
    same, different = r.reshape(-1, 2).T[:, :, None]
    correct = (same > candidates).sum(0) + (different <= candidates).sum(0)
    best = candidates[correct == correct.max()]
    return float(best[len(best) // 2])


def held_out(r: np.ndarray) -> np.ndarray:
    """(conditions, pairs) accuracy, by one threshold that is chosen on all the other pairs."""
    limits = np.array([threshold(np.delete(r, pair, axis=1)) for pair in range(r.shape[1])])
    return np.mean([r[..., 0] > limits, r[..., 1] <= limits], axis=0)


def roc_area(r: np.ndarray) -> float:
    """How often a "same" trial correlates more than a "different" one. It needs no threshold."""
    same, different = r.reshape(-1, 2).T
    return float(np.sign(same[:, None] - different).mean() + 1) / 2


def interval(by_pair: np.ndarray) -> tuple[float, float]:
    """The 95% bootstrap interval of the mean over pairs."""
    means = np.random.default_rng(0).choice(by_pair, (DRAWS, len(by_pair))).mean(1)
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
