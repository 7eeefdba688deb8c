"""Files of weights, which must fit a model exactly."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from striate.errors import InputError, first_few, suggest
from striate.io import torch_files
from striate.models import torchscript
from striate.models.sources import loading_advice


def download(url: str) -> Path:
    """The file in torch's cache, fetched if it is not there yet."""
    import pooch

    cache = Path(torch.hub.get_dir()) / "striate"
    return Path(pooch.retrieve(url, known_hash=None, path=cache, progressbar=True))


def read(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Correct `weights:`, which starts at {Path.cwd()}.")
    if torchscript.is_archive(path):
        raise InputError(f"{path} is a TorchScript file. {loading_advice(path)}")
    try:
        return torch_files.load_safely(path)
    except InputError as error:
        raise InputError(
            f"{error} Point `weights:` at a .safetensors file or at the result of "
            "torch.save(model.state_dict(), file)."
        ) from error.__cause__


def find_state(
    checkpoint: Any, module: nn.Module, state_key: str | None
) -> tuple[str, dict[str, Tensor]]:
    """Where the module's part of a checkpoint lies, however nested or prefixed, and that part.

    `state_key` chooses where several parts fit, such as a model and its moving average.
    """
    tensors = dict(flatten(checkpoint))
    wanted = set(module.state_dict())
    hits = Counter(prefix for key in tensors for prefix, rest in splits(key) if rest in wanted)
    if state_key:
        named = {prefix for prefix in hits if f".{state_key}." in f".{prefix}"}
        if not named:
            hint = suggest(state_key, map(as_state_key, hits))
            raise InputError(f"Its `weights:` have no `state_key: {state_key}` that fits. {hint}")
        named = {prefix for prefix in named if as_state_key(prefix) == state_key} or named
        hits = Counter({prefix: hits[prefix] for prefix in named})
    best = sorted(prefix for prefix, count in hits.items() if count == max(hits.values())) or [""]
    if len(best) > 1:
        raise InputError(
            f"Its `weights:` hold several models that fit: {first_few(map(as_state_key, best))}. "
            "Choose one with `state_key`."
        )
    prefix = best[0]
    return prefix, {k.removeprefix(prefix): x for k, x in tensors.items() if k.startswith(prefix)}


def load_exactly(module: nn.Module, state: Mapping[str, Tensor]) -> None:
    own = module.state_dict()
    faults = {
        "missing": [key for key in own if key not in state and "num_batches_tracked" not in key],
        "left over": [key for key in state if key not in own],
        "of another shape": [
            key for key in own if key in state and own[key].shape != state[key].shape
        ],
    }
    if found := [f"{fault}: {first_few(keys, 3)}" for fault, keys in faults.items() if keys]:
        raise InputError(
            f"Its weights do not fit its architecture ({'; '.join(found)}). "
            "Correct `weights:`, `id` or `args`."
        )
    module.load_state_dict(own | dict(state))


def flatten(value: Any, name: str = "") -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Tensor):
        yield name, value
    elif isinstance(value, Mapping):
        for key, member in value.items():
            yield from flatten(member, f"{name}.{key}" if name else str(key))


def splits(key: str) -> Iterator[tuple[str, str]]:
    """Every way to cut the key after a dot, as a prefix and the rest."""
    yield "", key
    for index, character in enumerate(key, start=1):
        if character == ".":
            yield key[:index], key[index:]


def as_state_key(prefix: str) -> str:
    return prefix.removesuffix(".").removesuffix(".module")
