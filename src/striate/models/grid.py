"""A zoo entry's `grid`. Each combination of its values is a setting of the model.

Every setting's layers are layers of that one model, so a setting is chosen just as a layer is.
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from striate.errors import InputError, about
from striate.models.recipe import Recipe

MOST_SETTINGS = 500
# The keys of an entry that a grid may vary besides the arguments, with the values that they take.
ENTRY_KEYS = {
    "size": "whole numbers from 8 to 2048",
    "pool": "whole numbers from 1, or cls",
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
    grid, settings = recipe.grid or {}, []
    targets = {key: target(key, own_arguments) for key in grid}
    if len(set(targets.values())) < len(grid):
        raise InputError("Its `grid` names one thing in two ways. Remove one.")
    for combination in product(*grid.values()):
        values, changes = dict(zip(grid, combination, strict=True)), {"args": dict(recipe.args)}
        for key, (is_argument, name) in targets.items():
            if not is_argument:
                require_fit(name, values[key])
            (changes["args"] if is_argument else changes)[name] = values[key]
        settings.append(Setting(values, replace(recipe, grid=None, **changes)))  # type: ignore[arg-type]
    return settings


def target(key: str, own_arguments: Collection[str] = ()) -> tuple[bool, str]:
    """Whether a key of a grid is an argument or else a key of the entry, and its name there."""
    if key.startswith(("args.", "entry.")):
        return key.startswith("args."), key.partition(".")[2]
    return key not in ENTRY_KEYS or key in own_arguments, key


def require_fit(key: str, value: Any) -> None:
    if key not in ENTRY_KEYS:
        raise InputError(f"Of an entry's keys, `grid` can vary {', '.join(ENTRY_KEYS)}; not {key}.")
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


def count_settings(grid: Mapping[str, Sequence[Any]]) -> int:
    return math.prod(map(len, grid.values()))


def checked_grid(grid: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    """With its numbers as plain ones, if it is small enough and no value comes twice."""
    if (count := count_settings(grid)) > MOST_SETTINGS:
        raise InputError(
            f"Its `grid` has {count:,} combinations, and the limit is {MOST_SETTINGS}. Give it "
            "fewer values."
        )
    numbers = {key: list(map(as_number, values)) for key, values in grid.items()}
    for key, values in numbers.items():
        if len(set(map(as_text, values))) < len(values):
            raise InputError(
                f"`{key}` in its `grid` has values that read the same: "
                f"{', '.join(map(as_text, values))}. Keep one of each."
            )
    return numbers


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
