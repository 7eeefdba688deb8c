"""Where arithmetic runs, and at what precision."""

import gc
import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import torch

from striate.compute.gpu_trial import is_out_of_memory, try_gpu
from striate.errors import InputError

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")
CPU = torch.device("cpu")


@cache
def choose_device(name: str | torch.device) -> torch.device:
    """A process tries its GPU once. That starts CUDA, so never call this while importing."""
    # Unlike `is_available`, this counts a GPU whose driver is too old, so that it gets its notice.
    if name == "auto" and not torch.cuda.device_count():
        return CPU
    device = torch.device("cuda" if name == "auto" else name)
    if device.type != "cuda" or not (fault := fault_of(device)):
        return device
    if name != "auto":
        raise InputError(f"device is '{name}'. {fault} To do without it, use 'auto' or 'cpu'.")
    log.warning("Going on with the CPU. %s To try no GPU, set `device: cpu`.", fault)
    return CPU


def fault_of(gpu: torch.device) -> str:
    if (gpu.index or 0) >= torch.cuda.device_count():
        return "Torch finds no such GPU."
    with full_precision():
        return try_gpu(gpu)


class WhileItFits:
    """Runs work on a device. Once a GPU's memory runs out, that work and the rest go to the CPU.

    Smaller blocks would not always do: the subjects and the matrices of images × images stay.
    """

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def run(self, work: Callable[[torch.device], Result]) -> Result:
        """`work` may be started twice, so it must change nothing before it ends."""
        try:
            return work(self.device)
        except RuntimeError as error:
            if self.device == CPU or not is_out_of_memory(error):
                raise
        log.warning("Out of GPU memory in scoring. Going on with the CPU, with the same results.")
        self.device = CPU
        gc.collect()  # a thread's error keeps its tensors on the GPU until then
        return work(CPU)


@contextmanager
def full_precision() -> Iterator[None]:
    """Keeps float32 from being rounded to TF32 or bfloat16, which changes argmaxes.

    Torch has an older and a newer set of switches for this. Reading an older one, as
    `torch.backends.cudnn.flags` does, raises unless the two sets agree. So both are set.
    """
    backends: Any = torch.backends
    cudnn, mkldnn = backends.cudnn, backends.mkldnn
    newer = [cudnn, cudnn.conv, cudnn.rnn, backends.cuda.matmul]
    newer += [mkldnn.matmul, mkldnn.conv, mkldnn.rnn]
    before = [(switch, switch.fp32_precision) for switch in newer]
    for switch in newer:
        switch.fp32_precision = "ieee"
    with warnings.catch_warnings(action="ignore"):  # torch 2.9 advises against the older set, once
        matmul_precision = torch.get_float32_matmul_precision()
    try:
        allow_tf32 = cudnn.allow_tf32
    except RuntimeError:  # it disagrees with "ieee"
        allow_tf32 = True
    try:
        torch.set_float32_matmul_precision("highest")
        cudnn.allow_tf32 = False
        yield
    finally:
        # The older switches go first, because they overwrite the newer.
        torch.set_float32_matmul_precision(matmul_precision)
        cudnn.allow_tf32 = allow_tf32
        for switch, precision in before:
            switch.fp32_precision = precision


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], most: int | None = None
) -> Iterator[Result]:
    """Results in order, computed on torch's share of threads, with few held at a time.

    A thread does a whole item alone. That keeps its data in one core's cache, overlaps reading
    with arithmetic, and gives the same sums for any number of threads. `most` limits them.
    """
    threads = torch.get_num_threads()
    if threads == 1:  # as inside another such map
        yield from map(function, items)
        return
    workers = min(threads, most or threads)
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            pending: deque[Future[Result]] = deque()
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        torch.set_num_threads(threads)
