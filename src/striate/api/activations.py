"""A model's activations as arrays."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from striate.api.known_images import Activations, Images, KnownImages, image_files, with_images
from striate.api.models import module_entry, module_of, network_of
from striate.config import loading
from striate.errors import InputError, about
from striate.extraction.running import BATCH_SIZE
from striate.models import zoo
from striate.models.recipe import Recipe


def activations(
    model: str | Mapping[str, Any] | Callable[..., Any],
    images: Images,
    layers: Sequence[str] | None = None,
    *,
    size: int | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
    transform: Callable[[Any], Tensor] | None = None,
    crop: str = "none",
    degrees: float | None = None,
    device: str = "auto",
    batch_size: int = BATCH_SIZE,
) -> Activations:
    """Runs a model on images, and returns all of its layers in memory.

    Parameters
    ----------
    model
        A name in the zoo, a zoo entry as a dict, or an `nn.Module`. A module gets images of 224 px
        with ImageNet's normalisation, runs in eval mode, and is left as it was. An entry's `id` may
        be a class or function, as in {"id": MyModel, "grid": {"sigma": [1, 2]}, "pool": 4}.
    images
        A folder, whose images come in the order of `list_images`; a list of files; an array of
        images × height × width (× 3); or a dict from ids to files or arrays.
    layers
        Names or patterns, such as "layer1.*". By default, every block's output.
    size, mean, std
        The input's side in pixels, and its normalisation from the range 0 to 1.
    transform
        From a PIL image in RGB to a tensor, in place of the model's own preprocessing.
    crop, degrees, device, batch_size
        As in the config.

    Returns
    -------
    A dict from each layer's name to an array of images × units, by depth. Its attribute `stimuli`
    holds the ids of the rows.

    Examples
    --------
    >>> import numpy as np, striate
    >>> noise = np.random.default_rng(0).random((3, 64, 64))
    >>> features = striate.activations("pixels", noise)
    >>> features["pixels"].shape, features.stimuli
    ((3, 50176), ['1', '2', '3'])
    """
    if crop not in ("none", "checkpoint"):
        raise InputError(f"crop is '{crop}', but must be 'none' or 'checkpoint'.")
    if batch_size < 1:
        raise InputError("Give a batch_size of at least 1.")
    patterns = [layers] if isinstance(layers, str) else list(layers or [])
    keys = {"layers": patterns or None, "size": size, "mean": mean, "std": std}
    entry = checked_entry(model, {key: value for key, value in keys.items() if value is not None})
    if not Recipe.of(entry).origin.is_network:
        raise InputError("Features need no extraction. Give their arrays to striate.score.")
    if degrees and not Recipe.of(entry).has_degrees:
        warnings.warn("`degrees` changes nothing: the model's entry states none.", stacklevel=2)
    settings: dict[str, Any] = {"crop": crop, "degrees": degrees, "transform": transform}
    with image_files(images) as files:
        paths = files.paths
        with about(f"Model '{model}'" if isinstance(model, str) else "The model"):
            network = network_of(entry, module_of(model))
            with network.extraction(paths, device=device, batch_size=batch_size, **settings) as run:
                arrays = {x: np.empty((len(paths), n), np.float32) for x, n in run.units.items()}
                run.fill(arrays)
        known = KnownImages.read(files)
    return with_images(arrays, known.stimuli, dict.fromkeys(arrays, known))


def checked_entry(model: Any, keys: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The model's zoo entry, with further `keys`."""
    if isinstance(model, str | Path):
        own = {"like": str(model)}
    else:
        own = dict(model) if module_of(model) is None else module_entry(model)
    return loading.model_entry("model", zoo.entries({"model": own | dict(keys or {})}))
