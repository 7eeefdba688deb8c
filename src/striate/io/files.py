"""Writing files so that none is ever met half-written, and telling them apart by content."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from striate.errors import InputError

FORMAT_VERSION = 1
REMAKE = "Delete it, and the next run makes it again."


@contextmanager
def atomic(path: str | Path, *, shared: bool = False) -> Iterator[Path]:
    """A path to write to. The file or folder gets its own name only once it is whole.

    If `shared`, several jobs may write the file at once, and the last to finish wins.
    """
    partial = Path(f"{path}.{uuid4().hex}.partial" if shared else f"{path}.partial")
    remove(partial)  # a killed run's
    try:
        yield partial
        partial.replace(path)
    finally:
        remove(partial)


def outdated(path: str | Path) -> Path:
    """The name that a result has while it is not known to be current."""
    return Path(f"{path}.outdated")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_record(path: str | Path, record: dict[str, Any]) -> None:
    versioned = {"format_version": FORMAT_VERSION} | record
    write_text(path, json.dumps(versioned, indent=2, ensure_ascii=False, default=str) + "\n")


def read_record(path: str | Path) -> dict[str, Any]:
    try:
        record = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise InputError(f"{path} cannot be read ({error}). {REMAKE}") from error
    del record["format_version"]
    return record


def sha256(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_unchanged(path: str | Path, checksum: str) -> None:
    if sha256(path) != checksum:
        raise InputError(f"{path} changed during the run. Run the same command again.")
