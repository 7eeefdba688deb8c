"""How much of the responses any model could explain."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import stats

from striate.datasets.responses import Responses, average_repeats, valid_mean
from striate.errors import InputError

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

    def noise_above_zero(self) -> np.ndarray:
        return np.maximum(self.noise, 1e-12 * self.total)

    def reliability(self) -> np.ndarray:
        """The r that a voxel's means would have with those of a second, equal experiment.

        It is NaN for a voxel without repeats.
        """
        return np.where(self.degrees_of_freedom[1] > 0, 1 - self.noise / self.total, np.nan)


def keep_reliable(data: Responses, least: float) -> Responses:
    """Drops the voxels below the config's `min_reliability`. The ceiling keeps their trials."""
    reliability = Variances(data).reliability()
    has_repeats = ~np.isnan(reliability)
    if not has_repeats.any():
        raise InputError(
            "No image was repeated, so no reliability is known. Remove `min_reliability`."
        )
    kept = reliability.clip(min=-1) >= least
    if not kept.any():
        raise InputError(
            f"Nothing reaches `min_reliability: {least}`; the best has "
            f"{np.nanmax(reliability):.2f}. Lower it."
        )
    dropped = {
        f"with a reliability below {least}": has_repeats & ~kept,
        "without repeats to show their reliability": ~has_repeats,
    }
    causes = [f"{which.sum()} {cause}" for cause, which in dropped.items() if which.any()]
    return replace(
        data,
        responses=data.responses[:, kept],
        trials=data.trials[:, kept],
        voxels=data.voxels[kept],
        recordings=data.recordings and list(compress(data.recordings, kept)),
        dropped=data.dropped + int((~kept).sum()),
        unreliable=data.trials[:, has_repeats & ~kept] if (has_repeats & ~kept).any() else None,
        why_dropped=", ".join(filter(None, [data.why_dropped, *causes])),
    )


def before_selection(data: Responses) -> Responses:
    """With the voxels that `min_reliability` dropped, after those that it kept."""
    if data.unreliable is None:
        return data
    shown = [data.stimuli[row] for row in data.shown]
    return average_repeats(np.hstack([data.trials, data.unreliable]), shown, data.stimuli)


def explainable(data: Responses) -> np.ndarray | None:
    """For each voxel, the fraction of its averaged responses' variance that is signal.

    From NSD's `ncsnr` where there is one, and otherwise from the repeats, if there are any.
    """
    variances = Variances(data)
    if data.ncsnr is not None:
        signal = np.nan_to_num(data.ncsnr) ** 2
        return signal / (signal + variances.share)
    if data.unreliable is not None:  # the voxels' own estimates are those that chose them
        chances, r = posterior_of_kept(data, Variances(before_selection(data)))
        return (chances * r**2).sum(axis=1)
    return variances.reliability().clip(min=0) if variances.has_repeats else None


def ceiling(data: Responses) -> Ceiling | None:
    """The mean r that the true signal would reach, from the same sources as `explainable`.

    The root of each voxel's own estimate would be too high for noise, whose estimates below 0 count
    as 0, and too low for the rest. So all voxels' F ratios are fitted together.
    """
    everything = before_selection(data)
    variances = Variances(everything)
    if data.ncsnr is not None:
        return from_ncsnr(np.nan_to_num(data.ncsnr).astype(np.float64), variances.share)
    if not variances.has_repeats:
        return None
    total, noise = variances.total, variances.noise_above_zero()
    between, within = variances.degrees_of_freedom
    chances, r = posterior_of_kept(data, variances)
    # One F test for all voxels, which count for fewer the more alike they are (Box 1954).
    of_a_trial = (between * total + within * noise) / (between + within)
    pooled, voxels = (
        (total / of_a_trial).sum() / (noise / of_a_trial).sum(),
        independent(everything),
    )
    p = stats.f.sf(pooled, voxels * between.mean(), voxels * within.mean())
    return Ceiling(float((chances * r).sum(axis=1).mean()), float(p))


def posterior_of_kept(data: Responses, variances: Variances) -> tuple[np.ndarray, np.ndarray]:
    """For the scored voxels × `CANDIDATES`: each one's chance, and the r that it means here.

    `variances` are of all voxels, before any selection. Voxels that were kept for their reliability
    are in part those whose noise was lucky. Fitted alone, their luck would count as signal. Among
    all voxels it is seen for what it is, since a posterior does not depend on how one was chosen.
    """
    ratios = variances.total / variances.noise_above_zero()
    between, within = (each[:, None] for each in variances.degrees_of_freedom)
    chances = fit_mixture(log_likelihood(ratios, between, within))
    if data.unreliable is None:
        return chances, CANDIDATES
    # Some of the luck is real on these images: means that happen to vary more than is usual for
    # their voxel hold more signal too, which a model can predict.
    chance_ratio = ratios[:, None] * (1 - CANDIDATES**2)
    excess = chance_ratio * (between + within) / (chance_ratio * between + within)
    signal = CANDIDATES**2 * excess
    kept = slice(len(data.voxels))
    return chances[kept], np.sqrt(signal / (signal + 1 - CANDIDATES**2))[kept]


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
