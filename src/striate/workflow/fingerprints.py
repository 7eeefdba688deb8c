"""Digests of the library's code, by what each module or script imports."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from striate.io.digests import digest, parse, source
from striate.project import PACKAGE

# Nothing in these can change a number. What the last two decide is among each job's settings.
INERT = ("errors", "progress", "project", "config", "workflow")


@cache
def code(*modules: str) -> str:
    """Of these modules of the library, such as "metrics.ridge", and of all that they import."""
    return digest(sorted(map(source, imported(modules))))


def script(path: Path) -> str:
    """Of a script, and of all that it imports from the library."""
    return digest([source(path), code(*imports(path))])


def imported(modules: Iterable[str]) -> set[Path]:
    """The library's files that run when these modules are imported, however indirectly."""
    reached: set[Path] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if (path := file_of(module)) is None:
            raise ModuleNotFoundError(f"Striate has no module '{module}'.")
        if path not in reached and module.partition(".")[0] not in INERT:
            reached.add(path)
            waiting += [*imports(path), module.rpartition(".")[0]]
    return reached


@cache
def file_of(module: str) -> Path | None:
    """The library itself is the module ""."""
    path = PACKAGE.joinpath(*module.split("."))
    candidates = path / "__init__.py", path.with_name(f"{path.name}.py")
    return next((each for each in candidates if each.is_file()), None)


@cache
def imports(path: Path) -> list[str]:
    """The modules of the library that a file imports, inside its functions too."""
    folders = path.relative_to(PACKAGE).parent.parts if path.is_relative_to(PACKAGE) else ()
    names = []
    for node in statements(parse(path)):
        if isinstance(node, ast.Import):
            names += [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            relative = "." * node.level + (node.module or "")
            parent = resolve_name(relative, ".".join(["striate", *folders]))
            members = (f"{parent}.{each.name}" for each in node.names)
            names += [parent, *(name for name in members if file_of(name.partition(".")[2]))]
    return [name.partition(".")[2] for name in names if name.partition(".")[0] == "striate"]


def statements(node: ast.AST) -> Iterator[ast.AST]:
    """All that can run, so none of those that only a type checker reads."""
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        children = node.orelse
    for child in children:
        if not isinstance(child, ast.expr):
            yield child
            yield from statements(child)
