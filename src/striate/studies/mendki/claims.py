"""The five claims of Mendki, Srivastava and Soni, judged by one run's intervals."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from striate.errors import first_few
from striate.inference.best_layer import in_series, label
from striate.inference.comparisons import VERDICTS, Comparison, Estimate
from striate.inference.families import Family
from striate.inference.frontier import leaders
from striate.metrics import NO_RDM
from striate.metrics.test_sets import NEEDS
from striate.studies import judged

RECENT = 2015
NETWORKS = ("CNN", "Transformer", "self-supervised")
LITTLE = 0.25  # of HMAX's score
RSAS, MATCHINGS = ("rsa", "rsa_centered"), ("match_units", "match_voxels")
Finding = tuple[str, str]  # a verdict, and the numbers behind it


@dataclass(frozen=True)
class Case:
    """One HMAX variant against its rivals, under one metric."""

    comparison: Comparison
    hmax: str
    rivals: pd.DataFrame
    family: Family | None  # of all models against this one, as in the summary
    frontier: dict[int, list[str]]
    year: float

    def lead(self, these: list[str], those: list[str] | None = None) -> Estimate:
        return self.comparison.difference(these, those or [self.hmax], self.family)

    def verdict(self, lead: Estimate) -> str:
        return lead.verdict(self.comparison.margin(self.hmax))

    @property
    def little(self) -> float:
        return LITTLE * abs(self.comparison.score(self.hmax))

    def tally(self, leads: Mapping[str, Estimate], what: str) -> tuple[Counter[str], str]:
        counts = Counter(map(self.verdict, leads.values()))
        listed = ", ".join(f"{counts[x]} {x}" for x in VERDICTS)
        best = max(leads, key=lambda name: leads[name].value)
        return counts, f"{what}: {listed}. Highest: {best}, {text(leads[best])}."


def most_are_below(case: Case) -> Finding:
    leads = {model: case.lead([model]) for model in case.rivals["model"]}
    counts, numbers = case.tally(leads, "Rivals")
    against = counts["above"] > 0 or counts["tie"] >= len(leads) / 2
    return judged(counts["below"] > len(leads) / 2, against), numbers


def some_are_a_little_above(case: Case) -> Finding:
    recent = case.rivals[case.rivals["family"].isin(NETWORKS) & (case.rivals["year"] >= RECENT)]
    if recent.empty:
        return "undecided", f"The run has no network from {RECENT} or later."
    leads = {model: case.lead([model]) for model in recent["model"]}
    counts, numbers = case.tally(leads, "Recent networks")
    by_little = all(lead.value <= case.little for lead in leads.values())
    by_much = any(lead.interval(family_wise=True)[0] > case.little for lead in leads.values())
    against = by_much or counts["below"] + counts["tie"] == len(leads)
    numbers += f" A little is {case.little:.3f}."
    return judged(counts["above"] > 0 and by_little, against), numbers


def peaks_at_hmax(case: Case) -> Finding:
    later = [models for year, models in case.frontier.items() if year > case.year]
    if not later:
        return "undecided", "The run has no rival from a later year than HMAX."
    leads = {str(year): case.lead(models) for year, models in case.frontier.items()}
    counts, numbers = case.tally(leads, "Years of the frontier")
    rise = case.lead(later[-1], later[0])
    if len(later) > 1:
        numbers += f" From the first later year to the last: {text(rise)}."
    rises = rise.interval(family_wise=True)[0] > case.comparison.margin(case.hmax)
    against = counts["above"] > 0 or rises
    return judged(counts["below"] + counts["tie"] == len(leads), against), numbers


def climbs_and_levels_off(case: Case) -> Finding:
    decade = [models for year, models in case.frontier.items() if 2010 <= year < 2020]
    since = [models for year, models in case.frontier.items() if year >= 2020]
    if len(decade) < 2 or not since:
        return "undecided", "The run needs rivals from two years of the 2010s and from a later one."
    steps = case.lead(decade[-1], decade[0]), case.lead(since[-1]), case.lead(since[-1], decade[-1])
    climb, lead, later = steps
    margin, least = case.comparison.margin(case.hmax), lead.interval(family_wise=True)[0]
    low, high = later.interval(family_wise=True)
    holds = case.verdict(climb) == case.verdict(lead) == "above" and lead.value <= case.little
    fails = {case.verdict(climb), case.verdict(lead)} & {"below", "tie"} or least > case.little
    numbers = (
        f"Through the 2010s: {text(climb)}. At the end, over HMAX: {text(lead)}. "
        f"After the 2010s: {text(later)}. A little is {case.little:.3f}, the margin {margin:.3f}."
    )
    is_level, moves = -margin < low and high < margin, low > margin or high < -margin
    return judged(holds and is_level, bool(fails) or moves), numbers


class Claim(NamedTuple):
    statement: str
    metrics: Sequence[str]
    judge: Callable[[Case], Finding]
    rule: str


MOST_BELOW = (
    "Supported if more than half of the rivals are below and none is above. Contradicted if one is "
    "above, or at least half tie."
)
CLAIMS = [
    Claim(
        "Under RSA most models are significantly below HMAX and none is above.",
        RSAS,
        most_are_below,
        MOST_BELOW,
    ),
    Claim("The same holds under pairwise matching.", MATCHINGS, most_are_below, MOST_BELOW),
    Claim(
        "Under ridge some recent CNNs and transformers are significantly above HMAX, by little.",
        ["ridge"],
        some_are_a_little_above,
        f"Supported if a network from {RECENT} or later is above, and none leads by more than a "
        f"little, {LITTLE:.0%} of HMAX's score. Contradicted if one is shown to lead by more, or "
        "all are below or tie.",
    ),
    Claim(
        "Under RSA and matching the frontier peaks at HMAX and does not rise afterwards.",
        RSAS + MATCHINGS,
        peaks_at_hmax,
        "Contradicted if the rivals' frontier is above HMAX in some year, or is shown to rise by "
        "more than the margin from its first year after HMAX to its last. Otherwise supported if "
        "it is below or ties in every year.",
    ),
    Claim(
        "Under ridge the frontier climbs in the 2010s to slightly above HMAX, then levels off.",
        ["ridge"],
        climbs_and_levels_off,
        "Supported if the rivals' frontier rises from its first to its last year of the 2010s, "
        "ends above HMAX by at most a little, and after the 2010s is shown to move by less than "
        "the margin. Contradicted if one of the three is shown to fail.",
    ),
]


def claims(
    comparisons: Mapping[str, Comparison],
    models: pd.DataFrame,
    variants: Sequence[str],
    top: int,
    window: int,
) -> pd.DataFrame:
    """A row for each claim, HMAX variant and metric. Rivals are neither variants nor baselines."""
    models = models[~in_series(models)].astype({"year": float})
    rivals = models[(models["family"] != "baseline") & ~models["model"].isin(variants)]

    def find(claim: Claim, hmax: str, metric: str) -> Finding:
        if not hmax or not metric or rivals.empty:
            lacking = "HMAX" if not hmax else "rival" if metric else " or ".join(claim.metrics)
            return "undecided", f"The run has no {lacking}."
        comparison = comparisons[metric]
        missing = [name for name in models["model"] if comparison.evidence[name].is_missing]
        present = rivals[~rivals["model"].isin(missing)]
        if hmax in missing or present.empty:
            return "undecided", f"RSA is missing for {first_few(missing)}. {NO_RDM}"
        scores = present["model"].map(comparison.score).astype(float)
        if scores.isna().any() or pd.isna(comparison.score(hmax)):
            return "undecided", f"The run has no intervals. {NEEDS}"
        best = leaders(present.assign(score=scores).dropna(subset="year"), top, window)
        frontier = {year: rows["model"].tolist() for year, rows in best.items()}
        year = models.set_index("model")["year"][hmax]
        family = comparison.family([(name, hmax) for name in models["model"] if name != hmax])
        verdict, numbers = claim.judge(Case(comparison, hmax, present, family, frontier, year))
        if left_out := rivals["model"][rivals["model"].isin(missing)].tolist():
            numbers += f" Left out, since their RSA is missing: {first_few(left_out)}."
        return verdict, numbers

    rows = [
        (number, hmax, metric, *find(claim, hmax, metric), claim.statement, claim.rule)
        for number, claim in enumerate(CLAIMS, start=1)
        for hmax in variants or [""]
        for metric in [name for name in claim.metrics if name in comparisons] or [""]
    ]
    columns = ["claim", "hmax", "metric", "verdict", "evidence", "statement", "rule"]
    table = pd.DataFrame(rows, columns=columns)
    table.insert(4, "flag", disagreements(table))
    judged_by = models[models["model"].isin([*rivals["model"], *variants]) & (models["note"] != "")]
    return table.assign(note=", ".join(map(label, judged_by.itertuples())))


def disagreements(table: pd.DataFrame) -> list[str]:
    def differ(among: pd.Series, by: str) -> pd.Series:
        verdicts = table[among].groupby(["claim", by])["verdict"]
        return (verdicts.transform("nunique") > 1).reindex(table.index, fill_value=False)

    flags = pd.DataFrame(
        {
            "the HMAX variants disagree": differ(table["hmax"] != "", "metric"),
            "the two RSAs disagree": differ(table["metric"].isin(RSAS), "hmax"),
            "the matching directions disagree": differ(table["metric"].isin(MATCHINGS), "hmax"),
        }
    )
    return ["; ".join(flags.columns[row]) for row in flags.to_numpy(bool)]


def text(lead: Estimate) -> str:
    low, high = lead.interval(family_wise=True)
    return f"{lead.value:+.3f} [{low:+.3f}, {high:+.3f}]"
