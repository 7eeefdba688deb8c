"""A model's activations as arrays, without the workflow."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from striate.api.known_images import Activations, Files, KnownImages, image_paths, with_images
from striate.errors import InputError, about
from striate.extraction.running import BATCH_SIZE, Extraction, running
from striate.models import loading
from striate.models.preprocessing import Preprocessing
from striate.models.recipe import Recipe


def activations(
    model: str | Mapping[str, Any] | nn.Module,
    images: Files,
    layers: Sequence[str] | None = None,
    *,
    transform: Callable[[Any], Tensor] | None = None,
    crop: str = "none",
    degrees: float | None = None,
    device: str = "auto",
    batch_size: int = BATCH_SIZE,
) -> Activations:
    """Each layer's activations as images × units, by depth.

    `model` is a name in the zoo, a zoo entry or a module. `images` is a folder, whose images come
    in the order of `list_images`, or a list of files. `transform` takes a PIL image in RGB.
    The result is a dict of plain arrays, whose rows' ids are in its `stimuli`.
    """
    if crop not in ("none", "checkpoint"):
        raise InputError(f"crop is '{crop}', but must be 'none' or 'checkpoint'.")
    paths = image_paths(images)
    if not paths or batch_size < 1:
        raise InputError("Give at least one image, and a batch_size of at least 1.")
    subject = f"Model '{model}'" if isinstance(model, str) else "The model"
    chosen = model if isinstance(model, nn.Module) else recipe_of(model)
    patterns = [layers] if isinstance(layers, str) else layers
    with about(subject):
        if isinstance(chosen, nn.Module):
            module, view = chosen, Preprocessing(resize=256 if crop == "checkpoint" else 224)
        else:
            loaded, _ = loading.obtain(chosen)
            module, view = loaded.module, loaded.view(crop, degrees)
            patterns = patterns or loaded.recipe.layers
        with running(module, device) as target:
            run = Extraction(module, transform or view, paths, patterns, target, batch_size)
            arrays = {x.name: np.empty((len(paths), x.units), np.float32) for x in run.layers}
            run.fill(arrays)
    known = KnownImages.read(paths)
    return with_images(arrays, known.stimuli, dict.fromkeys(arrays, known))


def recipe_of(model: str | Mapping[str, Any]) -> Recipe:
    from striate.config.loading import (
        model_entry,  # a bare module needs neither YAML nor the schema
    )
    from striate.models.zoo import entries
    from striate.studies.scale.presets import weights

    own = {} if isinstance(model, str) else {"model": dict(model)}
    recipe = Recipe.of(model_entry(model if isinstance(model, str) else "model", entries(own)))
    if recipe.source == "features":
        raise InputError("Features need no extraction. Give their arrays to striate.score.")
    if recipe.weights == (path := weights({"preset": "cpu"})) and not Path(path).exists():
        raise InputError(f"CHMAX is not trained yet. Run `striate run --cores 1 {path}` first.")
    return recipe
