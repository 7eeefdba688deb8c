"""Activations that were computed elsewhere, copied into the order of the stimuli."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from striate.extraction import store
from striate.extraction.feature_files import open_features
from striate.io.files import require_unchanged, sha256, write_text
from striate.models.recipe import Recipe

ROWS_AT_A_TIME = 32


@dataclass(frozen=True)
class Extractor:
    recipe: Recipe

    @property
    def file(self) -> Path:
        return Path(self.recipe.id).expanduser()

    @classmethod
    def obtain(cls, recipe: Recipe) -> Self:
        return cls(recipe)

    def save(self, path: Path) -> None:
        write_text(path, "")  # there are no weights

    @classmethod
    def restore(cls, recipe: Recipe, path: Path) -> Self:
        return cls(recipe)

    def identify(self, earlier: object = None) -> dict[str, Any]:
        with open_features(self.recipe) as features:
            return {"file": sha256(self.file), "ids": features.ids}

    def require_unchanged(self, earlier: Mapping[str, Any]) -> None:
        require_unchanged(self.file, earlier["file"])

    def describe(self, found: Mapping[str, Any] | None = None) -> dict[str, Any]:
        units = {name: math.prod(shape) for name, shape in self.shapes(self.recipe).items()}
        return {"units": units, "note": "", "source_sha256": (found or self.identify())["file"]}

    def extract(
        self, images: Mapping[str, Path], path: Path, record: Mapping[str, Any], **settings: Any
    ) -> None:
        """Only the images' ids matter, and none of the settings."""
        stimuli, record = list(images), {**record, "recipe": asdict(self.recipe)}
        with open_features(self.recipe) as features:
            rows = features.rows(stimuli)
            with store.create(path, stimuli, features.shapes, ROWS_AT_A_TIME, record) as file:
                for name, dataset in file.items():
                    values = features.layer(name)
                    for start in range(0, len(rows), ROWS_AT_A_TIME):
                        batch = [np.ravel(values[k]) for k in rows[start : start + ROWS_AT_A_TIME]]
                        dataset[start : start + len(batch)] = np.array(batch, dtype=np.float32)
        self.require_unchanged({"file": record["source_sha256"]})

    @staticmethod
    def shapes(recipe: Recipe, every: bool = False) -> dict[str, tuple[int, ...]]:
        with open_features(recipe) as features:
            return features.shapes
