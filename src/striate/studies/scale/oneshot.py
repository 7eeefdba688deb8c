"""Same or different? A model says "same" when two letters' features correlate above a threshold.

`r` is (conditions, pairs, 2): the target's correlation with itself, and with its distractor.
"""

import numpy as np
from scipy import special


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


def interval(accuracy: np.ndarray, rival: np.ndarray | None = None) -> tuple[float, float]:
    """The 95% t interval of a mean accuracy, or of its lead over a rival's. Both are seeds × pairs.

    The variance is that between the pairs over their number, plus that between each model's seeds
    over theirs. A model with one seed adds none, so the interval is then about that one training.
    """
    models = [accuracy] if rival is None else [accuracy, -rival]
    by_pair = np.sum([model.mean(0) for model in models], axis=0)
    samples = [by_pair, *(model.mean(1) for model in models if len(model) > 1)]
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    mean, variance = float(by_pair.mean()), variances.sum()
    if variance == 0:
        return mean, mean
    # The harmonic mean, as for subjects and images: Satterthwaite's rule trusts few seeds too much.
    degrees_of_freedom = variance / (variances / [len(sample) - 1 for sample in samples]).sum()
    radius = float(special.stdtrit(degrees_of_freedom, 0.975) * np.sqrt(variance))
    return mean - radius, mean + radius
