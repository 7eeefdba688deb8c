"""From a model and images to activations: for each layer, images × units.

A source of models names its `extractor`, a module here whose `Extractor` has these methods:

- `obtain(recipe)` downloads or learns what the model needs, and `save(path)` keeps that for
  `restore(recipe, path)`, which needs no internet.
- `identify(earlier)` tells what the model is, and `require_unchanged(identity)` that it still is.
- `describe()` finds out whatever is wrong with the model, without any stimuli.
- `extract(images, path, record, **settings)` writes the activations.
- `layouts(recipe)` gives each scored layer's `Layout`, and `every_shape(recipe)` the shape of each
  layer that can be chosen. They download nothing.
"""

import logging
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from striate.models.recipe import Recipe

log = logging.getLogger(__name__)


def extractor_for(recipe: Recipe) -> Any:
    return import_module(f"striate.extraction.{recipe.origin.extractor}").Extractor


def warn_of_caveat(model: str, description: Mapping[str, Any]) -> None:
    if note := description["note"]:
        log.warning("'%s' has %s. If it should not, give it `weights:`.", model, note)
