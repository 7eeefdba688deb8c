"""The input that a model gets: its source's, as its recipe changes it, in colour or in grey."""

import logging
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from striate.errors import InputError
from striate.models.layers.forward import failure
from striate.models.preprocessing import Preprocessing
from striate.models.recipe import Recipe

log = logging.getLogger(__name__)


def preprocessing_of(module: nn.Module, recipe: Recipe, default: Preprocessing) -> Preprocessing:
    stated = {key: value for key in ("mean", "std") if (value := getattr(recipe, key)) is not None}
    chosen = replace(default.at_size(recipe.size or default.size), **stated)
    # As in torchvision's Normalize, a list has a number for each channel.
    is_stated_grey = any(np.shape(value) == (1,) for value in stated.values())
    is_users = recipe.origin.is_users_code
    if not (chosen.grey or is_stated_grey or (is_users and takes_only_grey(module, chosen))):
        return chosen
    for key, value in stated.items():
        if len(np.unique(value)) > 1:
            raise InputError(
                f"It takes grey images, but its `{key}` differs between colours. Give one number."
            )
    grey = chosen.in_grey()
    if is_users and not stated:
        log.warning(
            "The network has one input channel, so it gets (grey − %.3f) / %.3f, with grey from 0 "
            "to 1. If it was trained otherwise, set `mean` and `std`.",
            grey.mean,
            grey.std,
        )
    return grey


def takes_only_grey(module: nn.Module, in_colour: Preprocessing) -> bool:
    """Its weights cannot tell, since a network may itself turn colour to grey, or the reverse."""
    error = failure(module, torch.stack([in_colour.extremes()] * 2))
    if error is None:
        return False
    # If its size is wrong too, grey also fails, but with the error that tells what to change.
    if "to have 1 channels" in str(error):
        return True
    return failure(module, torch.stack([in_colour.in_grey().extremes()] * 2)) is None
