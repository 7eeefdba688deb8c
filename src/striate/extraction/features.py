"""A user's file of features on its way to a file of activations, in the two steps of a model."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from striate.extraction import store
from striate.extraction.feature_files import open_features
from striate.io.files import require_unchanged, sha256, write_text
from striate.models.recipe import Recipe

ROWS_AT_A_TIME = 32


def prepare(
    recipe: Recipe, path: Path, earlier: object = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The description and identity of the features. They have no weights, so `path` stays empty."""
    with open_features(recipe) as features:
        units = {name: math.prod(shape) for name, shape in features.shapes.items()}
    write_text(path, "")
    checksum = sha256(Path(recipe.id).expanduser())
    description = {"units": units, "note": "", "source_sha256": checksum}
    return description, {"file": checksum, "ids": features.ids}


def copy(recipe: Recipe, stimuli: list[str], path: Path, description: Mapping[str, Any]) -> None:
    record = {**description, "recipe": asdict(recipe)}
    with open_features(recipe) as features:
        rows = features.rows(stimuli)
        with store.create(path, stimuli, features.shapes, ROWS_AT_A_TIME, record) as file:
            for name, dataset in file.items():
                values = features.layer(name)
                for start in range(0, len(rows), ROWS_AT_A_TIME):
                    batch = [np.ravel(values[row]) for row in rows[start : start + ROWS_AT_A_TIME]]
                    dataset[start : start + len(batch)] = np.array(batch, dtype=np.float32)


def extract(
    recipe: Recipe,
    prepared: Path,
    stimuli: Mapping[str, Path],
    path: Path,
    description: Mapping[str, Any],
    *,
    identity: dict[str, Any],
    **settings: Any,
) -> None:
    """As a model's `extract`, whose settings do not apply."""
    copy(recipe, list(stimuli), path, description)
    require_unchanged(Path(recipe.id).expanduser(), identity["file"])
