"""A verdict on each of the paper's claims. The paper states them in words; the rules are ours."""

import math
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from striate.studies import judged
from striate.studies.scale import oneshot
from striate.studies.scale.presets import CLASSES, CNNS, MODELS
from striate.studies.scale.tables import bands_per_octave

CHANCE = 1 / CLASSES
LEARNED = 0.8  # the accuracy at its training scales below which a model is not judged
LEAST_DIGITS = 100
KEPT = (
    "Kept is the accuracy above chance at scales an octave or more outside the training range, "
    "as a share of that within it."
)


class Tables(NamedTuple):
    """accuracy.tsv, bands.tsv and hangul_trials.tsv."""

    accuracy: pd.DataFrame
    bands: pd.DataFrame
    trials: pd.DataFrame


class NoEvidence(Exception):
    """The claim cannot be judged, for the reason given."""


Finding = tuple[bool, bool, str]  # whether it is supported, whether contradicted, and the evidence


def claims(tables: Tables) -> pd.DataFrame:
    rows = []
    for claim, rule, judge in CLAIMS:
        try:
            supported, contradicted, evidence = judge(tables)
        except NoEvidence as reason:
            supported, contradicted, evidence = False, False, str(reason)
        rows.append((claim, judged(supported, contradicted), rule, evidence))
    return pd.DataFrame(rows, columns=["claim", "verdict", "rule", "evidence"])


def named(run: str) -> str:
    model = MODELS[run]
    return f"{model.label} ({model.trained_on})" if model.architecture in CNNS else model.label


def curve(tables: Tables, run: str) -> pd.Series:
    """Accuracy by octaves outside the training range, negative below it."""
    rows, scales = tables.accuracy[tables.accuracy["run"] == run], MODELS[run].scales
    if rows.empty:
        raise NoEvidence(f"{named(run)} is not among `scale.models`.")
    if (digits := int(rows["digits"].min())) < LEAST_DIGITS:
        raise NoEvidence(f"{digits} test digits are too few; a verdict needs {LEAST_DIGITS}.")
    octaves = (rows["scale"] / rows["scale"].clip(scales[0], scales[-1])).map(math.log2).round(2)
    accuracy = rows["accuracy"].set_axis(octaves)
    if (within := accuracy[octaves.eq(0).to_numpy()].mean()) < LEARNED:
        raise NoEvidence(f"{named(run)} reaches only {within:.1%} at its training scales.")
    return accuracy


def kept(tables: Tables, run: str) -> tuple[float, str]:
    """The share that `KEPT` defines, and a sentence that states it."""
    accuracy = curve(tables, run)
    within, far = accuracy[accuracy.index == 0].mean(), accuracy[abs(accuracy.index) >= 1].mean()
    share = (far - CHANCE) / (within - CHANCE)
    return share, f"{named(run)} keeps {share:.0%}: {far:.1%} far outside, {within:.1%} within."


def generalises(run: str) -> Callable[[Tables], Finding]:
    def judge(tables: Tables) -> Finding:
        share, evidence = kept(tables, run)
        return share >= 0.75, share < 0.5, evidence

    return judge


def enn_is_modest(tables: Tables) -> Finding:
    share, evidence = kept(tables, "enn")
    return 0.25 <= share < 0.75, not 0.25 <= share < 0.75, evidence


def enn_favours_large(tables: Tables) -> Finding:
    accuracy = curve(tables, "enn")
    above, below = accuracy[accuracy.index > 0].mean(), accuracy[accuracy.index < 0].mean()
    # All scales show the same digits, so each mean is no surer than one scale's, at worst.
    margin = 1.96 * math.sqrt(0.5 / tables.accuracy["digits"].min())
    evidence = f"{above:.1%} above its range and {below:.1%} below; the margin is {margin:.1%}."
    return above - below > margin, below - above > margin, evidence


def cnns_fail(tables: Tables) -> Finding:
    runs = [f"{cnn}_{span}" for cnn in CNNS for span in ("2", "1-4")]
    shares, evidence = zip(*(kept(tables, run) for run in runs), strict=True)
    return max(shares) < 0.5, max(shares) >= 0.75, " ".join(evidence)


def band_follows_size(tables: Tables) -> Finding:
    curve(tables, "chmax")  # raises NoEvidence unless it has learned the digits
    slope = bands_per_octave(tables.bands[tables.bands["run"] == "chmax"])
    return 3 <= slope <= 5, slope < 1, f"{slope:.2f} bands per octave."


def chmax_is_best_on_hangul(tables: Tables) -> Finding:
    rivals = [run for run, model in MODELS.items() if model.architecture != "chmax"]
    for run in ("chmax", *rivals):
        curve(tables, run)  # raises NoEvidence unless it has learned the digits
    by_pair = tables.trials.pivot_table("accuracy", "pair", "run")
    leads = {run: oneshot.interval((by_pair["chmax"] - by_pair[run]).to_numpy()) for run in rivals}
    best = by_pair[rivals].mean().idxmax()
    evidence = (
        f"CHMAX {by_pair['chmax'].mean():.1%}; the best other, {named(best)}, "
        f"{by_pair[best].mean():.1%}. The lead's interval is {leads[best][0]:+.1%} to "
        f"{leads[best][1]:+.1%}. Caveat: {tables.trials['stimuli'].iloc[0]}."
    )
    lows, highs = zip(*leads.values(), strict=True)
    return min(lows) > 0, min(highs) < 0, evidence


GENERALISES = f"Supported if it keeps 75% or more, contradicted if under 50%. {KEPT}"
RECONSTRUCTED = "The paper gives too few details to copy its HMAX, so this is a reconstruction."
CLAIMS: list[tuple[str, str, Callable[[Tables], Finding]]] = [
    ("CHMAX generalises to unseen scales.", GENERALISES, generalises("chmax")),
    ("HMAX generalises to unseen scales.", f"{GENERALISES} {RECONSTRUCTED}", generalises("hmax")),
    (
        "ENN generalises modestly.",
        f"Supported if it keeps from 25% to under 75%, contradicted by less or by more. {KEPT}",
        enn_is_modest,
    ),
    (
        "ENN favours large digits.",
        "Supported if its accuracy above the training range exceeds that below by more than the "
        "95% margin of the test digits, contradicted if the reverse holds.",
        enn_favours_large,
    ),
    (
        "CNNs fail outside their training range.",
        "Supported if VGG-16 and ResNet-50, trained on 2 and on 1 to 4, all keep under 50%; "
        f"contradicted if one keeps 75% or more. {KEPT}",
        cnns_fail,
    ),
    (
        "CHMAX's selected band follows the input's size.",
        "Supported at 3 to 5 bands per octave, where 4 is ideal; contradicted below 1.",
        band_follows_size,
    ),
    (
        "CHMAX is the best model on Hangul.",
        "Over all five conditions, the 95% bootstrap interval of its lead over each other "
        "architecture: supported if all lie above 0, contradicted if one lies below.",
        chmax_is_best_on_hangul,
    ),
]
