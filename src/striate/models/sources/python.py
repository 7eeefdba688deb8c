"""`id` is file.py:function or package.module:function, which returns an nn.Module."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any

from torch import nn

from striate.errors import InputError, suggest
from striate.io.users_code import load_function
from striate.models.preprocessing import DEFAULT, Preprocessing
from striate.models.recipe import Recipe


def build(recipe: Recipe, download: bool) -> tuple[nn.Module, Preprocessing]:
    return call_with_args(function_of(recipe), recipe), DEFAULT


def function_of(recipe: Recipe) -> Callable[..., object]:
    return recipe.function or load_function(recipe.id)


def arguments(recipe: Recipe) -> set[str]:
    return set(signature(function_of(recipe)).parameters)


def call_with_args(function: Callable[..., object], recipe: Recipe) -> nn.Module:
    parameters = signature(function).parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    if not takes_any and (unknown := [key for key in recipe.args if key not in parameters]):
        hint = suggest(unknown[0], parameters) if parameters else "It takes none."
        raise unknown_argument(recipe, unknown[0], hint)
    args = {key: as_declared(value, parameters.get(key)) for key, value in recipe.args.items()}
    try:
        signature(function).bind(**args)
    except TypeError as error:
        raise InputError(f"{recipe.maker} cannot be called with its `args`: {error}.") from None
    module = function(**args)
    if not isinstance(module, nn.Module):
        raise InputError(f"{recipe.maker} returns a {type(module).__name__}, not an nn.Module.")
    return module


def as_declared(value: Any, parameter: Parameter | None) -> Any:
    """4.0 is 4 to an argument that is annotated as an int."""
    is_whole = isinstance(value, float) and value.is_integer()
    return int(value) if is_whole and parameter and parameter.annotation in (int, "int") else value


def unknown_argument(recipe: Recipe, name: str, hint: str = "") -> InputError:
    message = f"Its `args` or `grid` has '{name}', which is no argument of {recipe.maker}. {hint}"
    return InputError(message.strip())
