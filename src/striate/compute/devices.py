"""Where arithmetic runs, and at what precision."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import torch

from striate.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def choose_device(name: str | torch.device = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"device is '{name}', but torch finds no such GPU. Use 'auto' or 'cpu'.")
    return device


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
