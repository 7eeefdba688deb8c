"""Prose in the user's own terms."""

import re
from collections.abc import Iterable

# Not within a name, a path, a key or quotation marks, which stay as they are.
VOXEL = re.compile(r"(?<![\w`'/.-])([Vv])oxel(?=s?(?![\w`/-]|\.\w))")


def reworded(text: str, unit_name: str) -> str:
    """With a data set's `unit_name`, such as neuron, wherever Striate's prose says voxel."""
    capitalised = unit_name[0].upper() + unit_name[1:]
    return VOXEL.sub(lambda word: capitalised if word[1] == "V" else unit_name, text)


def listed(names: Iterable[str]) -> str:
    *first, last = dict.fromkeys(names)
    return f"{', '.join(first)} and {last}" if first else last
