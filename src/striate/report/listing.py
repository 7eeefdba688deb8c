"""The zoo and a model's layers, as text for a terminal."""

from collections.abc import Sequence
from math import prod
from pathlib import Path

from striate.config import loading
from striate.errors import about
from striate.extraction import extractor_for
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
    entry = loading.model_entry(name, zoo_of(configfile))
    with about(f"Model '{name}'"):
        entry = next(iter(zoo.expand(name, entry).values()))
        recipe = Recipe.of(zoo.without(entry, ["layers"]) if every else entry)
        shapes = extractor_for(recipe).shapes(recipe, every)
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


def zoo_of(configfile: Path | None) -> dict[str, zoo.Entry]:
    if configfile is None and not FOLDER_CONFIG.exists():
        return zoo.entries({})
    return loading.checked_zoo(loading.with_defaults(loading.read(configfile or FOLDER_CONFIG)))


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
