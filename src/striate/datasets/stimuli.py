"""The images of a study: from a folder or an array, and checked before any model runs."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from striate.errors import InputError, about
from striate.io.arrays import read_array
from striate.io.files import sha256
from striate.io.image_paths import image_array
from striate.io.images import list_images, read_image, write_images
from striate.io.paths import locate
from striate.progress import progress

LEAST_IMAGES = 3  # fewer give an RDM with no pairs to rank
MOST_IMAGES = 20_000  # scoring holds several matrices of images × images
UNPACKED = Path("resources/images")


def is_image_array(images: str) -> bool:
    return image_array(images) is not None


def stimulus_images(images: str) -> dict[str, Path]:
    """Each image's file under its id, in the order of the ids. `images` is the config's key.

    The images of an array are written once as PNG files. Their ids count its rows from 1.
    """
    if (place := image_array(images)) is None:
        return list_images(locate(images))
    path, key = place
    with about(f"`images: {images}`"):
        pixels = read_array(path, key)
        return _unpacked(_images_first(pixels) if path.suffix.lower() == ".mat" else pixels)


def _images_first(pixels: np.ndarray) -> np.ndarray:
    """MATLAB's habit is height × width × images, or height × width × 3 × images."""
    match pixels.shape:
        case (height, width, count) if height == width != count:
            return np.moveaxis(pixels, -1, 0)
        case (_, _, 3, count) if count > 4:
            return np.moveaxis(pixels, -1, 0)
    return pixels


def _unpacked(pixels: np.ndarray) -> dict[str, Path]:
    pixels = np.ascontiguousarray(pixels)
    digest = hashlib.sha256(f"{pixels.dtype} {pixels.shape}".encode())
    digest.update(pixels.data)
    folder, count = UNPACKED / digest.hexdigest()[:16], len(pixels)
    ids = [str(row).zfill(len(str(count))) for row in range(1, count + 1)]
    paths = {stimulus: folder / f"{stimulus}.png" for stimulus in ids}
    if not paths or not all(path.is_file() for path in paths.values()):
        UNPACKED.mkdir(parents=True, exist_ok=True)
        # Several jobs may be here at once, so each writes elsewhere and moves whole files in.
        with TemporaryDirectory(dir=UNPACKED, prefix=".") as scratch:
            write_images(pixels, [Path(scratch, path.name) for path in paths.values()])
            folder.mkdir(exist_ok=True)
            for path in paths.values():
                Path(scratch, path.name).replace(path)
    return paths


def require_count(images: int) -> None:
    if not LEAST_IMAGES <= images <= MOST_IMAGES:
        raise InputError(
            f"The data set has {images} images. Give {LEAST_IMAGES} to {MOST_IMAGES:,}."
        )


def checked_images(dataset: Any, rois: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each stimulus's path and checksum. Decodes all, so that a broken one stops the run now."""
    paths: Mapping[str, Path] = dataset.stimuli(rois)
    require_count(len(paths))
    images = {}
    with progress("Checking", len(paths), "images") as bar:
        for stimulus, path in paths.items():
            read_image(path)
            images[stimulus] = {"path": str(path), "sha256": sha256(path)}
            bar.update()
    return images
