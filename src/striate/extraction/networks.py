"""The activations of a network, which Striate runs on the images."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from striate.errors import InputError
from striate.extraction import identity, store
from striate.extraction.running import BATCH_SIZE, Extraction, running
from striate.io import torch_files
from striate.io.files import sha256
from striate.models import loading
from striate.models.recipe import Recipe


@dataclass(frozen=True)
class Extractor:
    model: loading.Model
    checkpoint: Any = None  # what had to be downloaded or learned

    @classmethod
    def obtain(cls, recipe: Recipe) -> Self:
        return cls(*loading.obtain(recipe))

    def save(self, path: Path) -> None:
        torch_files.write(path, {"checkpoint": self.checkpoint})

    @classmethod
    def restore(cls, recipe: Recipe, path: Path) -> Self:
        return cls(loading.load(recipe, torch_files.read(path)["checkpoint"]))

    def identify(self, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
        return identity.identify(self.model, earlier)

    def require_unchanged(self, earlier: dict[str, Any]) -> None:
        if identity.has_changed(self.model, earlier):
            raise InputError(
                "It is not the model that it was when the run began. If its files were being "
                "written, run the same command again. If it draws random numbers, give its "
                "generator a seed."
            )

    def describe(self, found: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """What `identify` has `found` need not be found again."""
        model, recipe = self.model, self.model.recipe
        if found is None:
            tensors = identity.tensors(model)
            with running(model.module, "cpu"):
                found = {"tensors": tensors, "units": {x.name: x.units for x in model.layers()}}
        weights, source = recipe.weights_file, recipe.origin.file
        return {
            "units": found["units"],
            "note": loading.caveat(model),
            "weights_sha256": sha256(weights) if weights else found["tensors"],
            "source_sha256": sha256(source) if source else None,
        }

    @contextmanager
    def extraction(
        self,
        images: Sequence[Path],
        *,
        crop: str = "none",
        degrees: float | None = None,
        device: str = "auto",
        batch_size: int = BATCH_SIZE,
        transform: Callable[[Any], torch.Tensor] | None = None,
    ) -> Iterator[Extraction]:
        """Ready to fill arrays. A `transform` takes the place of the model's preprocessing."""
        module, view = self.model.module, transform or self.model.view(crop, degrees)
        with running(module, device) as target:
            yield Extraction(module, view, images, self.model.recipe.layers, target, batch_size)

    def extract(
        self, images: Mapping[str, Path], path: Path, record: Mapping[str, Any], **settings: Any
    ) -> None:
        """`settings` are those of `extraction`. The file keeps the `record`, and what was done."""
        with self.extraction(list(images.values()), **settings) as run:
            view: Any = run.transform
            device = torch.cuda.get_device_name(run.device) if run.device.type == "cuda" else "cpu"
            done = {
                "recipe": asdict(self.model.recipe),
                "preprocessing": asdict(view),
                "device": device,
            }
            shapes = {layer.name: layer.shape for layer in run.layers}
            with store.create(
                path, list(images), shapes, run.batch_size, {**record, **done}
            ) as file:
                run.fill(file)

    def filters(self) -> list[np.ndarray]:
        """Some of the first stage's, if it is one of the built-in models that show theirs."""
        module: Any = self.model.module
        return [field.numpy(force=True) for field in module.receptive_fields()]

    @staticmethod
    def shapes(recipe: Recipe, every: bool) -> dict[str, tuple[int, ...]]:
        model = loading.build(recipe, download=False)
        loading.learn_from_photographs(model)
        with running(model.module, "cpu"):
            return {layer.name: layer.shape for layer in model.layers(every)}
