"""The data sets, the zoo and a model's layers, as text for a terminal."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

from striate.datasets.catalogue import DEFAULT_ROIS, catalogue
from striate.datasets.kinds import dataset_of
from striate.errors import about
from striate.extraction import extractor_for
from striate.extraction.disk import activation_bytes, readable
from striate.models import zoo
from striate.models.recipe import Recipe

FACTS = ("year", "family", "training", "top1", "citation", "licence", "note")


def datasets() -> str:
    blocks = []
    for name, entry in catalogue().items():
        facts = {
            "ROI": ", ".join(entry.get("rois", DEFAULT_ROIS)),
            "other ROIs": ", ".join(entry.get("other_rois", [])),
            "cite": entry.get("citation") or dataset_of(entry).credit,
            "terms": entry.get("terms"),
        }
        rows = [[f"  {label}", text] for label, text in facts.items() if text]
        blocks.append(f"{name}: {entry['description']}\n{aligned(rows)}")
    return "\n\n".join([*blocks, "To run one: striate run --config dataset=cichy2014"])


def models(config: Mapping[str, Any]) -> str:
    entries = zoo_of(config)
    rows = [["model", *FACTS]]
    for name in entries:
        # The grid stands as the user wrote it, and adds no fact.
        entry = zoo.completed(zoo.without(zoo.resolve(name, entries), ["grid"]))
        rows.append([name, *(str(entry.get(fact, "-")) for fact in FACTS)])
    return aligned(rows)


def layers(name: str, config: Mapping[str, Any], images: int, every: bool) -> str:
    from striate.config import loading

    entry = loading.model_entry(name, zoo_of(config))
    with about(f"Model '{name}'"):
        recipe = Recipe.of(next(iter(zoo.expand(name, entry).values())))
        extractor = extractor_for(recipe)
        layouts = {} if every else extractor.layouts(recipe)
        shapes = {x: layouts[x].shape for x in layouts} or extractor.every_shape(recipe)
    units = {layer: prod(shape) for layer, shape in shapes.items()}

    def row(label: str, shape: str, units: dict[str, int]) -> list[str]:
        places = layouts[label].in_words() if shape and layouts else ""
        disk = readable(activation_bytes(units, images))
        return [label, shape, f"{sum(units.values()):,}", disk, places]

    return aligned(
        [
            ["layer", "shape", "units", f"disk for {images:,} images", "" if every else "places"],
            *(row(x, " × ".join(map(str, shapes[x])), {x: units[x]}) for x in shapes),
            row("total", "", units),
        ]
    )


def zoo_of(config: Mapping[str, Any]) -> dict[str, zoo.Entry]:
    if not config:
        return zoo.entries({})
    from striate.config import loading  # slower to import

    return loading.checked_zoo(loading.with_defaults(config))


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
