"""`id` is file.py:function or package.module:function, which returns an nn.Module."""

from collections.abc import Callable
from inspect import signature

from torch import nn

from striate.errors import InputError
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
    try:
        signature(function).bind(**recipe.args)
    except TypeError as error:
        raise InputError(f"{recipe.id} does not take its `args` or `grid`: {error}.") from None
    module = function(**recipe.args)
    if not isinstance(module, nn.Module):
        raise InputError(f"{recipe.id} returns a {type(module).__name__}, not an nn.Module.")
    return module
