"""Watching a forward pass: every call of every module, in order."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

Call = tuple[str, int]  # a module's path, and how often it was called before


@contextmanager
def watching(
    modules: Mapping[str, nn.Module], see: Callable[[Call, Tensor], None]
) -> Iterator[None]:
    """For one forward pass. `see` must copy what it keeps: an in-place step may follow."""
    calls: Counter[str] = Counter()

    def hook(path: str, module: nn.Module, inputs: Any, output: Any) -> None:
        if (tensor := first_tensor(output)) is not None:
            calls[path] += 1
            real = torch.view_as_real(tensor) if tensor.is_complex() else tensor
            see((path, calls[path] - 1), real)

    with ExitStack() as stack:
        for path, module in modules.items():
            # A TorchScript module's own method refuses, since its hooks run only when Python
            # calls it. That is enough to see its output.
            stack.enter_context(nn.Module.register_forward_hook(module, partial(hook, path)))
        yield


def first_tensor(output: Any) -> Tensor | None:
    if isinstance(output, Mapping):
        output = list(output.values())
    if isinstance(output, list | tuple):
        return next((found for each in output if (found := first_tensor(each)) is not None), None)
    return output if isinstance(output, Tensor) else None
