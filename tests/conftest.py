import os
from pathlib import Path

import pytest
import torch
from projects import Project


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds miyawaki2008/ and algonauts92/, which cannot ship with Striate."""
    folder = os.environ.get("STRIATE_TEST_DATA")
    if not folder:
        pytest.skip("STRIATE_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path / "my étude").fill()
    monkeypatch.chdir(project.folder)
    return project


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")


def pytest_collection_modifyitems(items):
    """Two workers each take half of the list. With the slow runs first, they end together."""
    slow = [item for item in items if "project" in item.fixturenames]
    quick = [item for item in items if "project" not in item.fixturenames]
    half = len(quick) // 2
    items[:] = [*slow[::2], *quick[:half], *slow[1::2], *quick[half:]]
