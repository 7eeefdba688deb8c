"""The study's files of tensors: digits, letters, weights and checkpoints."""

from pathlib import Path
from typing import Any

import torch

from striate.errors import InputError
from striate.io.files import FORMAT_VERSION, REMAKE, atomic
from striate.models import checkpoints


def write(path: str | Path, content: dict[str, Any]) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        torch.save({"format_version": FORMAT_VERSION} | content, file)


def read(path: str | Path) -> dict[str, Any]:
    try:
        content = checkpoints.read(Path(path))
    except InputError as error:
        raise InputError(f"{path} is missing or damaged. {REMAKE}") from error
    if content.pop("format_version") > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later release. Upgrade Striate to read it.")
    return content
