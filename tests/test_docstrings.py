"""Every public function says what it takes, and its example runs."""

import doctest
import inspect
import shutil
from pathlib import Path

import pytest

import striate

PUBLIC = [getattr(striate, name) for name in striate.__all__ if name != "InputError"]
PUBLIC += [striate.Results.plot, striate.Results.report]


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_the_example_runs(public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(Path(__file__).parent / "golden/format1/results", "results")
    text = inspect.getdoc(public)
    example = doctest.DocTestParser().get_doctest(text, {}, public.__name__, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
    if inspect.isfunction(public):
        described = text.partition("Parameters\n")[2].partition("Returns\n")[0]
        names = " ".join(line for line in described.splitlines() if not line.startswith(" "))
        assert set(inspect.signature(public).parameters) - {"self"} == set(
            names.replace(",", " ").replace("*", "").replace("-", "").split()
        )
