"""The one rule for what counts as constant: rounding is not signal."""

from typing import Any

TOLERANCE = 1e-6


def is_constant(low: Any, high: Any) -> Any:
    """Whether a range is at most 1e-6 of its largest magnitude. Takes arrays or tensors."""
    spread = high - low
    return (spread <= TOLERANCE * abs(low)) | (spread <= TOLERANCE * abs(high))
