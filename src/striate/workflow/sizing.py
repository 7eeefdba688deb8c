"""Threads, memory (MB) and run time (minutes) of jobs, from the size of their input.

A retry gets twice as much as the attempt before it.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from striate.io.files import read_record

MOST_THREADS = 8


def growing(base: float, estimate: Callable[[Any], float] = lambda input: 0) -> Callable[..., int]:
    return lambda wildcards, input, attempt: int((base + estimate(input)) * 2 ** (attempt - 1))


def megabytes(paths: Iterable[str | Path]) -> float:
    """Snakemake asks again once the files exist."""
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file()) / 1e6


def images(input: Any) -> int:
    listed = Path(input.get("stimuli") or "")
    return len(read_record(listed)["images"]) if listed.is_file() else 0


def extraction_memory(input: Any) -> float:
    return 4 * megabytes(input)


def extraction_time(input: Any) -> float:
    return images(input) * (1 + megabytes(input) / 200) / 60


def scoring_threads(wildcards: Any, input: Any) -> int:
    """A small job spends its time on imports, so several do better side by side."""
    return min(1 + int(megabytes([input.layers]) // 500), MOST_THREADS)


def scoring_memory(input: Any) -> float:
    """Layers are streamed. What stays are the subjects, and matrices of images × images."""
    subjects = [*input.get("responses", []), *input.get("rdms", [])]
    squares = 30 + 15 * MOST_THREADS + 6 * len(subjects)
    plans = 3000 if input.get("for_soft_matching") else 0
    return plans + 6 * megabytes(subjects) + squares * 8 * images(input) ** 2 / 1e6


def scoring_time(input: Any) -> float:
    responses = megabytes(input.get("responses", []))
    # Soft matching takes as long for a narrow layer as for a wide one.
    described = [path for path in map(Path, input.get("for_soft_matching", [])) if path.is_file()]
    layers = sum(len(read_record(path)["units"]) for path in described)
    return megabytes([input.layers]) / 1000 * (2 + responses / 30) + layers * (1 + responses / 10)


def gains_time(input: Any) -> float:
    """Each control takes dozens of eigendecompositions, which grow with the cube of the images."""
    return 2 * len(input.matrices) * (images(input) / 1000) ** 3
