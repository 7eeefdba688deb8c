"""Timing shared by the benchmarks. Figures are ratios within one run."""

import resource
import sys
import time

import torch


def now():
    """A GPU's work goes on after the call that asks for it, so this waits for its end."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def best_time(function, repeats=3):
    """The least wall time in seconds over `repeats` calls, and the last call's result."""
    times = []
    for _ in range(repeats):
        start = now()
        result = function()
        times.append(now() - start)
    return min(times), result


def peak_memory():
    """This process's, in MB."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6
