"""How V1-like is this model? `compare` gives the answer, and `load` opens the workflow's."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from striate.api.activations import activations
    from striate.api.compare import compare
    from striate.api.loading import load
    from striate.api.results import Results
    from striate.api.scores import score
    from striate.errors import InputError
    from striate.io.images import list_images

__all__ = ["InputError", "Results", "activations", "compare", "list_images", "load", "score"]

# HDF5's file locks fail on some NFS and Lustre mounts. It reads this when it is loaded, so the
# setting also reaches libraries that have no option for it, such as the reader of MATLAB files.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

_MODULE_OF = {
    "InputError": "errors",
    "Results": "api.results",
    "activations": "api.activations",
    "compare": "api.compare",
    "list_images": "io.images",
    "load": "api.loading",
    "score": "api.scores",
}


def __getattr__(name: str) -> Any:
    """Loads torch only when it is needed."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'striate' has no attribute '{name}'")
    return getattr(import_module(f"striate.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    """For a notebook's completion."""
    return [*globals(), *__all__]
