"""Differences between models, with their uncertainty over subjects and images together."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from striate.compute.constancy import TOLERANCE
from striate.inference.best_layer import ALPHA
from striate.inference.bootstrap import bootstrap
from striate.inference.evidence import Evidence

VERDICTS = ("below", "tie", "undecided", "above")
COLUMNS = [
    *["difference", "se", "ci_low", "ci_high", "family_low", "family_high", "p_difference"],
    *["margin", "p_equivalence", "verdict"],
]


class Estimate(NamedTuple):
    """One of so many `tests`, for which its p-values are corrected by Bonferroni's rule."""

    value: float = np.nan
    se: float = np.nan
    freedom: int = 1
    tests: int = 1

    def interval(self, *, family_wise: bool = False) -> tuple[float, float]:
        error = ALPHA / self.tests if family_wise else ALPHA
        radius = self.se * stats.t.isf(error / 2, self.freedom)
        return self.value - radius, self.value + radius

    def p_difference(self) -> float:
        return self._corrected(2 * stats.t.sf(abs(self.value) / self.se, self.freedom))

    def p_equivalence(self, margin: float) -> float:
        """Two one-sided tests, that it lies above −margin and below +margin."""
        return self._corrected(stats.t.sf((margin - abs(self.value)) / self.se, self.freedom))

    def verdict(self, margin: float) -> str:
        if np.isnan(self.value):
            return ""
        if self.p_difference() < ALPHA:
            return "above" if self.value > 0 else "below"
        return "tie" if self.p_equivalence(margin) < ALPHA else "undecided"

    def _corrected(self, p: float) -> float:
        return float(np.minimum(p * self.tests, 1))


class Comparison:
    """The models' evidence under one metric. `equivalence` is a share of a reference's score."""

    def __init__(self, evidence: Mapping[str, Evidence], seed: int, equivalence: float) -> None:
        self.evidence, self.seed, self.equivalence = evidence, seed, equivalence

    def score(self, model: str) -> float:
        draws = self.evidence[model].crossfit
        return np.nan if draws is None else float(draws[0].mean())

    def margin(self, reference: str) -> float:
        return self.equivalence * abs(self.score(reference))

    def difference(self, these: list[str], those: list[str], tests: int = 1) -> Estimate:
        """The mean of these models less the mean of those."""
        evidence = [self.evidence[model] for model in these + those]
        for choice in ([x.whole for x in evidence], [x.crossfit for x in evidence]):
            if len(draws := [each for each in choice if each is not None]) == len(evidence):
                lead = np.mean(draws[: len(these)], axis=0) - np.mean(draws[len(these) :], axis=0)
                subjects = bootstrap(np.arange(lead.shape[1]), [self.seed, 1], len(lead) - 1)
                return two_factor(lead, subjects, evidence[0].clusters)._replace(tests=tests)
        return Estimate()

    def table(self, reference: str, rivals: list[str]) -> pd.DataFrame:
        rows, margin = {}, self.margin(reference)
        for model in rivals:
            lead = self.difference([model], [reference], len(rivals))
            rows[model] = [
                *(lead.value, lead.se, *lead.interval(), *lead.interval(family_wise=True)),
                *(lead.p_difference(), margin, lead.p_equivalence(margin), lead.verdict(margin)),
            ]
        return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)


def two_factor(draws: np.ndarray, subjects: np.ndarray, images: int) -> Estimate:
    """The corrected two-factor bootstrap of Schütt et al. (2023), as rsatoolbox computes it.

    `draws` has each subject's score, then the same for each sample of the images. `subjects` has,
    row for row, how often each subject is drawn.
    """
    count, weights = draws.shape[1], subjects[1:] / draws.shape[1]
    by_both, by_subjects, by_images = (
        means.var(ddof=1)
        for means in ((weights * draws[1:]).sum(axis=1), weights @ draws[0], draws[1:].mean(axis=1))
    )
    m = images / (images - 1)
    variance, freedom = m * by_images, images - 1
    if count > 1:
        # Drawing both at once counts the noise of a subject on an image three times.
        n, noise = count / (count - 1), by_both - by_subjects - by_images
        variance = max(n * by_subjects + variance - n * m * noise, n * by_subjects, variance)
        variance, freedom = min(variance, by_both), min(count - 1, freedom)
    # Or rounding alone could tell two copies of a model apart.
    return Estimate(float(draws[0].mean()), max(float(variance) ** 0.5, TOLERANCE), freedom)
