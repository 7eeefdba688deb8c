"""The table of what each model adds to each control, with intervals and verdicts."""

from collections.abc import Mapping
from itertools import product

import pandas as pd

from striate.inference.comparisons import Comparison
from striate.inference.evidence import Evidence
from striate.inference.stored_gains import DETAILS, Gain, ModelGains

# The columns of what the model adds to the control, and of what the control adds to the model.
OF_MODEL = ["gain", "ci_low", "ci_high", "family_low", "family_high", "verdict"]
OF_CONTROL = [f"{column}_of_control" for column in OF_MODEL]
COLUMNS = [
    *["model", "control", "metric", *OF_MODEL, *OF_CONTROL],
    *[*DETAILS, "series", "note", "note_of_control"],
]


def beyond_table(
    gains: Mapping[str, ModelGains], controls: list[str], models: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """By metric and control, the largest gain first. `models` describes the controls too."""
    described, parts = models.set_index("model"), []
    single = described.index[described["series"].isna()].tolist()
    metrics = dict.fromkeys(metric for own in gains.values() for _, metric in own)
    for metric, control in product(metrics, controls):
        names = [model for model, own in gains.items() if (control, metric) in own]
        known = {model: gain for model in names if (gain := gains[model][control, metric])}
        part = pd.DataFrame({"control": control, "metric": metric}, pd.Index(names, name="model"))
        part = part.join(tested(known, "of_model", single, seed).set_axis(OF_MODEL, axis=1))
        part = part.join(tested(known, "of_control", single, seed).set_axis(OF_CONTROL, axis=1))
        for name in DETAILS:
            part[name] = pd.Series({model: getattr(gain, name) for model, gain in known.items()})
        parts.append(part.sort_values("gain", ascending=False, kind="stable").reset_index())
    if not parts:
        return no_gains()
    table = pd.concat(parts, ignore_index=True).join(described[["series", "note"]], on="model")
    # With two controls, what one adds to the other stands in two rows, and must have one verdict.
    rows = table.set_index(["metric", "model", "control"])
    mirrored = rows[OF_MODEL].reindex(rows.index.swaplevel(1, 2)).set_axis(table.index)
    table.update(mirrored.set_axis(OF_CONTROL, axis=1))
    return table.assign(note_of_control=table["control"].map(described["note"]))[COLUMNS]


def tested(gains: Mapping[str, Gain], direction: str, family: list[str], seed: int) -> pd.DataFrame:
    """Each model's gain against 0, corrected for those in the `family`."""
    evidence = {
        model: Evidence([], gain.clusters, getattr(gain, direction))
        for model, gain in gains.items()
    }
    rows = {
        model: [x.value, *x.interval(), *x.interval(family_wise=True), x.verdict()]
        for model, x in Comparison(evidence, seed, equivalence=0).over_zero(family).items()
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=OF_MODEL)


def no_gains() -> pd.DataFrame:
    return pd.DataFrame(columns=COLUMNS)
