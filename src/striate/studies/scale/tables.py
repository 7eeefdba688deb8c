"""The study's tables. In each, `run` is the name of a trained model, as in `scale.models`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from striate.studies.scale import oneshot
from striate.studies.scale.presets import HUMANS, MODELS, SCALES

CONDITIONS = [f"{target} / {test}" for target, test in HUMANS]
ALL = "all"  # the condition that is the mean of the five

Records = Mapping[str, Mapping[str, Any]]


def joined(parts: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each run's rows, after its model and training scales."""
    rows = []
    for run, part in parts.items():
        model = MODELS.get(run)
        names = {"model": model.name, "trained_on": model.trained_on} if model else {"model": run}
        rows.append(pd.DataFrame(names, part.index).join(part).assign(run=run))
    columns = ["model", "trained_on"]
    return pd.concat([pd.DataFrame(columns=columns), *rows], ignore_index=True)


def accuracy(tests: Records) -> pd.DataFrame:
    return joined(
        {
            run: pd.DataFrame({"scale": SCALES, "accuracy": x["accuracy"], "digits": x["digits"]})
            for run, x in tests.items()
        }
    )


def bands(tests: Records) -> pd.DataFrame:
    parts = {}
    for run, test in tests.items():
        if test["bands"]:
            counts = pd.DataFrame(test["bands"], pd.Index(SCALES, name="scale"))
            parts[run] = counts.rename_axis(columns="band").stack().reset_index(name="count")
            parts[run]["share"] = parts[run]["count"] / test["digits"]
    return joined(parts)


def bands_per_octave(rows: pd.DataFrame) -> float:
    """The least-squares slope of one run's selected bands, over all digits and scales."""
    return float(np.polyfit(np.log2(rows["scale"]), rows["band"], 1, w=np.sqrt(rows["count"]))[0])


def curves(trainings: Records) -> pd.DataFrame:
    parts = {}
    for run, training in trainings.items():
        curve = pd.DataFrame(training["curve"])
        kept = curve.index == curve["validation_loss"].idxmin()
        parts[run] = curve.assign(kept=kept, **{x: training[x] for x in ("device", "precision")})
    return joined(parts)


def trials(similarities: Mapping[str, Any], pairs: list[str]) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([CONDITIONS, pairs], names=["condition", "pair"])
    parts = {}
    for run, values in similarities.items():
        r = np.array(values)
        columns = {"r_same": r[..., 0], "r_different": r[..., 1], "accuracy": oneshot.held_out(r)}
        parts[run] = pd.DataFrame({k: v.ravel() for k, v in columns.items()}, index).reset_index()
    return joined(parts)


def hangul(similarities: Mapping[str, Any]) -> pd.DataFrame:
    return joined({run: one_shot(np.array(r)) for run, r in similarities.items()})


def one_shot(r: np.ndarray) -> pd.DataFrame:
    """A row for each condition and one for their mean. `r` is (conditions, pairs, 2)."""
    correct, alone = oneshot.held_out(r), r[:, None]
    table = pd.DataFrame(
        {
            "accuracy": correct.mean(1),
            "accuracy_own_threshold": [oneshot.held_out(each).mean() for each in alone],
            "roc_area": list(map(oneshot.roc_area, alone)),
            "human": list(HUMANS.values()),
        },
        pd.Index(CONDITIONS, name="condition"),
    )
    table.loc[ALL] = table.mean()
    low, high = zip(*map(oneshot.interval, [*correct, correct.mean(0)]), strict=True)
    return table.assign(low=low, high=high, pairs=r.shape[1]).reset_index()
