"""What differs on a cluster or in a shared install: permissions, file systems, the PATH."""

import runpy
import shutil

import numba
import numpy as np

from striate.project import PACKAGE


def test_kernels_compile_where_neither_the_package_nor_home_can_be_written(tmp_path, monkeypatch):
    # Files stand where numba would make its folders, since permissions do not bind root.
    for blocked in ("__pycache__", "home"):
        (tmp_path / blocked).touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    kernels = {
        path.stem: runpy.run_path(shutil.copy(path, tmp_path))
        for path in PACKAGE.rglob("*.py")
        if "\n@compiled" in path.read_text() or "\n@numba" in path.read_text()
    }
    assert "argmax" in kernels
    assert kernels["kendall"]["Ranking"](np.array([0.5, 0.1, 0.5])).ranks.tolist() == [1, 0, 1]
