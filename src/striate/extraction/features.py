"""Activations that were computed elsewhere, copied into the order of the stimuli."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from striate.extraction import store
from striate.extraction.feature_files import open_features
from striate.io.files import require_unchanged, sha256, write_text
from striate.models.layers.layout import Layout, as_record
from striate.models.layers.pooling import layouts_by_shape, pooled_array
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
        checksum = (found or self.identify())["file"]
        return as_record(self.layouts(self.recipe)) | {"note": "", "source_sha256": checksum}

    def extract(
        self, images: Mapping[str, Path], path: Path, record: Mapping[str, Any], **settings: Any
    ) -> None:
        """Only the images' ids matter, and none of the settings."""
        stimuli, record = list(images), {**record, "recipe": asdict(self.recipe)}
        shapes = {name: layout.shape for name, layout in self.layouts(self.recipe).items()}
        with open_features(self.recipe) as features:
            rows = features.rows(stimuli)
            with store.create(path, stimuli, shapes, ROWS_AT_A_TIME, record) as file:
                for name, dataset in file.items():
                    values = features.layer(name)
                    for start in range(0, len(rows), ROWS_AT_A_TIME):
                        batch = np.array([values[k] for k in rows[start : start + ROWS_AT_A_TIME]])
                        batch = pooled_array(batch, pool) if (pool := self.recipe.pool) else batch
                        flat = batch.reshape(len(batch), -1).astype(np.float32)
                        dataset[start : start + len(batch)] = flat
        self.require_unchanged({"file": record["source_sha256"]})

    @staticmethod
    def layouts(recipe: Recipe) -> dict[str, Layout]:
        with open_features(recipe) as features:
            return layouts_by_shape(features.shapes, recipe.pool)

    @staticmethod
    def every_shape(recipe: Recipe) -> dict[str, tuple[int, ...]]:
        with open_features(replace(recipe, layers=None)) as features:
            return features.shapes
