"""Differences between models, with their uncertainty over subjects and images together."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from striate.compute.constancy import TOLERANCE
from striate.inference.best_layer import ALPHA
from striate.inference.bootstrap import bootstrap, two_factor_variance
from striate.inference.evidence import Evidence

VERDICTS = ("below", "tie", "undecided", "above")
COLUMNS = [
    *["difference", "se", "ci_low", "ci_high", "family_low", "family_high", "p_difference"],
    *["margin", "p_equivalence", "verdict"],
]
OWN_COLUMNS = ["score_low", "score_high", "chance", "verdict_chance", "verdict_ceiling"]
PAIR_COLUMNS = [
    *["model", "other", "difference", "ci_low", "ci_high", "family_low", "family_high", "verdict"]
]


class Estimate(NamedTuple):
    """A difference between models, with its standard error.

    It is one of so many `tests`, for which its p-values are corrected by Bonferroni's rule.
    """

    value: float = np.nan
    se: float = np.nan
    degrees_of_freedom: int = 1
    tests: int = 1

    def interval(self, *, family_wise: bool = False) -> tuple[float, float]:
        error = ALPHA / self.tests if family_wise else ALPHA
        radius = self.se * stats.t.isf(error / 2, self.degrees_of_freedom)
        return self.value - radius, self.value + radius

    def p_difference(self) -> float:
        return self._corrected(2 * stats.t.sf(abs(self.value) / self.se, self.degrees_of_freedom))

    def p_equivalence(self, margin: float) -> float:
        """Two one-sided tests, that it lies above −margin and below +margin."""
        return self._corrected(
            stats.t.sf((margin - abs(self.value)) / self.se, self.degrees_of_freedom)
        )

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
        draws = [each.whole for each in evidence if each.whole is not None]
        if len(draws) < len(evidence):  # only draws of one kind are paired
            draws = [each.crossfit for each in evidence if each.crossfit is not None]
        if len(draws) < len(evidence):
            return Estimate()
        lead = np.mean(draws[: len(these)], axis=0)
        if those:
            lead = lead - np.mean(draws[len(these) :], axis=0)
        subjects = bootstrap(np.arange(lead.shape[1]), [self.seed, 1], len(lead) - 1)
        variance, degrees_of_freedom = two_factor_variance(lead, subjects, evidence[0].clusters)
        se = max(variance**0.5, TOLERANCE)  # or rounding alone could tell two copies apart
        return Estimate(float(lead[0].mean()), se, degrees_of_freedom, tests)

    def table(self, reference: str, rivals: list[str]) -> pd.DataFrame:
        rows, margin = {}, self.margin(reference)
        for model in rivals:
            lead = self.difference([model], [reference], len(rivals))
            rows[model] = [
                *(lead.value, lead.se, *lead.interval(), *lead.interval(family_wise=True)),
                *(lead.p_difference(), margin, lead.p_equivalence(margin), lead.verdict(margin)),
            ]
        return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)

    def pairs(self, models: list[str]) -> pd.DataFrame:
        """Every two of these, as one family. `model` has the higher cross-fitted score."""
        ranked = sorted((x for x in models if not np.isnan(self.score(x))), key=self.score)[::-1]
        rows, both = [], list(combinations(ranked, 2))
        for model, other in both:
            lead = self.difference([model], [other], len(both))
            bounds = *lead.interval(), *lead.interval(family_wise=True)
            rows.append((model, other, lead.value, *bounds, lead.verdict(self.margin(other))))
        return pd.DataFrame(rows, columns=PAIR_COLUMNS)

    def own_table(self, models: list[str], ceiling: float) -> pd.DataFrame:
        """Each model's interval, and its verdicts against chance and the ceiling."""
        rows = {}
        for model in models:
            own = self.difference([model], [], len(models))
            chance = own.verdict(0).replace("below", "undecided")
            lead = own._replace(value=own.value - ceiling)
            rows[model] = [*own.interval(), 0.0, chance, lead.verdict(0)]
        return pd.DataFrame.from_dict(rows, orient="index", columns=OWN_COLUMNS)
