"""Files that are downloaded once, and known by their checksums."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from striate.errors import InputError
from striate.io.digests import digest
from striate.io.files import write_text
from striate.progress import progress

ADDRESSES = ".addresses"  # a folder that says where each file came from
RETRIES = 2
TIMEOUT = 30  # seconds without a byte


def checksum_of(file: Mapping[str, Any]) -> str | None:
    return file["sha256"] and file["sha256"].lower()  # PowerShell prints capitals


def _forget_if_moved(file: Mapping[str, Any], folder: Path) -> None:
    """Without a checksum, only its address tells one version of a file from another."""
    path = folder / file["path"]
    note = folder / ADDRESSES / digest(file["path"])
    if file["sha256"] is None and note.is_file() and note.read_text("utf-8") != file["url"]:
        path.unlink(missing_ok=True)
    note.parent.mkdir(parents=True, exist_ok=True)
    write_text(note, file["url"])


def download(files: Sequence[Mapping[str, Any]], folder: Path) -> None:
    """Each has a `path` in the folder, a `url` and a `sha256`. Whole ones are kept."""
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    cache = pooch.create(
        folder,
        base_url="",
        registry={file["path"]: checksum_of(file) for file in files},
        urls={file["path"]: file["url"] for file in files},
        retry_if_failed=RETRIES,
    )
    with progress("Downloading", len(files), "files") as bar:
        for file in files:
            try:
                _forget_if_moved(file, folder)
                cache.fetch(file["path"], downloader=pooch.HTTPDownloader(timeout=TIMEOUT))
            except (OSError, ValueError) as error:
                cause = "its SHA-256 is not the one stated" if "SHA256" in str(error) else error
                raise InputError(
                    f"{file['path']} cannot be downloaded from {file['url']} ({cause}). Run again, "
                    "which keeps what has arrived, or set the data set's `root` to a local copy."
                ) from error
            bar.update()
