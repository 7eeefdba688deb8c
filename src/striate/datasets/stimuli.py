"""The images of a study: from a folder or an array, and checked before any model runs."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from striate.datasets.recordings import LEAST_IMAGES
from striate.errors import InputError, about, first_few
from striate.io.arrays import open_variables, reading, variable_name
from striate.io.files import sha256
from striate.io.image_paths import image_array
from striate.io.images import list_images, read_image, write_images
from striate.io.paths import locate
from striate.progress import progress

log = logging.getLogger(__name__)

MOST_IMAGES = 20_000  # scoring holds several matrices of images × images
UNPACKED = Path("resources/images")

PixelRange = Sequence[float] | str | None  # the values of black and white, or "extremes"


def is_image_array(images: str) -> bool:
    return image_array(images) is not None


def stimulus_images(images: str, pixel_range: PixelRange = None) -> dict[str, Path]:
    """Each image's file under its id, in the order of the ids. `images` is the config's key.

    The images of an array are written once as PNG files. Their ids count its rows from 1.
    """
    if (place := image_array(images)) is None:
        if pixel_range is not None:
            raise InputError(f"`pixel_range` is for an array, and {images} is none. Remove it.")
        return list_images(locate(images))
    path, key = place
    with reading(path), open_variables(path) as variables:
        if key is None and len(names := list(variables)) > 1:
            raise InputError(
                f"{path} holds {first_few(names, 20)}. Name the images' array after a colon, as in "
                f"`images: {images}:{names[0]}`."
            )
        pixels = np.array(variables[variable_name(variables, key, path)])
    with about(f"`images: {images}`"):
        if pixels.dtype.kind not in "biuf" or not pixels.size:
            raise InputError(f"The array holds no pixels, but {pixels.size} of {pixels.dtype}.")
        pixels = pixels if pixel_range is None else _from_0_to_1(pixels, pixel_range)
        return _unpacked(_images_first(pixels) if path.suffix.lower() == ".mat" else pixels)


def _from_0_to_1(pixels: np.ndarray, pixel_range: Sequence[float] | str) -> np.ndarray:
    """One scale for all images, so that they keep their differences in brightness and contrast."""
    low, high = float(pixels.min()), float(pixels.max())
    black, white = (low, high) if isinstance(pixel_range, str) else pixel_range
    rounding = (white - black) / 510  # half a grey level
    if not (black < white and black - rounding <= low and high <= white + rounding):
        raise InputError(
            f"The array runs from {low:g} to {high:g}, which does not fit `pixel_range: "
            f"{pixel_range}`. Give the values of black and of white, in that order."
        )
    return np.clip((pixels.astype(np.float32) - black) / (white - black), 0, 1)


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
    if not all(path.is_file() for path in paths.values()):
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


def shared_images(
    images: Mapping[str, Path], seen: Mapping[str, set[str]], *, intersect: bool, source: object
) -> dict[str, Path]:
    """The images that every file has data of. Says which of those in `source` are left out.

    `seen` holds each file's stimuli, under the name that it has in messages.
    """
    shared, shown = set.intersection(*seen.values()), set.union(*seen.values())
    lost = [stimulus for stimulus in images if stimulus in shown and stimulus not in shared]
    if lost and not (intersect and shared):
        name, own = next((name, own) for name, own in seen.items() if own != shown)
        mend = "Set `intersect: true` to score only the stimuli that all subjects saw."
        raise InputError(
            f"{name} lacks stimuli that others have: "
            f"{first_few(stimulus for stimulus in lost if stimulus not in own)}. "
            + (mend if shared else "No stimulus is in every file; list fewer subjects.")
        )
    if lost:
        log.warning(
            "Scoring the %d of %d stimuli that all subjects saw. Left out: %s.",
            *(len(shared), len(shown), first_few(lost)),
        )
    if unseen := [stimulus for stimulus in images if stimulus not in shown]:
        log.warning(
            "%d of the %d images in %s have no brain data and are left out: %s.",
            *(len(unseen), len(images), source, first_few(unseen)),
        )
    return {stimulus: path for stimulus, path in images.items() if stimulus in shared}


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
