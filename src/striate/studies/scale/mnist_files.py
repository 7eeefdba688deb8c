"""Where in a user's folder MNIST's files lie. The Snakefile asks too, so this imports no torch."""

from pathlib import Path

from striate.errors import InputError

FILES = {
    "train": ("train-images-idx3-ubyte", "train-labels-idx1-ubyte"),
    "test": ("t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"),
}
NAMES = [name for pair in FILES.values() for name in pair]
# Not just any folder below: FashionMNIST's files have the same names.
PLACES = ("", "MNIST/raw/", "raw/")


def copies(folder: Path, name: str) -> list[Path]:
    """Packed or not, with the dot that some copies have, or in a folder of its name as Kaggle's."""
    stem = name.replace("-idx", "[-.]idx")
    endings = ("", ".gz", f"/{stem}")
    patterns = [f"{place}{stem}{ending}" for place in PLACES for ending in endings]
    return [path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.is_file()]


def find(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(
            f"`scale.mnist` is {folder}, which is not a folder as seen from {Path.cwd()}. Give the "
            "folder that holds MNIST's four files, or remove the key to have them downloaded."
        )
    found = {name: copies(folder, name) for name in NAMES}
    if missing := [name for name, paths in found.items() if not paths]:
        raise InputError(
            f"{folder} lacks {', '.join(missing)}. Put MNIST's files there or in MNIST/raw/ below "
            "it, packed as .gz or not, or remove `scale.mnist` to have them downloaded."
        )
    return {name: paths[0] for name, paths in found.items()}
