"""Choosing layers by name."""

import re
from collections.abc import Iterable, Sequence

from striate.errors import InputError, suggest


def matching(names: Sequence[str], patterns: Iterable[str]) -> list[str]:
    """In the order of `names`. `*` never crosses a dot, and a name stands for all its calls."""
    chosen = set()
    for pattern in map(str, patterns):
        if not (found := fitting(names, pattern)):
            raise InputError(f"It has no layer '{pattern}'. {suggest(pattern, names)}")
        chosen.update(found)
    return [name for name in names if name in chosen]


def fitting(names: Iterable[str], pattern: object) -> list[str]:
    regex = re.compile(re.escape(str(pattern)).replace(r"\*", "[^.]*") + r"(@\d+)?")
    return list(filter(regex.fullmatch, names))
