"""The images of a study, once all of its input has been checked."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from striate.errors import InputError
from striate.io.files import sha256
from striate.io.images import read_image
from striate.progress import progress

LEAST_IMAGES = 3  # fewer give an RDM with no pairs to rank
MOST_IMAGES = 20_000  # scoring holds several matrices of images × images


def checked_images(dataset: Any, rois: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each stimulus's path and checksum. Decodes all, so that a broken one stops the run now."""
    paths: Mapping[str, Path] = dataset.stimuli(rois)
    if not LEAST_IMAGES <= len(paths) <= MOST_IMAGES:
        raise InputError(
            f"The data set has {len(paths)} images. Give {LEAST_IMAGES} to {MOST_IMAGES:,}."
        )
    images = {}
    with progress("Checking", len(paths), "images") as bar:
        for stimulus, path in paths.items():
            read_image(path)
            images[stimulus] = {"path": str(path), "sha256": sha256(path)}
            bar.update()
    return images
