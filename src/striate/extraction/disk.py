"""Whether the activations will fit, before any is written."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from striate.errors import InputError, first_few

BYTES_PER_VALUE = 4


def activation_bytes(units: Mapping[str, int], images: int) -> int:
    return BYTES_PER_VALUE * images * sum(units.values())


def readable(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def require_room(needs: Mapping[Path, int]) -> None:
    """`needs` has the bytes of each file to come. What its name holds now will make way."""
    missing = {path: size - occupied(path) for path, size in needs.items()}
    folder = next(iter(needs)).parent
    needed, free = sum(missing.values()), shutil.disk_usage(folder).free
    if needed > free:
        names = first_few(path.stem for path, size in missing.items() if size > 0)
        raise InputError(
            f"The activations of {names} need {readable(needed)}, but {folder} has "
            f"{readable(free)} free. Set `scratch` to a folder on a larger disk, set "
            "`keep_activations: false`, or choose fewer `layers`."
        )


def occupied(path: Path) -> int:
    files = (path, Path(f"{path}.partial"))
    return sum(file.stat().st_size for file in files if file.exists())
