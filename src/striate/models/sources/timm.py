"""`id` is a timm name, such as resnet18.a1_in1k."""

import sys
from typing import Any

import timm
import torch
from torch import Tensor, nn

from striate.errors import InputError, suggest
from striate.models.preprocessing import Preprocessing
from striate.models.recipe import Recipe


def build(recipe: Recipe, download: bool) -> tuple[nn.Module, Preprocessing]:
    args = dict(recipe.args)
    if ":" not in recipe.id:  # timm's prefixes for a repository or folder
        known = timm.list_models() + timm.list_pretrained()
        if recipe.id not in known:
            raise InputError(f"timm has no model '{recipe.id}'. {suggest(recipe.id, known)}")
        if recipe.size and timm.get_pretrained_cfg_value(recipe.id, "fixed_input_size"):
            args.setdefault("img_size", recipe.size)
    module: Any = timm.create_model(recipe.id, pretrained=download, **args)
    head = module.pretrained_cfg["num_classes"]
    if download and args.get("num_classes", head) not in (0, head):
        raise InputError(f"Its head has {head} classes. timm would make another at random.")
    data = timm.data.resolve_model_data_config(module)
    size = data["input_size"][-1]
    preprocessing = Preprocessing(
        size, int(size / data["crop_pct"]), data["mean"], data["std"], data["interpolation"]
    )
    if args.get("in_chans", data["input_size"][0]) == 1:
        if download and data["input_size"][0] != 1 and not begins_with_convolution(module):
            raise InputError("For one channel timm would make a random stem. Remove `in_chans`.")
        preprocessing = preprocessing.in_grey()
    module = module.to(memory_format=torch.channels_last)
    return module, preprocessing.at_size(args.get("img_size", size))


def begins_with_convolution(module: Any) -> bool:
    """Only then can timm fit trained weights to one channel, by summing them over the colours."""
    names = module.pretrained_cfg.get("first_conv") or []
    paths = [names] if isinstance(names, str) else names
    return bool(paths) and all(module.get_submodule(path).weight.ndim == 4 for path in paths)


def adapt(recipe: Recipe, module: nn.Module, state: dict[str, Tensor]) -> dict[str, Tensor]:
    """At another input size, a file's position embeddings are resampled as the hub's are."""
    resample = getattr(sys.modules[type(module).__module__], "checkpoint_filter_fn", None)
    resized = recipe.size or "img_size" in recipe.args
    return resample(state, module) if resample and resized else state
