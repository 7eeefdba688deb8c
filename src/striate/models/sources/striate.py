"""`id` names one of Striate's own models, such as hmax:Hmax."""

from importlib import import_module

from torch import nn

from striate.models.built_in import BUILT_IN
from striate.models.preprocessing import DEFAULT, Preprocessing
from striate.models.recipe import Recipe


def build(recipe: Recipe, download: bool) -> tuple[nn.Module, Preprocessing]:
    file, _, name = recipe.id.partition(":")
    code = import_module(f"striate.models.{BUILT_IN[file].module}")
    module = getattr(code, name)(**recipe.args)
    is_network = next(module.parameters(), None) is not None
    return module, DEFAULT if is_network else Preprocessing(mean=0, std=1)
