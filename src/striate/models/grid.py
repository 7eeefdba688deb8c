"""A zoo entry's `grid`. Each combination of its values is a setting of the model.

Every setting's layers are layers of that one model, so a setting is chosen just as a layer is.
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from striate.errors import InputError, about
from striate.models.recipe import Recipe

MOST_SETTINGS = 500
# The keys of an entry that a grid may vary besides the arguments, with the values that they take.
ENTRY_KEYS = {
    "size": "whole numbers from 8 to 2048",
    "pool": "whole numbers from 1, cls or none",
    "degrees": "positive numbers",
}


@dataclass(frozen=True)
class Setting:
    values: Mapping[str, Any]  # under the grid's keys; none if there is no grid
    recipe: Recipe  # with these values in the place of the grid

    @property
    def label(self) -> str:
        return " ".join(f"{key}={as_text(value)}" for key, value in self.values.items())

    def name(self, layer: str) -> str:
        """Of one of this setting's layers, among all of the model's."""
        return f"{layer} [{self.label}]" if self.values else layer

    def as_record(self) -> dict[str, Any]:
        values = {key: as_cell(value) for key, value in self.values.items()}
        used = {key: getattr(self.recipe, key) for key in ENTRY_KEYS}
        return {"label": self.label, "values": values} | used


def about_setting(setting: Setting) -> AbstractContextManager[None]:
    """Names the setting in any error that is raised meanwhile."""
    return about(f"With {setting.label}") if setting.values else nullcontext()


def settings_of(recipe: Recipe, own_arguments: Collection[str] = ()) -> list[Setting]:
    """The last key varies fastest. A key among `own_arguments` is none of the entry's."""
    grid, settings = dict(recipe.grid or {}), []
    targets = {key: target(key, own_arguments) for key in grid}
    if len(set(targets.values())) < len(grid):
        raise InputError("Its `grid` names one thing in two ways. Remove one.")
    for key, (is_argument, name) in targets.items():
        if not is_argument:
            grid[key] = [fitting(name, value) for value in grid[key]]
        require_distinct(key, grid[key])
    for combination in product(*grid.values()):
        values, changes = dict(zip(grid, combination, strict=True)), {"args": dict(recipe.args)}
        for key, (is_argument, name) in targets.items():
            (changes["args"] if is_argument else changes)[name] = values[key]
        settings.append(Setting(values, replace(recipe, grid=None, **changes)))  # type: ignore[arg-type]
    return settings


def target(key: str, own_arguments: Collection[str] = ()) -> tuple[bool, str]:
    """Whether a key of a grid is an argument or else a key of the entry, and its name there."""
    if key.startswith(("args.", "entry.")):
        return key.startswith("args."), key.partition(".")[2]
    return key not in ENTRY_KEYS or key in own_arguments, key


def fitting(key: str, value: Any) -> Any:
    """One of the grid's values for a key of the entry, if that key takes it."""
    if key not in ENTRY_KEYS:
        raise InputError(f"Of an entry's keys, `grid` can vary {', '.join(ENTRY_KEYS)}; not {key}.")
    value = as_meant(key, value)
    is_whole = type(value) is int
    fits = {
        "size": is_whole and 8 <= value <= 2048,
        "pool": value == "cls" or (is_whole and value >= 1),
        "degrees": type(value) in (int, float) and 0 < value < math.inf,
    }
    if value is not None and not fits[key]:
        raise InputError(
            f"`{key}` in its `grid` takes {ENTRY_KEYS[key]}, not {value!r}. If you mean an "
            f"argument of the model's own, write `args.{key}`."
        )
    return value


def as_meant(key: str, value: Any) -> Any:
    """For one of `ENTRY_KEYS`. Layers' names spell null as none, and 2.0 as 2."""
    value = as_number(value)
    if isinstance(value, str) and value.lower() in ("none", "null"):
        return None
    is_whole = isinstance(value, float) and value.is_integer()
    return int(value) if is_whole and key != "degrees" else value


def require_distinct(key: str, values: Sequence[Any]) -> None:
    if len(set(map(as_text, values))) < len(values):
        raise InputError(
            f"`{key}` in its `grid` has values that read the same: "
            f"{', '.join(map(as_text, values))}. Keep one of each."
        )


def tidied(entry: Mapping[str, Any]) -> dict[str, Any]:
    """An unchecked entry, with its `grid` and the keys that a grid can vary as they are meant."""
    entry = dict(entry)
    for key in (key for key in ENTRY_KEYS if key in entry):
        entry[key] = as_meant(key, entry[key])
        if isinstance(values := with_brackets(entry[key]), list):
            raise InputError(
                f"`{key}` takes one value. To try several, write "
                f"`grid: {{{key}: [{', '.join(map(as_text, values))}]}}` in its place."
            )
    if isinstance(grid := entry.get("grid"), Mapping):
        # YAML reads {size: 32, 64} as two keys, the second without a value.
        if stray := [key for key, values in grid.items() if values is None]:
            raise InputError(
                f"Its `grid` has {stray[0]!r} as a key without values. Put each key's values in "
                "square brackets, as in `grid: {size: [32, 64]}`."
            )
        entry["grid"] = {key: with_brackets(values) for key, values in grid.items()}
    return {key: value for key, value in entry.items() if value is not None}


def with_brackets(values: Any) -> Any:
    """Several values as a list, even if the brackets were left off. Anything else as it is."""
    import yaml  # extraction needs this module, but no YAML

    if isinstance(values, str) and "," in values:
        with suppress(yaml.YAMLError):
            return yaml.safe_load(f"[{values}]")
    is_several = isinstance(values, tuple | range) or getattr(values, "ndim", 0) == 1
    return list(values) if is_several else values


def count_settings(grid: Mapping[str, Sequence[Any]]) -> int:
    return math.prod(map(len, grid.values()))


def checked_grid(grid: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    """With its numbers as plain ones, if it is small enough."""
    if (count := count_settings(grid)) > MOST_SETTINGS:
        raise InputError(
            f"Its `grid` has {count:,} combinations, and the limit is {MOST_SETTINGS}. Give it "
            "fewer values."
        )
    return {key: list(map(as_number, values)) for key, values in grid.items()}


def as_number(value: Any) -> Any:
    """YAML takes 1e-3 for text, and NumPy has numbers of its own."""
    if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d*)?[eE][-+]?\d+", value):
        return float(value)
    return value.item() if getattr(value, "shape", None) == () else value


def as_text(value: Any) -> str:
    """For a layer's name, in which HDF5 allows no slash, and a list of layers no comma."""
    if isinstance(value, list | tuple):
        return f"({' '.join(map(as_text, value))})"
    if isinstance(value, bool | None):
        return str(value).lower()
    text = f"{value:g}" if isinstance(value, float) else getattr(value, "__name__", str(value))
    return " ".join(text.replace("/", "_").replace(",", " ").split())


def as_cell(value: Any) -> Any:
    """For a table: a number or truth value as it is, and anything else as text."""
    return value if isinstance(value, int | float | None) else as_text(value)
