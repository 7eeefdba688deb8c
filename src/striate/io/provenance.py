"""What a result came from."""

import platform
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from striate.io.files import sha256

COMPUTING = (  # the packages that read data or build models
    "torch torchvision timm open_clip_torch transformers plenoptic "
    "numpy scipy scikit-learn pandas h5py nibabel pillow"
)
PACKAGES = f"striate snakemake {COMPUTING} numba POT"
# NSD's sessions are larger, and would take an hour. Their matrices have checksums instead.
LARGEST_TO_HASH = 2**28


def versions(packages: str = PACKAGES) -> dict[str, str]:
    found = {
        name: each.version
        for name in packages.split()
        for each in metadata.distributions(name=name)
    }
    return {"python": platform.python_version(), **found}


def checksums(paths: Iterable[Path]) -> dict[str, dict[str, object]]:
    sizes = {path: path.stat().st_size for path in paths}
    return {
        str(path): {"bytes": size, "sha256": sha256(path) if size <= LARGEST_TO_HASH else None}
        for path, size in sizes.items()
    }
