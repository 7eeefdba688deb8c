"""Streaming a layer in blocks of units, so that memory does not grow with its width."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor

from striate.compute.devices import parallel_map
from striate.errors import InputError, about

Output = TypeVar("Output")
BLOCK = {"cpu": 2048, "cuda": 16384}
# Each thread holds a block on the GPU, so its memory would otherwise grow with the cores.
MOST_THREADS = {"cuda": 2}


class LayerArray(Protocol):
    """Images × units: an array or an HDF5 dataset."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, key: Any, /) -> Any: ...


class NotFinite(ValueError):
    def __init__(self, row: int) -> None:
        super().__init__(f"NaN or infinity in row {row}")
        self.row = row


@contextmanager
def about_layer(model: str, layer: str, stimuli: Sequence[str] | None) -> Iterator[None]:
    """Errors inside name the model, the layer and any image that is at fault."""
    try:
        with about(f"{model}, layer '{layer}'"):
            yield
    except NotFinite as error:
        image = f"row {error.row}" if stimuli is None else stimuli[error.row]
        raise InputError(
            f"{model} gives NaN or infinity in layer '{layer}', first for {image}. "
            "Check its weights and input range, or leave the layer out."
        ) from None


def map_blocks(
    function: Callable[[Tensor, int], Output], layer: LayerArray, device: torch.device
) -> Iterator[Output]:
    """`function` of each block (images × some units) and its first unit's index, in order."""
    width = BLOCK[device.type]
    blocks = [np.s_[:, start : start + width] for start in range(0, layer.shape[1], width)]

    def visit(block: tuple[slice, slice]) -> Output:
        values = layer[block]
        # Only float32 is sure to fit float32: a large offset may hide the signal of the rest.
        dtype = np.float32 if values.dtype == np.float32 else np.float64
        values = np.require(values, dtype, ["C", "W"])
        if not np.isfinite([values.min(), values.max()]).all():
            finite = np.all([np.isfinite(layer[each]).all(axis=1) for each in blocks], axis=0)
            raise NotFinite(int(finite.argmin()))
        return function(torch.from_numpy(values).to(device), block[1].start)

    return parallel_map(visit, blocks, MOST_THREADS.get(device.type))
