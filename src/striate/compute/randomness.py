"""The global random generators of torch, NumPy and Python, which a user's model may draw from."""

# ruff: noqa: NPY002

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from striate.compute.devices import CPU


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Seeds them all. Afterwards they go on from where they were."""
    of_python, of_numpy = random.getstate(), np.random.get_state(legacy=False)
    gpus = [device] if device.type == "cuda" else []
    try:
        with torch.random.fork_rng(gpus):
            random.seed(seed)
            np.random.seed(seed % 2**32)
            torch.default_generator.manual_seed(seed)
            for gpu in gpus:
                with torch.cuda.device(gpu):
                    torch.cuda.manual_seed(seed)
            yield
    finally:
        random.setstate(of_python)
        np.random.set_state(of_numpy)


def generator_states(device: torch.device) -> list[Any]:
    """Equal at two moments only if nothing was drawn between them."""
    states = [random.getstate(), str(np.random.get_state(legacy=False))]
    states.append(torch.get_rng_state().tolist())
    if device.type == "cuda":
        states.append(torch.cuda.get_rng_state(device).tolist())
    return states
