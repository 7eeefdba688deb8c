"""How V1-like is this model? See `activations` and `score`."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from striate.api.activations import activations
    from striate.api.scores import score
    from striate.errors import InputError
    from striate.io.images import list_images

__all__ = ["InputError", "activations", "list_images", "score"]

# HDF5's file locks fail on some NFS and Lustre mounts. It reads this when it is loaded, so the
# setting also reaches libraries that have no option for it, such as the reader of MATLAB files.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

_MODULE_OF = {
    "InputError": "errors",
    "activations": "api.activations",
    "list_images": "io.images",
    "score": "api.scores",
}


def __getattr__(name: str) -> Any:
    """Loads torch only when it is needed."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'striate' has no attribute '{name}'")
    return getattr(import_module(f"striate.{_MODULE_OF[name]}"), name)
