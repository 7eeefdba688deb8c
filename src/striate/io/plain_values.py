"""What training scripts save beside the weights, and may be read since it runs no code.

NumPy's own unpickling functions also build arrays of arbitrary objects. So stand-ins take their
names: a scalar becomes a Python number, and an array is passed over.
"""

import argparse
from pathlib import PosixPath
from typing import Any

import numpy as np


class NumpyType:
    def __init__(self, code: str, *flags: bool) -> None:
        self.code, self.byte_order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.byte_order = state[1]


class NumpyArray:
    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


def numpy_scalar(kind: NumpyType, data: bytes) -> Any:
    return np.frombuffer(data, kind.byte_order + kind.code).item() if data else ""


PLAIN_VALUES: list[Any] = [
    argparse.Namespace,
    PosixPath,
    (NumpyType, "numpy.dtype"),
    (NumpyArray, "numpy.ndarray"),
    (numpy_scalar, "numpy.core.multiarray.scalar"),  # as NumPy 1 names them
    (NumpyArray, "numpy.core.multiarray._reconstruct"),
    (numpy_scalar, "numpy._core.multiarray.scalar"),
    (NumpyArray, "numpy._core.multiarray._reconstruct"),
]
