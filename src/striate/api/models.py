"""Models as Python users give them: names, zoo entries, modules and arrays."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from inspect import isbuiltin
from pathlib import Path
from typing import Any, Self

from torch import nn

from striate.errors import InputError
from striate.extraction import extractor_for, networks
from striate.models.recipe import Recipe

ARRAYS = {"source": "features", "id": "arrays given in Python"}


@dataclass
class GivenModels:
    """Each has a zoo entry. A module, a function or arrays stand in for what it would load."""

    names: list[str] = field(default_factory=list)
    zoo: dict[str, Any] = field(default_factory=dict)  # as in a config
    modules: dict[str, Callable[..., Any]] = field(default_factory=dict)  # or what makes one
    arrays: dict[str, Mapping[str, Any]] = field(default_factory=dict)  # by model, then by layer

    @classmethod
    def of(cls, models: Any, zoo: Mapping[str, Any]) -> Self:
        """`zoo` holds further entries, and facts such as the `year` of those in `models`."""
        models = [models] if isinstance(models, str) else models
        if isinstance(models, Sequence) and all(isinstance(name, str) for name in models):
            models = {name: name for name in models}
        if not isinstance(models, Mapping) or not models:
            raise InputError(
                "Give the models as a list of names in the zoo, or as a dict from your own names "
                'to models, such as {"hmax": "hmax", "mine": my_module}.'
            )
        given = cls(list(models), dict(zoo))
        for name, model in models.items():
            if not (isinstance(model, str) and model == name):
                given.zoo[name] = given.entry_of(name, model) | zoo.get(name, {})
        return given

    def entry_of(self, name: str, model: Any) -> dict[str, Any]:
        if isinstance(model, str | Path):
            return {"like": str(model)}
        if (module := module_of(model)) is not None:
            self.modules[name] = module
            return module_entry(model)
        if isinstance(model, Mapping):
            if any(isinstance(model.get(key), str) for key in ("source", "like")):
                return dict(model)
            if not model or any(is_no_array(layer) for layer in model.values()):
                raise InputError(
                    f"Model '{name}' must be a zoo entry with a `source` or `like`, or a dict of "
                    f"arrays. Facts such as its year go into zoo={{'{name}': {{'year': 2024}}}}."
                )
        elif is_no_array(model):
            raise InputError(
                f"Model '{name}' is a {type(model).__name__}. Give a name in the zoo, a zoo entry, "
                "an nn.Module or its class, or its activations as arrays of images × units."
            )
        self.arrays[name] = model if isinstance(model, Mapping) else {"features": model}
        return dict(ARRAYS)


def is_no_array(value: Any) -> bool:
    return not (getattr(value, "shape", None) or isinstance(value, list))


def module_of(model: Any) -> Callable[..., Any] | None:
    """The module, or its class or a function that returns it: the model itself, or its `id`."""
    module = model.get("id") if isinstance(model, Mapping) else model
    return module if callable(module) and not isbuiltin(module) else None


def module_entry(model: Any) -> dict[str, Any]:
    """Of a model that has a `module_of`."""
    module, keys = module_of(model), dict(model) if isinstance(model, Mapping) else {}
    name = re.sub(r"\W", "", getattr(module, "__name__", type(module).__name__))
    return {"source": "python"} | keys | {"id": f"given in Python:{name}"}


def network_of(entry: Mapping[str, Any], module: Callable[..., Any] | None) -> Any:
    """Its `Extractor`, with its weights at hand."""
    if isinstance(module, nn.Module):
        return networks.Extractor.of_module(module, Recipe.of(entry))
    recipe = replace(Recipe.of(entry), function=module)
    if "trained_by" in entry and not Path(entry["weights"]).exists():
        raise InputError(f"It is not trained yet. Run `striate run --cores 1 {recipe.weights}`.")
    return extractor_for(recipe).obtain(recipe)
