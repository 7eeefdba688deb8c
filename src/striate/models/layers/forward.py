"""Calling a network on a batch of images, and saying what to change if it cannot take them."""

import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from striate.compute.randomness import seeded
from striate.errors import InputError
from striate.io.torch_files import is_the_machines_fault
from striate.models import torchscript
from striate.project import PACKAGE

FLOATS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
OTHER_INPUT = (
    "If it was built for another size, set `size` to that side in pixels. It must take any number "
    "of images, in colour or in grey, as images × channels × height × width. For any other input, "
    "begin it with a step that converts this one, or give striate.activations a `transform`."
)


class UnfitInput(InputError):
    """A network cannot take the images that it was given."""

    def __init__(self, images: Tensor, reason: str) -> None:
        kind = {1: "grey ", 3: "colour "}.get(images.shape[1], "") if images.ndim == 4 else ""
        shape, dtype = " × ".join(map(str, images.shape)), str(images.dtype).removeprefix("torch.")
        super().__init__(
            f"It fails on a batch of {kind}images of shape {shape} in {dtype} ({reason}). "
            f"{OTHER_INPUT}"
        )


def run(module: nn.Module, images: Tensor, dtype: torch.dtype) -> Any:
    """The module's output. It gets a copy of the images, which it may change in place."""
    try:
        output = module(images.to(dtype, copy=True))
    except (InputError, torch.OutOfMemoryError):
        raise
    except Exception as error:
        if is_the_machines_fault(error):
            raise
        raise UnfitInput(images.to(dtype), summary(error)) from error
    # `x.view(-1, 784)` raises nothing on too large an image: it cuts that into several "images".
    if isinstance(output, Tensor) and output.ndim == 2 and len(images) not in output.shape:
        reason = f"its output has {len(output)} rows, and must have one for each image"
        raise UnfitInput(images.to(dtype), reason)
    return output


def at_its_precision(module: nn.Module, attempt: Callable[[torch.dtype], object]) -> torch.dtype:
    """The dtype of images with which `attempt` succeeds.

    That of the parameters is tried first, if they share one, and otherwise float32. Which
    tensor meets the images cannot be told from outside, so then the others are tried.
    """
    of_parameters, of_buffers = float_dtypes(module.parameters()), float_dtypes(module.buffers())
    first = of_parameters[0] if len(of_parameters) == 1 else torch.float32
    errors = {}
    for dtype in dict.fromkeys([first, *FLOATS, *of_parameters]):
        try:
            attempt(dtype)
        except UnfitInput as error:
            errors[dtype] = error
        else:
            return dtype
    # The other errors are probably about the dtype, and would hide what is wrong.
    likeliest = (of_parameters or of_buffers or [first])[0]
    raise errors.get(likeliest, errors[first])


def float_dtypes(tensors: Iterable[Tensor]) -> list[torch.dtype]:
    dtypes = dict.fromkeys(tensor.dtype for tensor in tensors)
    return [dtype for dtype in dtypes if dtype.is_floating_point or dtype.is_complex]


def failure(module: nn.Module, images: Tensor) -> UnfitInput | None:
    """Why the module cannot take these images, or None if it can. Its modes stay as they are."""
    device = device_of(module)
    try:
        with evaluating(module), seeded(0, device):
            at_its_precision(module, partial(run, module, images.to(device)))
    except UnfitInput as error:
        return error
    return None


def summary(error: Exception) -> str:
    """The error in one line, with its place in the network's own code."""
    lines = str(error).strip().splitlines() or [""]
    message = lines[-1] if "TorchScript" in str(error) else lines[0]  # which has its own traceback
    libraries = (Path(torch.__file__).parent, PACKAGE)
    places = [
        f" at {Path(frame.filename).name}:{frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if not any(map(Path(frame.filename).is_relative_to, libraries))
    ]
    return f"{type(error).__name__}{places[-1] if places else ''}: {message[:300]}"


def set_eval_mode(module: nn.Module) -> None:
    torchscript.require_eval_mode(module)
    try:
        module.eval()
    except NotImplementedError:
        raise InputError(
            "It cannot be put in eval mode, as is the case after torch.export. Give the "
            "nn.Module that it was exported from."
        ) from None


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """In eval mode and without gradients. Afterwards each part has its former mode."""
    # A frozen TorchScript module has no mode.
    modes = {part: getattr(part, "training", False) for part in module.modules()}
    try:
        set_eval_mode(module)
        with torch.no_grad():
            yield
    finally:
        for part, mode in modes.items():
            part.training = mode


def device_of(module: nn.Module) -> torch.device:
    tensors = (*module.parameters(), *module.buffers())
    return tensors[0].device if tensors else torch.device("cpu")
