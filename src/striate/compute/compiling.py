"""Compiling inner loops with numba."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """As `numba.njit`. The machine code is kept for the next run if there is a place for it."""

    def compile_function(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # neither the installed package nor the home folder can be written
            return numba.njit(nogil=True, **options)(function)

    return compile_function
