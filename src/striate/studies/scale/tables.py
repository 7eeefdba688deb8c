"""The study's tables. In each, `run` is the name of a model, as in `scale.models`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from striate.studies.scale import oneshot
from striate.studies.scale.presets import HUMANS, MODELS, SCALES

CONDITIONS = [f"{target} / {test}" for target, test in HUMANS]
ALL = "all"  # the condition that is the mean of the five

Training = tuple[str, int]  # a run and its seed
Records = Mapping[Training, Mapping[str, Any]]


def with_names(run: str, rows: pd.DataFrame) -> pd.DataFrame:
    """A run's rows, after its model and training scales."""
    model = MODELS.get(run)
    names = {"model": model.name, "trained_on": model.trained_on} if model else {"model": run}
    return pd.DataFrame(names, rows.index, ["model", "trained_on"]).join(rows).assign(run=run)


def joined(parts: Mapping[Training, pd.DataFrame]) -> pd.DataFrame:
    rows = [with_names(run, part).assign(seed=seed) for (run, seed), part in parts.items()]
    columns = ["model", "trained_on"]
    return pd.concat(rows, ignore_index=True) if rows else pd.DataFrame(columns=columns)


def accuracy(tests: Records) -> pd.DataFrame:
    return joined(
        {
            key: pd.DataFrame({"scale": SCALES, "accuracy": x["accuracy"], "digits": x["digits"]})
            for key, x in tests.items()
        }
    )


def bands(tests: Records) -> pd.DataFrame:
    parts = {}
    for key, test in tests.items():
        if test["bands"]:
            counts = pd.DataFrame(test["bands"], pd.Index(SCALES, name="scale"))
            parts[key] = counts.rename_axis(columns="band").stack().reset_index(name="count")
            parts[key]["share"] = parts[key]["count"] / test["digits"]
    return joined(parts)


def bands_per_octave(rows: pd.DataFrame) -> np.ndarray:
    """For each seed of one run, the least-squares slope of the selected bands of all digits."""
    return np.array(
        [
            np.polyfit(np.log2(each["scale"]), each["band"], 1, w=np.sqrt(each["count"]))[0]
            for _, each in rows.groupby("seed")
        ]
    )


def over_seeds(values: np.ndarray, style: str, unit: str = " ") -> str:
    """Their mean and, if there are several, their range. `style` is as for `format`."""
    ends = f"(seeds: {values.min():{style}} to {values.max():{style}})" if len(values) > 1 else ""
    return f"{values.mean():{style}}{unit}{ends}".strip()


def curves(trainings: Records) -> pd.DataFrame:
    parts = {}
    for key, training in trainings.items():
        curve = pd.DataFrame(training["curve"])
        kept = curve.index == curve["validation_loss"].idxmin()
        parts[key] = curve.assign(kept=kept, **{x: training[x] for x in ("device", "precision")})
    return joined(parts)


def trials(similarities: Mapping[Training, Any], pairs: list[str]) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([CONDITIONS, pairs], names=["condition", "pair"])
    parts = {}
    for key, values in similarities.items():
        r = np.array(values)
        columns = {"r_same": r[..., 0], "r_different": r[..., 1], "accuracy": oneshot.held_out(r)}
        parts[key] = pd.DataFrame({k: v.ravel() for k, v in columns.items()}, index).reset_index()
    return joined(parts)


def hangul(similarities: Mapping[Training, Any]) -> pd.DataFrame:
    """Each run's mean over its seeds."""
    runs: dict[str, list[Any]] = {}
    for (run, _), r in similarities.items():
        runs.setdefault(run, []).append(r)
    rows = [with_names(run, one_shot(np.array(r))) for run, r in runs.items()]
    return pd.concat(rows, ignore_index=True)


def one_shot(r: np.ndarray) -> pd.DataFrame:
    """A row for each condition and one for their mean. `r` is (seeds, conditions, pairs, 2).

    Each seed has its own threshold.
    """
    correct = np.stack(list(map(oneshot.held_out, r)), axis=1)  # conditions × seeds × pairs
    alone = r[:, :, None]
    table = pd.DataFrame(
        {
            "accuracy": correct.mean((1, 2)),
            "accuracy_own_threshold": np.mean(
                [[oneshot.held_out(each).mean() for each in seed] for seed in alone], axis=0
            ),
            "roc_area": np.mean([list(map(oneshot.roc_area, seed)) for seed in alone], axis=0),
            "human": list(HUMANS.values()),
        },
        pd.Index(CONDITIONS, name="condition"),
    )
    table.loc[ALL] = table.mean()
    low, high = np.clip(list(map(oneshot.interval, [*correct, correct.mean(0)])), 0, 1).T
    return table.assign(low=low, high=high, pairs=r.shape[2], seeds=len(r)).reset_index()
