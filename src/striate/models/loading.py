"""From a recipe to a model that is ready to run."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any

import torch
from torch import nn

from striate.compute.randomness import seeded
from striate.errors import InputError, first_few
from striate.io.photographs import FOR_LEARNING, crops
from striate.models import checkpoints, torchscript
from striate.models.grid import ENTRY_KEYS, Setting, settings_of
from striate.models.inputs import preprocessing_of
from striate.models.layers.forward import device_of, set_eval_mode
from striate.models.layers.readout import Readout
from striate.models.preprocessing import DEFAULT, Preprocessing
from striate.models.recipe import Recipe
from striate.models.sources.python import unknown_argument

log = logging.getLogger(__name__)

LEARNING_IMAGES = 100


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    module: nn.Module
    default_preprocessing: Preprocessing  # its source's, before the recipe has a say
    is_bare: bool = False  # it was given as a module, so the recipe cannot build it again

    @cached_property
    def preprocessing(self) -> Preprocessing:
        """The checkpoint's own. To find it may take a forward pass, so load the weights first."""
        return preprocessing_of(self.module, self.recipe, self.default_preprocessing)

    def view(self, crop: str = "none", degrees: float | None = None) -> Preprocessing:
        """The preprocessing for images that span `degrees` of visual angle."""
        if crop == "checkpoint":
            return self.preprocessing
        own = self.recipe.degrees
        return self.preprocessing.zoomed(degrees / own if degrees and own else 1)

    @cached_property
    def readout(self) -> Readout:
        """The layers to be scored. Finding and checking them takes several forward passes."""
        # Not one of the stimuli, so that all data sets get the same layers.
        return self.readout_for(self.preprocessing.extremes().to(device_of(self.module)))

    def readout_for(self, example: torch.Tensor) -> Readout:
        return Readout(self.module, example, self.recipe.layers, self.recipe.pool)


def settings(recipe: Recipe) -> list[Setting]:
    """Those of its grid, or else just one. A user's function may have a `size` of its own."""
    own: set[str] = set()
    if recipe.origin.is_users_code and (doubtful := ENTRY_KEYS.keys() & (recipe.grid or {})):
        own = doubtful & source_module(recipe).arguments(recipe)
    for key in sorted(own):
        log.warning(
            "`%s` in the grid of %s is taken as its argument. Write `args.%s` to confirm that, or "
            "`entry.%s` for the zoo entry's key.",
            *(key, recipe.maker, key, key),
        )
    return settings_of(recipe, own)


def obtain(recipe: Recipe) -> tuple[Model, Any]:
    """The model, and whatever had to be downloaded or learned for it, which `load` takes."""
    if recipe.url:
        try:
            path = checkpoints.download(recipe.url)
        except OSError as error:
            raise cannot_download(error) from error
        model = build(recipe, download=False)
        return model, load_checkpoint(model, checkpoints.read(path))
    if recipe.weights_file or not recipe.pretrained or recipe.origin.is_users_code:
        return load(recipe), None
    try:
        model = build(recipe, download=True)
    except (OSError, RuntimeError) as error:
        raise cannot_download(error) from error
    learn_from_photographs(model)
    return model, model.module.state_dict()


def of_module(module: nn.Module, recipe: Recipe) -> Model:
    """A user's module as it is. Of the recipe, only input, layers and pool count."""
    return Model(recipe, module, DEFAULT, is_bare=True)


def learn_from_photographs(model: Model) -> None:
    """For the hand-built models that have prototypes or learned planes."""
    if model.recipe.origin.built_in and callable(learn := getattr(model.module, "learn", None)):
        images = crops(FOR_LEARNING, LEARNING_IMAGES, model.preprocessing.size, model.recipe.seed)
        with torch.no_grad():
            learn(torch.stack([model.view()(image) for image in images]))


def load(recipe: Recipe, obtained: Any = None) -> Model:
    """The model, with the weights of its file or those that `obtain` returned."""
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
    if recipe.origin.built_in and callable(configure := getattr(model.module, "configure", None)):
        state = configure(checkpoint, state)
        flags = checkpoint.get("flags", {}).items()  # a VOneNet's gain and noise
        used["flags"] = {key: x for key, x in flags if isinstance(x, str | int | float | None)}
    if adapt := getattr(source_module(recipe), "adapt", None):
        state = adapt(recipe, model.module, state)
    checkpoints.load_exactly(model.module, state)
    return used


def require_untrained(model: Model) -> None:
    drawn, fixed = drawn_and_fixed_weights(model)
    if not drawn:
        raise InputError("It has no weights that are drawn at random. Remove `pretrained: false`.")
    if fixed and model.recipe.origin.is_users_code:
        raise InputError(
            f"It is to be untrained, but its function loads or fixes {first_few(fixed, 3)}. Give "
            "it `args` that keep it from loading weights, and make fixed filters buffers."
        )


def caveat(model: Model) -> str:
    """A user's function may return a network that nobody trained. Every table must say so."""
    recipe = model.recipe
    if model.is_bare or not recipe.origin.is_users_code or not recipe.pretrained or recipe.weights:
        return ""
    drawn, fixed = drawn_and_fixed_weights(model)
    if not drawn:
        return ""
    return "partly random weights" if fixed else "random weights"


def drawn_and_fixed_weights(model: Model) -> tuple[list[str], list[str]]:
    """The weights that follow the seed, and those that do not and are no plain initial values."""
    other = build(replace(model.recipe, seed=model.recipe.seed + 1), download=False)
    drawn, fixed = [], []
    for (name, a), b in zip(weights(model).items(), weights(other).values(), strict=True):
        if nn.parameter.is_lazy(a) or not torch.equal(a, b):
            drawn.append(name)
        elif a.ndim > 1 and len(a.unique()) > 3:
            fixed.append(name)
    return drawn, fixed


def weights(model: Model) -> dict[str, torch.Tensor]:
    return dict(model.module.named_parameters()) or torchscript.constants(model.module)


def build(recipe: Recipe, download: bool) -> Model:
    """With `download` it has its source's weights, and without only the architecture."""
    try:
        with seeded(recipe.seed):
            module, preprocessing = source_module(recipe).build(recipe, download)
    except TypeError as error:  # libraries hand arguments on, so no signature lists them
        for name in recipe.args:
            if f"unexpected keyword argument '{name}'" in str(error):
                raise unknown_argument(recipe, name) from error
        raise
    set_eval_mode(module)
    return Model(recipe, module, preprocessing)


def source_module(recipe: Recipe) -> ModuleType:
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
