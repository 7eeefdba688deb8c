"""The metrics as the docs define them: slow, in float64, on scipy and scikit-learn."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from scipy.stats import kendalltau, spearmanr
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import GroupKFold, KFold

ALPHAS = np.logspace(-8, 8, 17)


def varies(columns):
    return np.ptp(columns, axis=0) > 1e-6 * np.abs(columns).max(axis=0)


def standardize(columns, by=None):
    by = columns if by is None else by
    return (columns - by.mean(axis=0)) / np.where(varies(by), by.std(axis=0), np.inf)


def correlations(a, b):
    return standardize(a).T @ standardize(b) / len(a)


def paired_r(a, b):
    return (standardize(a) * standardize(b)).mean(axis=0)


def rdm(x):
    distances = 1 - correlations(x.T, x.T)
    return distances[np.triu_indices(len(x), 1)].round(13)  # so that equal values tie


def rsa(x, y):
    return np.nan_to_num(kendalltau(rdm(x), rdm(y), variant="b").statistic)


def centred(columns):
    return (columns - columns.mean(axis=0)) * varies(columns)


def tau_a(x, y):
    a, b = rdm(x), rdm(y)
    return (np.sign(a[:, None] - a) * np.sign(b[:, None] - b)).sum() / len(a) / (len(a) - 1)


def spearman(x, y):
    return spearmanr(rdm(x), rdm(y)).statistic if np.ptp(rdm(x)) else 0


def cka(x, y):
    x, y = centred(x), centred(y)
    return np.linalg.norm(x.T @ y) ** 2 / np.linalg.norm(x.T @ x) / np.linalg.norm(y.T @ y)


def procrustes(x, y):
    x, y = centred(x), centred(y)
    return np.linalg.norm(x.T @ y, "nuc") / np.linalg.norm(x) / np.linalg.norm(y)


WITHOUT_FOLDS = {
    "rsa": rsa,
    "rsa_centered": lambda x, y: rsa(centred(x), y),
    "rsa_tau_a": tau_a,
    "rsa_spearman": spearman,
    "cka": cka,
    "procrustes": procrustes,
}


def match(choosers, chosen, folds, softly=False):
    scores = []
    for train, test in folds:
        a, b = choosers[:, varies(choosers[train])], chosen[:, varies(chosen[train])]
        if not a.size or not b.size:
            scores.append(0)
            continue
        r = correlations(a[train], b[train])
        if softly:
            scores.append((best_plan(r) * correlations(a[test], b[test])).sum())
            continue
        partner = (r >= r.max(axis=1, keepdims=True) - 1e-5).argmax(axis=1)
        scores.append(paired_r(a[test], b[test][:, partner]).mean())
    return np.mean(scores)


def best_plan(r):
    """Weights of 0 or more, with equal sums of rows and of columns, and the highest weighted r."""
    units, voxels = r.shape
    rows = sparse.kron(sparse.eye(units), np.ones((1, voxels)))
    columns = sparse.kron(np.ones((1, units)), sparse.eye(voxels))
    totals = [1 / units] * units + [1 / voxels] * voxels
    return linprog(-r.ravel(), A_eq=sparse.vstack([rows, columns]), b_eq=totals).x.reshape(r.shape)


def alpha_by_groups(x, y, groups):
    """The least squared error of fits that leave out one group at a time."""
    errors = np.zeros(len(ALPHAS))
    for group in np.unique(groups):
        out = groups == group
        x_mean, y_mean = x[~out].mean(axis=0), y[~out].mean(axis=0)
        u, s, vt = np.linalg.svd(x[~out] - x_mean, full_matrices=False)
        s[s < 1e-12 * s.max()] = 0
        left, right = (x[out] - x_mean) @ vt.T, u.T @ (y[~out] - y_mean)
        for index, alpha in enumerate(ALPHAS):
            errors[index] += np.sum((y_mean + left * (s / (s**2 + alpha)) @ right - y[out]) ** 2)
    return ALPHAS[errors.argmin()]


def ridge(x, y, folds, per_fold=False, by_rsa=False, groups=None):
    scores = []
    for train, test in folds:
        limit = len(train) ** 0.5
        held_out = standardize(x[test], by=x[train]).clip(-limit, limit)
        model = RidgeCV(ALPHAS, gcv_mode="svd")
        if groups is not None:
            alpha = alpha_by_groups(standardize(x[train]), y[train], np.array(groups)[train])
            model = Ridge(alpha, solver="svd")
        model.fit(standardize(x[train]), y[train])
        weights = np.atleast_2d(model.coef_).T * varies(y[train])
        predicted = (standardize(x[test]) if per_fold else held_out) @ weights
        if by_rsa:
            scores.append(rsa(predicted, y[test] - y[train].mean(axis=0)))
        else:
            scores.append(paired_r(predicted, y[test]).mean())
    return np.mean(scores)


def score(x, y, metric, folds=5, seed=42, standardize="train", groups=None, equal_units=1000):
    x, y = np.asarray(x, np.float64), np.asarray(y, np.float64)
    narrowest = y.shape[1] if metric == "rsa_ridge" else min(x.shape[1], y.shape[1])
    if metric.startswith("rsa") and narrowest < 3:
        return np.nan
    if metric in WITHOUT_FOLDS:
        return WITHOUT_FOLDS[metric](x, y)
    splitter = (KFold if groups is None else GroupKFold)(folds, shuffle=True, random_state=seed)
    splits = list(splitter.split(x, groups=groups))
    if metric.endswith("ridge"):
        return ridge(x, y, splits, standardize == "per_fold", metric == "rsa_ridge", groups)
    if metric in ("match_voxels_equal", "match_soft"):
        random, size = np.random.default_rng(seed), min(equal_units, x.shape[1])
        subsamples = [np.sort(random.choice(x.shape[1], size, replace=False)) for _ in range(5)]
        softly = metric == "match_soft"
        return np.mean([match(y, x[:, units], splits, softly) for units in subsamples])
    return match(x, y, splits) if metric == "match_units" else match(y, x, splits)
