"""Digests of settings and of Python code, which are equal wherever the content is."""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any


def digest(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def source(path: Path) -> str:
    """Of one file's code, whatever its comments, docstrings and layout."""
    return digest(outline(parse(path)))


def outline(node: Any) -> Any:
    """As plain lists. Python's own `ast.dump` and `ast.unparse` differ between its versions."""
    if isinstance(node, list):
        return [outline(each) for each in node if not is_docstring(each)]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {name: outline(value) for name, value in ast.iter_fields(node) if value is not None}
    return [type(node).__name__, {name: value for name, value in fields.items() if value != []}]


def is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def parse(path: Path) -> ast.Module:
    return ast.parse(path.read_bytes(), path)
