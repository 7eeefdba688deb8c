"""The columns that tell which setting of a model's grid a layer belongs to."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

PREFIX = "grid_"  # of the column for each key of a grid


def with_settings(
    table: pd.DataFrame, layer: str, descriptions: Mapping[str, Mapping[str, Any]]
) -> pd.DataFrame:
    """Adds `base_layer`, `setting` and the values, for the layers in the column named `layer`.

    Without any grid the table stays as it is.
    """
    rows = {
        (model, name): {"base_layer": setting["layer"], "setting": setting["label"]}
        | {PREFIX + key: value for key, value in setting["values"].items()}
        for model, description in descriptions.items()
        for name, setting in description.get("settings", {}).items()
    }
    if not rows:
        return table
    columns = dict.fromkeys(column for row in rows.values() for column in row)
    found = [rows.get(key, {}) for key in zip(table["model"], table[layer], strict=True)]
    # As objects, so that a whole number is written as one beside another model's empty cell.
    cells = pd.DataFrame(found, columns=list(columns), dtype=object)
    return table.assign(**{column: cells[column].to_numpy() for column in columns})


def varied(scores: pd.DataFrame) -> list[str]:
    """The columns of one model's grid."""
    return [x for x in scores if x.startswith(PREFIX) and scores[x].notna().any()]


def at_best_setting(scores: pd.DataFrame, best_layers: pd.Series) -> pd.DataFrame:
    """Of a model with a grid, only the rows of each metric's best setting, under the base layers.

    `best_layers` is by model and metric. The new column `is_best` marks their rows.
    """
    best = scores.join(best_layers.rename("best"), on=["model", "metric"])["best"]
    scores = scores.assign(is_best=scores["layer"] == best)
    if "setting" not in scores:
        return scores
    by_setting = scores.groupby(["model", "metric", "setting"], dropna=False)["is_best"]
    kept = scores[by_setting.transform("any") | scores["setting"].isna() | best.isna()]
    return kept.assign(layer=kept["base_layer"].fillna(kept["layer"]))
