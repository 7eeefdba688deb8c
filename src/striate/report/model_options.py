"""What the methods say of a model's `grid` and `pool`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from striate.config.study import Study
from striate.errors import first_few
from striate.io.wording import listed
from striate.models.grid import as_text, count_settings
from striate.models.layers.layout import layouts_of


def grids(study: Study) -> Iterator[str]:
    entries = study.zoo.items()
    by_model = {entry.get("series", x): entry["grid"] for x, entry in entries if "grid" in entry}
    for model, grid in by_model.items():
        keys = listed(f"{key} ({', '.join(map(as_text, grid[key]))})" for key in grid)
        combined = f", in all {count_settings(grid)} combinations" if len(grid) > 1 else ""
        yield f"The settings of {model} varied {keys}{combined}."
    if by_model:
        yield (
            "Each layer at each setting counted as a layer of that one model, so settings were "
            "chosen together with layers."
        )


def base_layers(record: Mapping[str, Any]) -> dict[str, str]:
    """Each scored layer's name, without its setting."""
    settings = record.get("settings", {})
    return {name: settings[name]["layer"] if settings else name for name in record["units"]}


def pooling(study: Study, model: str, record: Mapping[str, Any]) -> Iterator[str]:
    """Clauses on what the entry's `pool` did to its layers."""
    settings, names = record.get("settings", {}), base_layers(record)
    by_pool = defaultdict(list)
    for layer, layout in layouts_of(record).items():
        pool = settings[layer]["pool"] if settings else study.recipe(model).pool
        by_pool[pool].append((names[layer], layout))
    shown = study.zoo[model].get("series", model)
    where = " in some settings" if len(by_pool) > 1 else ""
    if "cls" in by_pool:
        yield f"only the class token of {shown} was kept{where}"
    if sides := sorted(pool for pool in by_pool if isinstance(pool, int)):
        sizes = " or ".join(f"{side} × {side}" for side in sides)
        where = " in some settings" if len(sides) < len(by_pool) else ""
        layouts = [each for side in sides for each in by_pool[side]]
        whole = dict.fromkeys(name for name, layout in layouts if not layout.maps)
        vectors = f" (the vectors stayed whole: {first_few(whole, 10)})" if whole else ""
        may_be_tokens = any(each.inner > 1 for _, layout in layouts for each in layout.maps)
        tokens = ", without any class or register tokens" if may_be_tokens else ""
        yield f"each map of {shown} was averaged to at most {sizes} places{where}{tokens}{vectors}"
