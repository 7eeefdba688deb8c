"""Stimulus images: their ids, and decoding and writing them."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from striate.errors import InputError
from striate.io.image_paths import SUFFIXES, images_under
from striate.io.stimulus_ids import id_order

MID_GREY = (128, 128, 128)
DIMMEST = 16  # of 255. Fractions that peak between 1 and this are more likely scaled than dark.


def image_ids(paths: Sequence[Path]) -> list[str]:
    """Each file's stimulus id: its name without the extension.

    If two folders hold the same name, every id is a path below the folder that holds all the files,
    such as cats/1 and dogs/1. A file that is given twice has the same id twice.
    """
    files = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100, as links must stay
    ids = [_composed(file.stem) for file in files]
    if len(set(ids)) < len(set(files)):
        root = os.path.commonpath([file.parent for file in files])
        ids = [_composed(file.relative_to(root).with_suffix("").as_posix()) for file in files]
    first: dict[str, int] = {}
    for row, stimulus in enumerate(ids):
        if files[other := first.setdefault(stimulus, row)] != files[row]:
            raise InputError(
                f"{paths[other]} and {paths[row]} have the same stimulus id, '{stimulus}'. "
                "Remove or rename one."
            )
    return ids


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS decomposes accents


def list_images(folder: str | Path) -> dict[str, Path]:
    """Each image's path under its stimulus id, in the natural order of the ids.

    Parameters
    ----------
    folder
        Its subfolders count where it holds no images itself.

    Returns
    -------
    A dict, in the order of the rows of `activations`.

    Examples
    --------
    >>> import striate
    >>> from PIL import Image
    >>> for name in "im10", "im2":
    ...     Image.new("RGB", (8, 8)).save(f"{name}.png")
    >>> list(striate.list_images("."))
    ['im2', 'im10']
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the images.")
    if not (paths := images_under(folder)):
        raise InputError(f"{folder} holds no images. Their names end in {', '.join(SUFFIXES)}.")
    images = dict(zip(image_ids(paths), paths, strict=True))
    return {stimulus: images[stimulus] for stimulus in sorted(images, key=id_order)}


def read_image(path: Path) -> Image.Image:
    """The image as a viewer shows it: upright, 8-bit RGB, transparent parts on mid grey."""
    try:
        with Image.open(path) as file:
            # A camera's JPEG may carry a preview as a further frame.
            frames = 1 if file.format == "MPO" else getattr(file, "n_frames", 1)
            image = ImageOps.exif_transpose(file)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read ({error}). Save the image again.") from error
    if frames > 1:
        raise InputError(f"{path} holds {frames} frames. Save each stimulus as a file of its own.")
    if image.mode in ("I", "F"):
        raise InputError(f"{path} has 32-bit pixels, whose range is unknown. Save it with 8 or 16.")
    if image.mode.startswith("I;16"):  # Pillow would clip at 255
        deep = np.asarray(image)
        grey = np.where(deep == image.info.get("transparency", -1), MID_GREY[0], deep / 257)
        image = Image.fromarray(np.rint(grey).astype(np.uint8))
    if image.has_transparency_data:
        ground = Image.new("RGBA", image.size, MID_GREY)
        image = Image.alpha_composite(ground, image.convert("RGBA"))
    return image.convert("RGB")


def write_images(pixels: np.ndarray, paths: Sequence[Path]) -> None:
    """As PNG files. `pixels` is images × height × width, with colour channels last or second.

    They run from 0 to 255 or, if none is above 1, from 0 to 1.
    """
    if pixels.ndim == 4 and pixels.shape[-1] not in (1, 3, 4) and pixels.shape[1] in (1, 3, 4):
        pixels = np.moveaxis(pixels, 1, -1)  # as torch has them
    pixels = pixels[..., 0] if pixels.shape[3:] == (1,) else pixels
    is_stack = pixels.ndim >= 3 and pixels.shape[3:] in ((), (3,), (4,)) and pixels.size > 0
    if not is_stack or pixels.dtype.kind not in "biuf" or min(pixels.shape[1:3]) <= 4:
        raise InputError(
            f"The array of images holds {pixels.dtype} of shape {pixels.shape}. Give it as numbers "
            "of shape images × height × width, with a last axis of 3 if they are in colour."
        )
    low, high = float(pixels.min()), float(pixels.max())
    if not 0 <= low <= high <= 255 or (pixels.dtype.kind == "f" and 1 < high < DIMMEST):
        raise InputError(
            f"The array of images runs from {low:g} to {high:g}, so black and white are not known. "
            "Scale it from 0 (black) to 1 (white), or to 255, and do not normalise it. In a "
            "config, `pixel_range` names the values of black and white, such as [-1, 1]."
        )
    for image, path in zip(pixels, paths, strict=True):
        levels = np.rint(image * (255.0 if high <= 1 else 1.0)).astype(np.uint8)
        Image.fromarray(levels).save(path, "PNG", compress_level=1)
