"""From a recipe to a model that is ready to run."""

from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType
from typing import Any

import torch
from torch import nn

from striate.compute.randomness import seeded
from striate.errors import InputError, first_few
from striate.io.photographs import FOR_LEARNING, crops
from striate.models import checkpoints
from striate.models.layers.defaults import choose_layers
from striate.models.layers.independence import check_independence
from striate.models.layers.tracing import Layer, trace
from striate.models.preprocessing import DEFAULT, Preprocessing
from striate.models.recipe import Recipe

HUBS = ("timm", "torchvision", "open_clip", "transformers")
LEARNING_IMAGES = 100


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    module: nn.Module
    preprocessing: Preprocessing  # the checkpoint's own

    def view(self, crop: str = "none", degrees: float | None = None) -> Preprocessing:
        """The preprocessing for images that span `degrees` of visual angle."""
        if crop == "checkpoint":
            return self.preprocessing
        own = self.recipe.degrees
        return self.preprocessing.zoomed(degrees / own if degrees and own else 1)

    def layers(self, every: bool = False) -> list[Layer]:
        """Those to be scored, once they have been checked, or else all that can be chosen."""
        example = self.preprocessing.extremes()
        if every:
            return trace(self.module, example)
        layers = choose_layers(self.module, example, self.recipe.layers)
        check_independence(self.module, layers, example)
        return layers


def obtain(recipe: Recipe) -> tuple[Model, Any]:
    """The model, and whatever had to be downloaded or learned for it, which `load` takes."""
    if recipe.url:
        try:
            path = checkpoints.download(recipe.url)
        except OSError as error:
            raise cannot_download(error) from error
        model = build(recipe, download=False)
        return model, load_checkpoint(model, checkpoints.read(path))
    if recipe.weights_file or not recipe.pretrained or recipe.source == "python":
        return load(recipe), None
    try:
        model = build(recipe, download=recipe.source in HUBS)
    except (OSError, RuntimeError) as error:
        raise cannot_download(error) from error
    if recipe.source == "striate" and next(model.module.parameters(), None) is not None:
        raise InputError("It needs `weights:`, or `pretrained: false`.")
    learn_from_photographs(model)
    return model, model.module.state_dict()


def of_module(module: nn.Module, recipe: Recipe) -> Model:
    """A user's module as it is. Of the recipe, layers, size, mean, std and degrees count."""
    return assembled(recipe, module, DEFAULT)


def learn_from_photographs(model: Model) -> None:
    """For the hand-built models that have prototypes or learned planes."""
    if model.recipe.source == "striate" and callable(learn := getattr(model.module, "learn", None)):
        images = crops(FOR_LEARNING, LEARNING_IMAGES, model.preprocessing.size, model.recipe.seed)
        with torch.no_grad():
            learn(torch.stack([model.view()(image) for image in images]))


def load(recipe: Recipe, obtained: Any = None) -> Model:
    model = build(recipe, download=False)
    if not recipe.pretrained:
        require_untrained(model)
    checkpoint = checkpoints.read(recipe.weights_file) if recipe.weights_file else obtained
    if checkpoint is not None:
        load_checkpoint(model, checkpoint)
    return model


def load_checkpoint(model: Model, checkpoint: Any) -> dict[str, Any]:
    """Returns the part that was used: no optimizer, no text tower, no training arguments."""
    recipe = model.recipe
    state_key = recipe.state_key if recipe.weights else None
    prefix, state = checkpoints.find_state(checkpoint, model.module, state_key)
    used: dict[str, Any] = {prefix + key: tensor for key, tensor in state.items()}
    if recipe.source == "striate" and callable(set_up := getattr(model.module, "configure", 0)):
        state = set_up(checkpoint, state)
        flags = checkpoint.get("flags", {}).items()  # a VOneNet's gain and noise
        used["flags"] = {key: x for key, x in flags if isinstance(x, str | int | float | None)}
    if adapt := getattr(source_of(recipe), "adapt", None):
        state = adapt(recipe, model.module, state)
    checkpoints.load_exactly(model.module, state)
    return used


def require_untrained(model: Model) -> None:
    drawn, fixed = origins(model)
    if not drawn:
        raise InputError("It has no weights that are drawn at random. Remove `pretrained: false`.")
    if fixed and model.recipe.source == "python":
        raise InputError(
            f"It is to be untrained, but its function loads or fixes {first_few(fixed, 3)}. Give "
            "it `args` that keep it from loading weights, and make fixed filters buffers."
        )


def caveat(model: Model) -> str:
    """A user's function may return a network that nobody trained. Every table must say so."""
    recipe = model.recipe
    if recipe.source != "python" or not recipe.pretrained or recipe.weights:
        return ""
    drawn, fixed = origins(model)
    return "" if not drawn else "partly random weights" if fixed else "random weights"


def origins(model: Model) -> tuple[list[str], list[str]]:
    """The weights that follow the seed, and those that do not and are no plain initial values."""
    other = build(replace(model.recipe, seed=model.recipe.seed + 1), download=False)
    drawn, fixed = [], []
    for (name, a), b in zip(
        model.module.named_parameters(), other.module.parameters(), strict=True
    ):
        if nn.parameter.is_lazy(a) or not torch.equal(a, b):
            drawn.append(name)
        elif a.ndim > 1 and len(a.unique()) > 3:
            fixed.append(name)
    return drawn, fixed


def build(recipe: Recipe, download: bool) -> Model:
    with seeded(recipe.seed):
        module, preprocessing = source_of(recipe).build(recipe, download)
    return assembled(recipe, module.eval(), preprocessing)


def assembled(recipe: Recipe, module: nn.Module, preprocessing: Preprocessing) -> Model:
    """What the recipe states of the input overrides the source's `preprocessing`."""
    stated = {key: value for key in ("mean", "std") if (value := getattr(recipe, key)) is not None}
    preprocessing = replace(preprocessing.at_size(recipe.size or preprocessing.size), **stated)
    return Model(recipe, module, preprocessing)


def source_of(recipe: Recipe) -> ModuleType:
    try:
        return import_module(f"striate.models.sources.{recipe.source}")
    except ModuleNotFoundError as error:
        raise InputError(f"It needs {error.name}. Install Striate with its extra, [zoo].") from None


def cannot_download(error: Exception) -> InputError:
    reason = " ".join(str(error).split())[:300]
    return InputError(
        f"Its weights cannot be had ({reason}). Check the network, or set `weights:` in its zoo "
        "entry to a local copy."
    )
