"""A job that is forked from the warm process behaves as one in a Python of its own."""

import ast
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import psutil
import pytest
from projects import ROOT

from striate.workflow import warm

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its jobs")

# Its first imports, being at the top, are made by the warm process.
STATE = """
import atexit, json, os, pathlib, random, tempfile
import numpy.random, torch
from striate.io.users_code import load_function

state = {
    "draws": [random.random(), numpy.random.random(), torch.rand(1).item()],
    "threads": torch.get_num_threads(),
    "sum": torch.ones(10**6).sum().item(),
    "tmpdir": tempfile.gettempdir(),
    "left": os.environ.get("LEFT"),
    "own": load_function("own:value")(),
}
os.environ["LEFT"] = "behind"
atexit.register(pathlib.Path("state.json").write_text, json.dumps(state))
"""
WAITING = """
import time
from striate.io.files import atomic

with atomic("result") as partial:
    partial.touch()
    time.sleep(600)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    warm.stop()
    warm.warm_processes.clear()


def run(code, threads=1, **variables):
    Path("job.py").write_text(code)
    variables |= dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(threads))
    warm.run("job.py", os.environ | variables, nullcontext)


def test_jobs_share_the_imports_of_all_scripts_and_nothing_else(tmp_path):
    scripts = [ast.parse(path.read_bytes()) for path in (ROOT / "workflow/scripts").glob("*.py")]
    at_the_top = [x for each in scripts for x in each.body]
    imports = ast.unparse([x for x in at_the_top if isinstance(x, ast.Import | ast.ImportFrom)])
    fit_to_fork = """
import sys, psutil
assert "huggingface_hub" not in sys.modules and not sys.modules["torch"].cuda._is_in_bad_fork()
assert psutil.Process().parent().parent().num_threads() == 1  # none of OpenMP's, which would hang
"""
    run(f"{imports}\nimport {', '.join(warm.LATE_IMPORTS)}\n{fit_to_fork}", threads=2)

    states = []
    for name in ("first", "second"):
        Path(name).mkdir()
        Path("own.py").write_text(f"def value(): return {name!r}")
        run(STATE, threads=2, TMPDIR=str(tmp_path / name))
        states.append(state := json.loads(Path("state.json").read_text()))
        assert (state["own"], state["tmpdir"], state["left"]) == (name, str(tmp_path / name), None)
        assert (state["threads"], state["sum"]) == (min(2, psutil.cpu_count(False)), 10**6)
    assert set(states[0]["draws"]).isdisjoint(states[1]["draws"])


def test_a_failed_job_gives_its_exit_code_and_the_next_one_runs():
    for code, status in {
        "raise SystemExit(3)": 3,
        "1 / 0": 1,
        "import os; os.kill(os.getpid(), 9)": -9,
        "import not_installed": 1,
    }.items():
        with pytest.raises(subprocess.CalledProcessError) as failure:
            run(code)
        assert failure.value.returncode == status
    run("open('done', 'w').close()")
    assert Path("done").exists()


@pytest.mark.parametrize(("send", "sign"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)])
def test_a_run_that_is_stopped_leaves_no_process_and_no_result(send, sign):
    Path("job.py").write_text(WAITING)
    code = """
import contextlib, os, signal
from striate.workflow import warm

signal.signal(signal.SIGINT, lambda *_: None)  # as Snakemake, which waits for its jobs
warm.run("job.py", os.environ | {"OMP_NUM_THREADS": "1"}, contextlib.nullcontext)
"""
    # Every process of the run holds this pipe, so it closes when the last has ended.
    with subprocess.Popen(
        [sys.executable, "-c", code], stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        while not Path("result.partial").exists():
            assert process.poll() is None
            time.sleep(0.01)
        send(process.pid, sign)
        process.communicate(timeout=60)
    assert process.returncode and not Path("result").exists()
    assert Path("result.partial").exists() == (sign == signal.SIGKILL)
