"""How much of the responses any model could explain."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from striate.datasets.responses import Responses, valid_mean

# NSD estimated `ncsnr` from up to 10,000 images, each shown three times.
NSD_REPEATS = 3
NSD_DEGREES_OF_FREEDOM = (10_000, 20_000)  # between and within images
CANDIDATES = np.linspace(0, 1, 101).clip(max=0.9999)  # for a voxel's r with its own signal
PURE_NOISE = 0.25  # the share of such voxels that the fit starts from
STEPS = 300
MOST_TRIALS = 2000  # enough to tell how alike the voxels are


class Ceiling(NamedTuple):
    r: float  # of a voxel's averaged responses with their signal, as a mean over voxels
    p: float  # the chance that pure noise would look as reliable


class Variances:
    """For each voxel, a one-way analysis of variance over the images."""

    def __init__(self, data: Responses) -> None:
        repeats = np.zeros(data.responses.shape)
        np.add.at(repeats, data.shown, ~np.isnan(data.trials))
        self.share = (1 / repeats).mean(axis=0)  # of a single trial's noise that is left in a mean
        # Images with fewer repeats are noisier, so the means count as fewer than they are.
        images = (len(repeats) - 1) * self.share**2 / (1 / repeats**2).mean(axis=0)
        self.degrees_of_freedom = images, (repeats - 1).sum(axis=0)  # between and within images
        self.has_repeats = bool(self.degrees_of_freedom[1].all())
        means = data.responses.astype(np.float64)
        squares = np.nansum((data.trials - means[data.shown]) ** 2, axis=0)
        self.noise = squares / self.degrees_of_freedom[1].clip(min=1) * self.share  # in a mean
        self.total = means.var(axis=0, ddof=1)


def explainable(data: Responses) -> np.ndarray | None:
    """For each voxel, the fraction of its averaged responses' variance that is signal.

    From NSD's `ncsnr` where there is one, and otherwise from the repeats, if there are any.
    """
    variances = Variances(data)
    if data.ncsnr is not None:
        signal = np.nan_to_num(data.ncsnr) ** 2
        return signal / (signal + variances.share)
    return (1 - variances.noise / variances.total).clip(min=0) if variances.has_repeats else None


def ceiling(data: Responses) -> Ceiling | None:
    """The mean r that the true signal would reach, from the same sources as `explainable`.

    The root of each voxel's own estimate would be too high for noise, whose estimates below 0 count
    as 0, and too low for the rest. So all voxels' F ratios are fitted together.
    """
    variances = Variances(data)
    if data.ncsnr is not None:
        return from_ncsnr(np.nan_to_num(data.ncsnr).astype(np.float64), variances.share)
    if not variances.has_repeats:
        return None
    total, noise = variances.total, np.maximum(variances.noise, 1e-12 * variances.total)
    between, within = variances.degrees_of_freedom
    chances = fit_mixture(log_likelihood(total / noise, between[:, None], within[:, None]))
    # One F test for all voxels, which count for fewer the more alike they are (Box 1954).
    of_a_trial = (between * total + within * noise) / (between + within)
    pooled, voxels = (total / of_a_trial).sum() / (noise / of_a_trial).sum(), independent(data)
    p = stats.f.sf(pooled, voxels * between.mean(), voxels * within.mean())
    return Ceiling(float((chances @ CANDIDATES).mean()), float(p))


def from_ncsnr(ncsnr: np.ndarray, share: np.ndarray) -> Ceiling:
    ratios, unexplained = 1 + NSD_REPEATS * ncsnr**2, 1 - CANDIDATES**2
    likelihoods = log_likelihood(ratios, *NSD_DEGREES_OF_FREEDOM)
    likelihoods[ncsnr == 0] = stats.f.logcdf(
        unexplained, *NSD_DEGREES_OF_FREEDOM
    )  # any ratio up to 1
    signal = CANDIDATES**2 / unexplained / NSD_REPEATS
    r = np.sqrt(signal / (signal + share[:, None]))  # with the repeats that these images have
    p = stats.f.sf(ratios.mean(), *NSD_DEGREES_OF_FREEDOM)  # as if all voxels had the same noise
    return Ceiling(float((fit_mixture(likelihoods) * r).sum(axis=1).mean()), float(p))


def log_likelihood(
    ratios: np.ndarray, between: np.ndarray | int, within: np.ndarray | int
) -> np.ndarray:
    """Voxels × `CANDIDATES`. The ratio of total to noise variance, times 1 − r², follows F."""
    unexplained = 1 - CANDIDATES**2
    return stats.f.logpdf(ratios[:, None] * unexplained, between, within) + np.log(unexplained)


def fit_mixture(log_likelihoods: np.ndarray) -> np.ndarray:
    """The chance that each voxel has each candidate r, given how common each is among the voxels.

    This is empirical Bayes, by expectation maximisation.
    """
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))
    shares = np.full(len(CANDIDATES), (1 - PURE_NOISE) / (len(CANDIDATES) - 1))
    shares[0] = PURE_NOISE
    for _ in range(STEPS):
        shares *= (1 / (likelihoods @ shares)) @ likelihoods / len(likelihoods)
    return likelihoods * shares / (likelihoods @ shares)[:, None]


def independent(data: Responses) -> float:
    """How many independent voxels these are worth: the participation ratio of their trials."""
    trials = data.trials[:: 1 + len(data.trials) // MOST_TRIALS].astype(np.float64)
    centred = np.nan_to_num(trials - valid_mean(trials))
    lengths = np.linalg.norm(centred, axis=0)
    centred = centred[:, lengths > 0] / lengths[lengths > 0]
    products = centred @ centred.T
    return float(products.trace() ** 2 / np.vdot(products, products)) if lengths.any() else 1.0
