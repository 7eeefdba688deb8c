"""A zoo model on its way to a file of activations, in two steps.

`prepare` needs the network but no stimuli, and finds out whatever is wrong with the model.
`extract` needs no network.
"""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from striate.errors import InputError
from striate.extraction import store
from striate.extraction.identity import has_changed, identify
from striate.extraction.running import Extraction, running
from striate.io.files import FORMAT_VERSION, REMAKE, atomic, sha256
from striate.models import checkpoints, loading
from striate.models.recipe import Recipe


def prepare(
    recipe: Recipe, path: Path, earlier: dict[str, Any] | None = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Stores what had to be downloaded or learned. Returns the model's description and identity.

    `earlier` is its identity from the last time.
    """
    model, obtained = loading.obtain(recipe)
    found = identify(model, earlier)
    with atomic(path) as partial, partial.open("wb") as file:
        torch.save({"format_version": FORMAT_VERSION, "checkpoint": obtained}, file)
    description = {
        "units": found["units"],
        "note": loading.caveat(model),
        "weights_sha256": sha256(recipe.weights_file) if recipe.weights_file else found["tensors"],
        "source_sha256": recipe.origin.file and sha256(recipe.origin.file),
    }
    return description, found


def restore(recipe: Recipe, prepared: Path) -> loading.Model:
    try:
        obtained = checkpoints.read(prepared)["checkpoint"]
    except InputError as error:
        raise InputError(f"{prepared} is damaged. {REMAKE}") from error
    return loading.load(recipe, obtained)


def extract(
    recipe: Recipe,
    prepared: Path,
    stimuli: Mapping[str, Path],
    path: Path,
    description: Mapping[str, Any],
    *,
    crop: str,
    degrees: float | None,
    device: str,
    batch_size: int,
    identity: dict[str, Any] | None = None,
) -> None:
    """Writes the activations, with the description and how they came about."""
    model = restore(recipe, prepared)
    if identity and has_changed(model, identity):
        raise InputError(
            "It is not the model that it was when the run began. If its files were being written, "
            "run the same command again. If it draws random numbers, give its generator a seed."
        )
    view = model.view(crop, degrees)
    with running(model.module, device) as target:
        run = Extraction(model.module, view, [*stimuli.values()], recipe.layers, target, batch_size)
        record = {
            **description,
            "recipe": asdict(recipe),
            "preprocessing": asdict(view),
            "device": torch.cuda.get_device_name(target) if target.type == "cuda" else "cpu",
        }
        shapes = {layer.name: layer.shape for layer in run.layers}
        with store.create(path, [*stimuli], shapes, run.batch_size, record) as datasets:
            run.fill(datasets)
