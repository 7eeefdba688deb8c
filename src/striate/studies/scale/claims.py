"""A verdict on each of the paper's claims. The paper states them in words; the rules are ours."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from striate.studies import judged
from striate.studies.scale import oneshot
from striate.studies.scale.captions import ABLATIONS
from striate.studies.scale.presets import CLASSES, CNNS, MODELS
from striate.studies.scale.tables import bands_per_octave, over_seeds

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
    if model.architecture in CNNS:
        return f"{model.label} ({model.trained_on})"
    name, _, variant = model.label.partition(", ")
    return f"{name} ({variant})" if variant else name


def curve(tables: Tables, run: str) -> pd.DataFrame:
    """Accuracy by octaves outside the training range, negative below it. A column is a seed."""
    rows, scales = tables.accuracy[tables.accuracy["run"] == run], MODELS[run].scales
    if rows.empty:
        raise NoEvidence(f"{named(run)} is not among `scale.models`.")
    if (digits := int(rows["digits"].min())) < LEAST_DIGITS:
        raise NoEvidence(f"{digits} test digits are too few; a verdict needs {LEAST_DIGITS}.")
    accuracy = rows.pivot_table("accuracy", "scale", "seed")
    tested = accuracy.index.to_numpy()
    accuracy.index = pd.Index(np.log2(tested / tested.clip(scales[0], scales[-1])).round(2))
    if (within := accuracy[accuracy.index == 0].mean().min()) < LEARNED:
        raise NoEvidence(f"{named(run)} reaches only {within:.1%} at its training scales.")
    return accuracy


def within_and_far(tables: Tables, run: str) -> tuple[np.ndarray, np.ndarray]:
    """Each seed's accuracy in its training range, and an octave or more outside."""
    accuracy = curve(tables, run)
    within, far = accuracy[accuracy.index == 0], accuracy[abs(accuracy.index) >= 1]
    return within.mean().to_numpy(), far.mean().to_numpy()


def kept(tables: Tables, run: str) -> tuple[np.ndarray, str]:
    """For each seed the share that `KEPT` defines, and a sentence that states it."""
    within, far = within_and_far(tables, run)
    shares = (far - CHANCE) / (within - CHANCE)
    accuracies = f"{far.mean():.1%} far outside, {within.mean():.1%} within"
    return shares, f"{named(run)} keeps {over_seeds(shares, '.0%')}: {accuracies}."


def generalises(tables: Tables, run: str = "chmax") -> Finding:
    shares, evidence = kept(tables, run)
    return shares.min() >= 0.75, shares.max() < 0.5, evidence


def hmax_generalises(tables: Tables) -> Finding:
    """The other two models only put the verdict in context, so it does without them."""
    supported, contradicted, evidence = generalises(tables, "hmax_pyramid")
    with suppress(NoEvidence):
        learned, sampled = (
            np.mean(within_and_far(tables, x), 1) for x in ("chmax", "hmax_pyramid")
        )
        within, far = 100 * (learned - sampled)
        evidence += (
            f" CHMAX, which learns its filters, differs from it by {far:+.1f} points far outside "
            f"and {within:+.1f} within."
        )
    with suppress(NoEvidence):
        evidence += f" {kept(tables, 'hmax')[1]}"
    return supported, contradicted, evidence


def enn_is_modest(tables: Tables) -> Finding:
    (share,), evidence = kept(tables, "enn")
    return 0.25 <= share < 0.75, not 0.25 <= share < 0.75, evidence


def enn_favours_large(tables: Tables) -> Finding:
    accuracy = curve(tables, "enn").mean(axis=1)
    above, below = accuracy[accuracy.index > 0].mean(), accuracy[accuracy.index < 0].mean()
    # All scales show the same digits, so each mean is no surer than one scale's, at worst.
    margin = 1.96 * math.sqrt(0.5 / tables.accuracy["digits"].min())
    evidence = f"{above:.1%} above its range and {below:.1%} below; the margin is {margin:.1%}."
    return above - below > margin, below - above > margin, evidence


def cnns_fail(tables: Tables) -> Finding:
    runs = [f"{cnn}_{span}" for cnn in CNNS for span in ("2", "1-4")]
    shares, evidence = zip(*(kept(tables, run) for run in runs), strict=True)
    return np.max(shares) < 0.5, np.max(shares) >= 0.75, " ".join(evidence)


def band_follows_size(tables: Tables) -> Finding:
    curve(tables, "chmax")  # raises NoEvidence unless it has learned the digits
    slopes = bands_per_octave(tables.bands[tables.bands["run"] == "chmax"])
    return (
        3 <= slopes.min() <= slopes.max() <= 5,
        slopes.max() < 1,
        f"Bands per octave: {over_seeds(slopes, '.2f')}.",
    )


def chmax_is_best_on_hangul(tables: Tables) -> Finding:
    rivals = [run for run, model in MODELS.items() if model.architecture != "chmax"]
    for run in ("chmax", *rivals):
        curve(tables, run)  # raises NoEvidence unless it has learned the digits
    correct = {
        str(run): rows.pivot_table("accuracy", "seed", "pair").to_numpy()
        for run, rows in tables.trials.groupby("run")
    }
    best = max(rivals, key=lambda run: correct[run].mean())

    def scored(run: str) -> str:
        return f"{named(run)} scores {over_seeds(correct[run].mean(1), '.1%')}"

    def lead(run: str) -> str:
        low, high = oneshot.interval(correct[run], correct[best])
        return f"{scored(run)}, and the interval of its lead is {low:+.1%} to {high:+.1%}."

    sentences = [f"As the best of the other architectures, {scored(best)}."]
    sentences += [lead(run) for run in ("chmax", *ABLATIONS) if run in correct]
    if len(correct["chmax"]) == 1:
        sentences.append("This is about one seed; raise `scale.seeds` to judge the architecture.")
    sentences.append(f"Caveat: {tables.trials['stimuli'].iloc[0]}.")
    lows, highs = zip(
        *(oneshot.interval(correct["chmax"], correct[x]) for x in rivals), strict=True
    )
    return min(lows) > 0, min(highs) < 0, " ".join(sentences)


GENERALISES = (
    f"Supported if every seed keeps 75% or more, contradicted if every one keeps under 50%. {KEPT}"
)
RECONSTRUCTED = (
    "The paper gives too few details to copy its HMAX. The verdict is on one with fixed Gabors and "
    "sampled prototypes on CHMAX’s own pyramid, after Mutch and Lowe (2006). The one with filter "
    "sizes has bands that span only 2.75×, and does not count."
)
CLAIMS: list[tuple[str, str, Callable[[Tables], Finding]]] = [
    ("CHMAX generalises to unseen scales.", GENERALISES, generalises),
    ("HMAX generalises to unseen scales.", f"{GENERALISES} {RECONSTRUCTED}", hmax_generalises),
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
        "Supported if every seed moves by 3 to 5 bands per octave, where 4 is ideal; contradicted "
        "if every one moves by under 1.",
        band_follows_size,
    ),
    (
        "CHMAX is the best model on Hangul.",
        "Over all five conditions, the 95% interval of its lead over each other architecture, with "
        "seeds and letter pairs as samples: supported if all lie above 0, contradicted if one lies "
        "below. The ablations do not count.",
        chmax_is_best_on_hangul,
    ),
]
