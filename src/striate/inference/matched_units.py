"""What each voxel matched under `match_voxels`: its unit's layer, channel and place."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from striate.inference.evidence import Evidence
from striate.metrics.layer_scores import NO_UNIT
from striate.models.layers.layout import Layout, layouts_of

METRIC = "match_voxels"
COLUMNS = {
    "matched_layer": "string",
    "matched_unit": "Int64",
    "matched_folds": "Int64",
    "matched_channel": "Int64",
    "matched_x": "float",
    "matched_y": "float",
}
MAPPED = ["matched_folds", "matched_channel", "matched_x", "matched_y"]  # worth seeing on a brain

Record = Mapping[str, Any]  # of a model's extraction


def matched_units(evidence: Evidence, subject: str, record: Record) -> pd.DataFrame:
    """A row for each voxel. What is not known is missing, as all is in results before 0.5."""
    table = pd.DataFrame(index=range(len(evidence.voxels[subject])), columns=list(COLUMNS))
    if subject in evidence.matched:
        layer, (unit, folds) = evidence.best_layer, evidence.matched[subject]
        table = table.assign(matched_layer=layer, matched_unit=unit, matched_folds=folds)
        table = table.assign(**places(layouts_of(record).get(layer), unit, view_of(record, layer)))
        table = table.where(table["matched_unit"] != NO_UNIT)
    return table.astype(COLUMNS)


def places(layout: Layout | None, units: np.ndarray, view: Record | None) -> dict[str, np.ndarray]:
    # A vector from elsewhere may be a flattened map, so its units need not be channels.
    if layout is None or not (view or layout.maps):
        return {}
    found = layout.locate(units)
    if view is None:  # features from elsewhere, whose network may have seen any part of the image
        return {"matched_channel": found.channel}
    x, y = (in_the_image(each, view["size"], view["resize"]) for each in (found.x, found.y))
    return {"matched_channel": found.channel, "matched_x": x, "matched_y": 0 - y}


def view_of(record: Record, layer: str) -> Record | None:
    return record.get("preprocessing_by_layer", {}).get(layer, record.get("preprocessing"))


def in_the_image(place: np.ndarray, size: int, resize: int) -> np.ndarray:
    """From a share of the input's side to the distance from the image's centre, in longer sides.

    It undoes `Preprocessing`, which pads the image to a square of `resize` pixels, and then crops
    or pads that about its centre to `size`.
    """
    return (place * size - round((size - resize) / 2)) / resize - 0.5


def of_all_voxels(
    evidence: Mapping[str, Mapping[str, Evidence]], records: Mapping[str, Record]
) -> pd.DataFrame:
    """With each voxel's model and score, for the figure. `evidence` is by model, then by metric."""
    tables = [
        matched_units(own[METRIC], subject, records[model]).assign(model=model, **{METRIC: scores})
        for model, own in evidence.items()
        if METRIC in own
        for subject, scores in own[METRIC].voxels.items()
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
