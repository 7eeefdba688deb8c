"""`id` names one of Striate's own models, such as hmax:Hmax."""

from dataclasses import replace
from importlib import import_module
from inspect import signature

from torch import nn

from striate.errors import InputError
from striate.models.preprocessing import DEFAULT, Preprocessing
from striate.models.recipe import Recipe
from striate.models.sources.python import call_with_args


def build(recipe: Recipe, download: bool) -> tuple[nn.Module, Preprocessing]:
    facts = recipe.origin.built_in
    assert facts is not None
    network = getattr(import_module(f"striate.models.{facts.module}"), facts.network)
    if recipe.size and "size" in signature(network).parameters:  # which is always the input's
        recipe = replace(recipe, args={"size": recipe.size} | recipe.args)
    module = call_with_args(network, recipe)
    if next(module.parameters(), None) is None:  # hand-built, for pixels from 0 to 1
        return module, Preprocessing(mean=0, std=1)
    if download:
        raise InputError("It needs `weights:`, or `pretrained: false`.")
    return module, DEFAULT
