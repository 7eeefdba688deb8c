"""Where models come from. Each class here states the facts of one `source` of a zoo entry.

The workflow asks at every start, so this imports no torch. A source of networks also has a module
of its name here, whose `build(recipe, download)` returns the network and its checkpoint's own
preprocessing: with `download` it has the source's weights, and without only the architecture.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from striate.errors import InputError, suggest
from striate.models.built_in import BUILT_IN, BuiltIn

SAVED_NETWORKS = (".pt", ".pth", ".ts", ".jit", ".torchscript", ".ckpt", ".safetensors")


class Source:
    """As it stands, a library that builds networks and downloads their weights."""

    is_network: ClassVar[bool] = True  # or else its activations were computed elsewhere
    is_users_code: ClassVar[bool] = False  # so it may read any file, or leave its weights random
    extractor: ClassVar[str] = "networks"  # the module of striate.extraction that handles it

    def __init__(self, name: str, id: str) -> None:
        self.name, self.id = name, id

    @property
    def file(self) -> Path | None:
        """The user's file that `id` names."""
        return None

    @property
    def portable_id(self) -> str | None:
        """The `id` without that file's place, which changes no activation."""
        return self.id

    @property
    def built_in(self) -> BuiltIn | None:
        return None

    @property
    def modules(self) -> list[str]:
        """Those of Striate's that are imported by name to run it."""
        return [f"extraction.{self.extractor}", f"models.sources.{self.name}"]

    def check(self, entry: Mapping[str, Any]) -> None:
        """Refuses keys that do not go with this source."""
        if "stimuli" in entry:
            raise InputError("Only `source: features` takes `stimuli`. Remove it.")


class Python(Source):
    is_users_code = True

    @property
    def file(self) -> Path | None:
        module = self.id.rpartition(":")[0]
        return Path(module).expanduser() if module.endswith(".py") else None

    @property
    def portable_id(self) -> str:
        return self.id.rpartition(":")[2] if self.file else self.id

    def check(self, entry: Mapping[str, Any]) -> None:
        super().check(entry)
        is_function = re.fullmatch(r".+:\w+", self.id)
        path = Path(self.id.rpartition(":")[0] if is_function else self.id).expanduser()
        if path.suffix.lower() in SAVED_NETWORKS and (path.is_file() or not is_function):
            raise InputError(
                f"Its `id` must name a function, not the saved network {path}. A file of tensors "
                f"goes in `weights:`. Is it a TorchScript file? {loading_advice(path)}"
            )
        if not is_function:
            raise InputError("Write its `id` as file.py:function or package.module:function.")


class Striate(Source):
    @property
    def built_in(self) -> BuiltIn:
        name, _, network = self.id.partition(":")
        if name not in BUILT_IN:
            raise InputError(
                f"Striate has no model '{self.id}'. {suggest(name, BUILT_IN)} Correct `id`, or use "
                "`source: python` for a model of your own."
            )
        if network != (right := BUILT_IN[name].network):
            raise InputError(f"Striate has no model '{self.id}'. Write `id: {name}:{right}`.")
        return BUILT_IN[name]

    @property
    def modules(self) -> list[str]:
        return [*super().modules, f"models.{self.built_in.module}"]

    def check(self, entry: Mapping[str, Any]) -> None:
        super().check(entry)
        assert self.built_in


class Features(Source):
    is_network = False
    extractor = "features"
    unused = (
        "args",
        "weights",
        "state_key",
        "trained_by",
        "pretrained",
        "size",
        "mean",
        "std",
        "degrees",
        "grid",
    )

    @property
    def file(self) -> Path:
        return Path(self.id).expanduser()

    @property
    def portable_id(self) -> None:
        return None

    @property
    def modules(self) -> list[str]:
        return [f"extraction.{self.extractor}"]

    def check(self, entry: Mapping[str, Any]) -> None:
        if unused := [key for key in self.unused if key in entry]:
            raise InputError(f"Features are scored as they are. Remove `{unused[0]}`.")


SOURCES: dict[str, type[Source]] = {
    "timm": Source,
    "torchvision": Source,
    "open_clip": Source,
    "transformers": Source,
    "python": Python,
    "features": Features,
    "striate": Striate,
}


def loading_advice(path: Path) -> str:
    """For a TorchScript file."""
    return (
        "It holds code, and Striate runs no code from a data file. If you trust it, put "
        f"`def build(): return torch.jit.load({str(path)!r}, 'cpu')` in a file nets.py, and use "
        "`source: python` and `id: nets.py:build`, with no `weights:`."
    )


def source_of(entry: Mapping[str, Any]) -> Source:
    """Of a zoo entry."""
    return SOURCES[entry["source"]](entry["source"], entry["id"])
