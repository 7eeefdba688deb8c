"""The zoo and a model's layers, as text for a terminal."""

from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import Any

from striate.errors import about
from striate.extraction.disk import activation_bytes, readable
from striate.models import zoo
from striate.models.recipe import Recipe
from striate.project import FOLDER_CONFIG

FACTS = ("year", "family", "training", "top1", "citation", "licence", "note")


def models(configfile: Path | None) -> str:
    entries = zoo_of(configfile)
    rows = [["model", *FACTS]]
    for name in entries:
        entry = zoo.completed(zoo.resolve(name, entries))
        rows.append([name, *(str(entry.get(fact, "-")) for fact in FACTS)])
    return aligned(rows)


def layers(name: str, configfile: Path | None, images: int, every: bool) -> str:
    from striate.config.loading import model_entry

    entry = model_entry(name, zoo_of(configfile))
    with about(f"Model '{name}'"):
        shapes = layer_shapes(next(iter(zoo.expand(name, entry).values())), every)
    units = {layer: prod(shape) for layer, shape in shapes.items()}

    def row(label: str, shape: str, units: dict[str, int]) -> list[str]:
        return [label, shape, f"{sum(units.values()):,}", readable(activation_bytes(units, images))]

    return aligned(
        [
            ["layer", "shape", "units", f"disk for {images:,} images"],
            *(row(x, " × ".join(map(str, shapes[x])), {x: units[x]}) for x in shapes),
            row("total", "", units),
        ]
    )


def layer_shapes(entry: dict[str, Any], every: bool) -> dict[str, tuple[int, ...]]:
    """The architecture is enough, so no weights are downloaded."""
    from striate.extraction import feature_files
    from striate.extraction.running import running
    from striate.models import loading

    recipe = Recipe.of(zoo.without(entry, ["layers"] * every))
    if recipe.source == "features":
        with feature_files.open_features(recipe) as file:
            return file.shapes
    model = loading.build(recipe, download=False)
    loading.learn_from_photographs(model)
    with running(model.module, "cpu"):
        return {layer.name: layer.shape for layer in model.layers(every)}


def zoo_of(configfile: Path | None) -> dict[str, zoo.Entry]:
    if configfile is None and not FOLDER_CONFIG.exists():
        return zoo.entries({})
    from striate.config import loading as config  # slower to import

    return config.checked_zoo(config.with_defaults(config.read(configfile or FOLDER_CONFIG)))


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
