"""Which files the images are in. The workflow asks at every start, so this opens none of them."""

import os
import re
from pathlib import Path

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")
ARRAY = re.compile(r"(?P<file>.+\.(npy|npz|mat|h5|hdf5|hdf))(:(?P<key>.+))?", re.IGNORECASE)


def image_files(folder: str | Path) -> list[Path]:
    """The folder's own images, without hidden files. A missing folder has none."""
    paths = sorted(Path(folder).glob("[!.]*"))
    return [path for path in paths if path.suffix.lower() in SUFFIXES and not path.is_dir()]


def images_under(folder: str | Path) -> list[Path]:
    """The folder's own images or, if it has none, those of its subfolders at any depth."""
    if own := image_files(folder):
        return own
    found, visited = [], set()
    for parent, subfolders, _ in os.walk(folder, followlinks=True):
        if (place := Path(parent).resolve()) in visited:  # a link may lead back
            subfolders.clear()
            continue
        visited.add(place)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        found += image_files(parent)
    return found


def image_array(images: str) -> tuple[Path, str | None] | None:
    """The file and the key if the config's `images` names an array, as `file.npz:key` does."""
    match = ARRAY.fullmatch(str(images))
    if match is None or Path(images).expanduser().is_dir():
        return None
    return Path(match["file"]).expanduser(), match["key"]
