"""What differs on a cluster or in a shared install: permissions, file systems, the PATH."""

import fcntl
import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata

import h5py
import numba
import numpy as np
import pytest

from striate import InputError, cli
from striate.io import hdf5
from striate.project import PACKAGE, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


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
    assert "screening" in kernels
    assert kernels["kendall"]["Ranking"](np.array([0.5, 0.1, 0.5])).ranks.tolist() == [1, 0, 1]


@pytest.fixture
def stored(tmp_path):
    with hdf5.create(tmp_path / "stored.h5", "tests", ["a"]) as file:
        file["values"] = [1.0, 2.0]
    return tmp_path / "stored.h5"


def without_the_setting():
    return {key: value for key, value in os.environ.items() if key != "HDF5_USE_FILE_LOCKING"}


def test_hdf5_files_open_where_no_lock_can_be_had(stored, tmp_path):
    matlab = tmp_path / "new.mat"
    with h5py.File(matlab, "w", userblock_size=512) as file:
        file["values"] = [1.0, 2.0]
    with matlab.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    of_users = (
        "from striate.io.arrays import read_array\n"
        "print(read_array('stored.h5', 'values'), read_array('new.mat'))"
    )
    # If h5py is loaded first, only what Striate asks of it counts.
    of_striate = "import h5py, striate.io.hdf5\nstriate.io.hdf5.read('stored.h5', 'tests')"
    with stored.open() as one, matlab.open() as other:
        for file in (one, other):
            fcntl.flock(file, fcntl.LOCK_EX)
        for code in (of_users, of_striate):
            command = [sys.executable, "-c", code]
            subprocess.run(command, cwd=tmp_path, env=without_the_setting(), check=True)


def test_only_a_damaged_file_is_to_be_deleted(stored, tmp_path):
    for path, holds in (tmp_path, "tests"), (tmp_path / "absent.h5", "tests"), (stored, "other"):
        with pytest.raises(InputError) as error:
            hdf5.read(path, holds)
        assert "Delete" not in str(error.value)
    (tmp_path / "cut.h5").write_bytes(stored.read_bytes()[:-10])
    with pytest.raises(InputError, match="Delete it"):
        hdf5.read(tmp_path / "cut.h5", "tests")


def test_snakemake_starts_without_which(tmp_path):
    command = [sys.executable, "-c", "import striate.cli; striate.cli.main(['run', '--help'])"]
    empty_path = os.environ | {"PATH": str(tmp_path)}
    done = subprocess.run(command, env=empty_path, capture_output=True, text=True, check=False)
    assert "--slurm-status-command" in done.stdout, done.stderr


def test_the_command_tells_its_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main(["--version"])
    assert capsys.readouterr().out == f"striate {metadata.version('striate')}\n"


def test_every_dependency_has_a_floor_and_the_snakefile_states_the_same():
    requirements = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["zoo"]
    floors = dict(requirement.partition(",")[0].split(">=") for requirement in requirements)
    assert f'min_version("{floors["snakemake"]}")' in (ROOT / "Snakefile").read_text()
