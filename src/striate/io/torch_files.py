"""Files of tensors: Striate's own, which have a format version, and those of other programs."""

import errno
import re
from pathlib import Path
from typing import Any

import torch

from striate.errors import InputError
from striate.io.files import FORMAT_VERSION, REMAKE, atomic
from striate.io.plain_values import PLAIN_VALUES


def write(path: str | Path, content: dict[str, Any]) -> None:
    # Given a path, torch would put the file's name into its bytes.
    with atomic(path) as partial, partial.open("wb") as file:
        torch.save({"format_version": FORMAT_VERSION} | content, file)


def read(path: str | Path) -> dict[str, Any]:
    """The `content` that `write` was given."""
    try:
        content = load_safely(Path(path))
    except (InputError, FileNotFoundError) as error:
        raise InputError(f"{path} is missing or damaged. {REMAKE}") from error
    if not isinstance(content, dict) or "format_version" not in content:
        raise InputError(f"{path} was not written by Striate. {REMAKE}")
    if content.pop("format_version") > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later release. Upgrade Striate to read it.")
    return content


def load_safely(path: Path) -> Any:
    """The tensors and plain values of a torch or safetensors file, on the CPU. No code is run.

    What goes wrong with the machine, not with the file, is raised as it is.
    """
    path.open("rb").close()  # safetensors would report a missing permission as a missing file
    try:
        if path.suffix.lower() == ".safetensors":
            from safetensors.torch import load_file

            return load_file(path)
        with torch.serialization.safe_globals(PLAIN_VALUES):
            return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        if is_the_machines_fault(error):
            raise
        found = re.search(r"GLOBAL (\S+)", str(error))
        raise InputError(
            f"{path} is damaged, or holds more than tensors and plain values and so could run "
            f"code ({found[1] if found else type(error).__name__})."
        ) from error


def is_the_machines_fault(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno not in (None, errno.EINVAL)  # the latter is a seek in a cut file
    return isinstance(error, MemoryError) or "allocate memory" in str(error)
