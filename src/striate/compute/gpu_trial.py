"""A small computation that tells whether a GPU works, and whether it gives the CPU's results."""

from collections.abc import Callable

import torch
from torch import Tensor

from striate.errors import InputError

# Of the result's norm. Rounding to float32 gives under 1e-6, and rounding to TF32 over 2e-4.
TOLERANCE = 5e-5

# One for each of the libraries cuBLAS, cuDNN and cuFFT, with the shapes of its arguments.
CASES: dict[str, tuple[Callable[..., Tensor], list[tuple[int, ...]]]] = {
    "matrix product": (torch.matmul, [(256, 256), (256, 256)]),
    "convolution": (torch.conv2d, [(2, 16, 32, 32), (16, 16, 7, 7)]),
    "Fourier transform": (torch.fft.rfft2, [(4, 64, 60)]),
}


def try_gpu(gpu: torch.device) -> str:
    """Why the GPU cannot compute, or "" if it can. A wrong result is an error."""
    random = torch.Generator().manual_seed(0)
    for name, (function, shapes) in CASES.items():
        arguments = [
            torch.randn(shape, generator=random, dtype=torch.float32, device="cpu")
            for shape in shapes
        ]
        try:
            found = computed_on(gpu, function, arguments)
        except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
            return explained(error)
        expected = function(*(each.double() for each in arguments))
        difference = float((found - expected).norm() / expected.norm())
        if not difference <= TOLERANCE:  # so also if it is NaN
            raise InputError(
                f"The GPU gives another {name} than the CPU: they differ by {difference:.0e}, "
                f"where rounding explains {TOLERANCE:.0e} at most. Its scores could be wrong. "
                "Set `device: cpu`, or try another driver or build of torch."
            )
    return ""


def computed_on(
    gpu: torch.device, function: Callable[..., Tensor], arguments: list[Tensor]
) -> Tensor:
    return function(*(each.to(gpu) for each in arguments)).cpu()


def explained(error: Exception) -> str:
    if is_out_of_memory(error):
        return "The GPU has no free memory. `nvidia-smi` lists the programs that hold it."
    cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
    return (
        f"The GPU fails a small computation ({cause}). An older card or driver needs another "
        "build of torch: see 'GPUs' in Striate's docs/workflow.md."
    )


def is_out_of_memory(error: Exception) -> bool:
    """Only torch's own allocator raises its own error. CUDA and cuBLAS say so in words."""
    signs = ("CUDA error: out of memory", "_ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)
