"""Differences between models, with their uncertainty over subjects and images together."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from striate.compute.constancy import TOLERANCE
from striate.inference.best_layer import ALPHA
from striate.inference.evidence import Evidence
from striate.inference.families import Family
from striate.inference.uncertainty import Uncertainty

VERDICTS = ("below", "tie", "undecided", "above")
COLUMNS = [
    *["difference", "se", "ci_low", "ci_high", "family_low", "family_high", "p_difference"],
    *["margin", "p_equivalence", "verdict"],
]
OWN_COLUMNS = ["score_low", "score_high", "chance", "p_chance", "verdict_chance", "verdict_ceiling"]
PAIR_COLUMNS = [
    *["model", "other", "difference", "ci_low", "ci_high", "family_low", "family_high", "verdict"]
]


class Estimate(NamedTuple):
    """A score or a difference, with its standard error. Its p-values are those of its `family`."""

    value: float = np.nan
    se: float = np.nan
    degrees_of_freedom: float = 1
    family: Family | None = None

    @classmethod
    def of(cls, value: float, variance: float, degrees_of_freedom: float) -> "Estimate":
        """With a least standard error, or rounding alone could tell two copies apart."""
        return cls(float(value), max(float(variance) ** 0.5, TOLERANCE), degrees_of_freedom)

    def interval(self, *, family_wise: bool = False) -> tuple[float, float]:
        error = self.family.level if self.family and family_wise else ALPHA
        radius = -self.se * special.stdtrit(self.degrees_of_freedom, error / 2)
        return self.value - radius, self.value + radius

    def p_difference(self) -> float:
        return self._p(abs(self.value))

    def p_equivalence(self, margin: float) -> float:
        """Below `ALPHA` just if the family-wise interval lies within ± margin."""
        return self._p(np.maximum(margin - abs(self.value), 0))

    def verdict(self, margin: float = 0) -> str:
        if np.isnan(self.value):
            return ""
        low, high = self.interval(family_wise=True)
        if low > 0 or high < 0:
            return "above" if self.value > 0 else "below"
        return "tie" if self.p_equivalence(margin) < ALPHA else "undecided"

    def _p(self, distance: float) -> float:
        """The error rate at which the family-wise interval would reach just so far."""
        p = 2 * float(special.stdtr(self.degrees_of_freedom, -distance / self.se))
        return self.family.corrected(p) if self.family else p


class Comparison:
    """The models' evidence under one metric. `equivalence` is a share of a reference's score."""

    def __init__(self, evidence: Mapping[str, Evidence], seed: int, equivalence: float) -> None:
        self.evidence, self.seed, self.equivalence = evidence, seed, equivalence
        self.samples = {name: x.crossfit for name, x in evidence.items() if x.crossfit is not None}
        # Those with intervals, the best first, so that no draw depends on the order of a config.
        self.ranked = sorted(self.samples, key=lambda name: (-self.score(name), name))

    @cached_property
    def uncertainty(self) -> Uncertainty:
        samples = [self.samples[name] for name in self.ranked]
        return Uncertainty(samples, self.evidence[self.ranked[0]].clusters)

    def score(self, model: str) -> float:
        return float(self.samples[model].scores.mean()) if model in self.samples else np.nan

    def margin(self, reference: str) -> float:
        return self.equivalence * abs(self.score(reference))

    def weights(self, these: Sequence[str], those: Sequence[str] = ()) -> np.ndarray:
        weights = np.zeros(len(self.ranked))
        for sign, models in (1, these), (-1, those):
            weights[list(map(self.ranked.index, models))] += sign / max(len(models), 1)
        return weights

    def difference(
        self, these: Sequence[str], those: Sequence[str] = (), family: Family | None = None
    ) -> Estimate:
        """The mean of these models less the mean of those."""
        if not self.samples.keys() >= {*these, *those}:
            return Estimate()
        weights, known = self.weights(these, those), self.uncertainty
        scores = weights @ known.scores
        variance, degrees_of_freedom = known.combined(scores, known.over_images(weights))
        return Estimate.of(scores.mean(), variance, degrees_of_freedom)._replace(family=family)

    def family(self, pairs: Sequence[tuple[str, str]]) -> Family | None:
        """Of the differences of these pairs, as far as they have intervals."""
        pairs = [pair for pair in pairs if self.samples.keys() >= set(pair)]
        if not pairs:
            return None
        weights = np.array([self.weights([model], [other]) for model, other in pairs])
        leads = [self.difference([model], [other]) for model, other in pairs]
        return self._family(weights, self.uncertainty, leads)

    def table(self, reference: str, rivals: list[str]) -> pd.DataFrame:
        rows, margin = {}, self.margin(reference)
        family = self.family([(model, reference) for model in rivals])
        for model in rivals:
            lead = self.difference([model], [reference], family)
            rows[model] = [
                *(lead.value, lead.se, *lead.interval(), *lead.interval(family_wise=True)),
                *(lead.p_difference(), margin, lead.p_equivalence(margin), lead.verdict(margin)),
            ]
        return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)

    def pairs(self, models: list[str]) -> pd.DataFrame:
        """Every two of these, as one family. `model` has the higher cross-fitted score."""
        pairs = list(combinations([name for name in self.ranked if name in models], 2))
        rows, family = [], self.family(pairs)
        for model, other in pairs:
            lead = self.difference([model], [other], family)
            # The unbiased variance is now and then far too small, and many pairs find those cases.
            images = self.uncertainty.over_images(self.weights([model], [other]))
            cautious = lead._replace(se=(lead.se**2 + images.jackknife - images.shared) ** 0.5)
            bounds = *lead.interval(), *cautious.interval(family_wise=True)
            rows.append((model, other, lead.value, *bounds, cautious.verdict(self.margin(other))))
        return pd.DataFrame(rows, columns=PAIR_COLUMNS)

    def own_table(self, rivals: list[str], ceiling: pd.DataFrame) -> pd.DataFrame:
        """Each model's interval, and its verdicts against chance and the ceiling.

        These are corrected for the `rivals`. `ceiling` has the metric's rows of the ceilings.
        """
        rows = {}
        for model, lead, gap in zip(
            self.ranked, self.over_chance(rivals), self.over_ceiling(rivals, ceiling), strict=True
        ):
            verdict = "above" if lead.verdict() == "above" else "undecided"
            interval, chance = self.difference([model]).interval(), self.evidence[model].chance
            rows[model] = [*interval, chance, lead.p_difference(), verdict, gap.verdict()]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=OWN_COLUMNS)
        return table.reindex(list(self.evidence)).fillna(dict.fromkeys(OWN_COLUMNS[-2:], ""))

    def over_chance(self, rivals: list[str]) -> list[Estimate]:
        """Of the `ranked` models, over the images only.

        If images and responses are paired at random, every subject's expected lead is 0. So the
        subjects do not differ, and two of them give as good a test as twenty.
        """
        if not self.ranked:
            return []
        evidence = [self.evidence[name] for name in self.ranked]
        samples = [self.evidence[x].between_groups or self.samples[x] for x in self.ranked]
        known, leads = Uncertainty([x.pooled() for x in samples], evidence[0].clusters), []
        for weights, own in zip(np.eye(len(samples)), evidence, strict=True):
            lead = (weights @ known.scores).mean() - own.chance
            leads.append(Estimate.of(lead, known.over_images(weights).shared, known.clusters - 1))
        return self._corrected(leads, known, rivals)

    def over_zero(self, rivals: list[str]) -> dict[str, Estimate]:
        """Each model's own score, over subjects and images."""
        each = [self.difference([model]) for model in self.ranked]
        corrected = self._corrected(each, self.uncertainty, rivals) if each else []
        return dict(zip(self.ranked, corrected, strict=True))

    def over_ceiling(self, rivals: list[str], ceiling: pd.DataFrame) -> list[Estimate]:
        """Of the `ranked` models, over the ceiling's lower bound, paired by subject."""
        if not self.ranked or ceiling.empty:
            return [Estimate() for _ in self.ranked]
        known, gaps = self.uncertainty, []
        lower, upper = (ceiling[bound].to_numpy(float) for bound in ("lower", "upper"))
        # A subject also acts on the others' bounds, by the share of their pool that is noise.
        noise = np.clip(1 - lower.mean() / upper.mean(), 0, 1)
        lower = lower + noise * (lower - lower.mean())
        for weights in np.eye(len(self.ranked)):
            gap = weights @ known.scores - lower
            # Images that help a model tend to raise the ceiling too, so the sum is enough.
            images = known.over_images(weights, added=ceiling["se_images"].max() ** 2)
            gaps.append(Estimate.of(gap.mean(), *known.combined(gap, images)))
        return self._corrected(gaps, known, rivals)

    def _corrected(
        self, each: list[Estimate], known: Uncertainty, rivals: list[str]
    ) -> list[Estimate]:
        """With an estimate for each of the `ranked` models, the family is that of the `rivals`'."""
        members = np.flatnonzero(np.isin(self.ranked, rivals))
        if not members.size:
            return each
        family = self._family(np.eye(len(each))[members], known, [each[i] for i in members])
        return [estimate._replace(family=family) for estimate in each]

    def _family(self, weights: np.ndarray, known: Uncertainty, tests: list[Estimate]) -> Family:
        used = weights.any(axis=0)  # other models, such as a series' checkpoints, change no draw
        typical = float(np.median([test.degrees_of_freedom for test in tests]))
        return Family(weights[:, used], known.covariance()[np.ix_(used, used)], typical, self.seed)
