"""Files that are downloaded once, and known by their checksums."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from striate.errors import InputError
from striate.progress import progress

RETRIES = 2
TIMEOUT = 30  # seconds without a byte


def download(files: Sequence[Mapping[str, Any]], folder: Path) -> None:
    """Each has a `path` in the folder, a `url` and a `sha256`. Whole ones are kept."""
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    cache = pooch.create(
        folder,
        base_url="",
        registry={file["path"]: file["sha256"] for file in files},
        urls={file["path"]: file["url"] for file in files},
        retry_if_failed=RETRIES,
    )
    with progress("Downloading", len(files), "files") as bar:
        for file in files:
            try:
                cache.fetch(file["path"], downloader=pooch.HTTPDownloader(timeout=TIMEOUT))
            except (OSError, ValueError) as error:
                cause = "its SHA-256 is not the one stated" if "SHA256" in str(error) else error
                raise InputError(
                    f"{file['path']} cannot be downloaded from {file['url']} ({cause}). Run again, "
                    "which keeps what has arrived, or set the data set's `root` to a local copy."
                ) from error
            bar.update()
