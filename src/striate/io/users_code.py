"""Loading a user's function, and telling which Python files are the user's."""

import sys
import sysconfig
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

from striate.errors import InputError, suggest
from striate.io.digests import source
from striate.io.paths import require_file
from striate.project import PACKAGE, ROOT

NOT_THE_USERS = ("__main__", "__mp_main__", "sitecustomize", "usercustomize")


def load_function(place: str) -> Callable[..., Any]:
    """`place` is file.py:function or package.module:function."""
    where, _, name = place.rpartition(":")
    sys.path += {str(Path.cwd())} - set(sys.path)
    code = run_file(Path(where).expanduser()) if where.endswith(".py") else import_module(where)
    if not callable(function := getattr(code, name, None)):
        known = [key for key, value in vars(code).items() if callable(value)]
        raise InputError(f"{where} has no function '{name}'. {suggest(name, known)}")
    return function


def run_file(path: Path) -> ModuleType:
    require_file(path)
    spec = util.spec_from_file_location(f"striate_user_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    code = sys.modules[spec.name] = util.module_from_spec(spec)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.insert(0, folder)  # as for a script, the files beside it can be imported
    # From the text: cached bytecode misses an edit of the same length within one second.
    exec(compile(path.read_bytes(), path, "exec"), vars(code))
    return code


def users_modules(place: str) -> list[ModuleType]:
    """The loaded Python files that hold the function at this place, or that are not installed."""
    where = place.rpartition(":")[0]
    package = "" if where.endswith(".py") else where.split(".")[0]

    def is_users(name: str, file: Any) -> bool:
        if name in NOT_THE_USERS or not isinstance(file, str) or not file.endswith(".py"):
            return False
        is_own = name.partition(".")[0] == package or not is_installed(file)
        return is_own and Path(file).is_file()

    return [
        module
        for name, module in [*sys.modules.items()]
        if is_users(name, getattr(module, "__dict__", {}).get("__file__"))
    ]


@cache  # it is asked of thousands of files, for each setting of a grid
def is_installed(file: str) -> bool:
    path = Path(file).resolve()
    folders = [Path(sysconfig.get_path("stdlib")).resolve(), PACKAGE, ROOT / "workflow"]
    is_packaged = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_packaged or any(map(path.is_relative_to, folders))


def code_of(modules: Iterable[ModuleType]) -> list[str]:
    """A digest of each one's code, wherever its file lies."""
    return sorted(source(Path(str(module.__file__))) for module in modules)
