"""Bad input stops a run early, and after a crash the same command finishes it."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from projects import NET, STIMULI

from striate import InputError
from striate.extraction.disk import require_room
from striate.io import tsv

# Waits in its second batch, where the file of activations is half written.
HANGING = """
import os, time
from pathlib import Path

def hang(module, inputs):
    if os.environ.get("HANG") and len(inputs[0]) == 7:
        Path("hanging").touch()
        time.sleep(600)

def hanging():
    model = network()
    model.register_forward_pre_hook(hang)
    return model
"""


@pytest.fixture
def project(project):
    project.config |= {"models": ["net"], "reference": None}
    return project


def kill_when(project, pattern):
    project.save()
    process = subprocess.Popen(
        project.command(target="all"),
        env=os.environ | {"HANG": "1"},
        start_new_session=True,
        stderr=subprocess.DEVNULL,
    )
    try:
        while not any(Path().glob(pattern)):
            assert process.poll() is None
            time.sleep(0.01)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    project.run("--unlock")


def test_a_run_that_is_killed_at_each_stage_finishes_with_the_same_scores(project):
    Path("net.py").write_text(Path("net.py").read_text() + HANGING)
    project.config["zoo"]["net"]["id"] = "net.py:hanging"
    project.config["batch_size"] = 8
    kill_when(project, "resources/stimuli/lab/list.json")
    kill_when(project, "hanging")
    assert [path.name for path in Path("results/lab/activations").iterdir()] == ["net.h5.partial"]
    project.config["batch_size"] = 5
    kill_when(project, "results/lab/logs/score/V1/net/rsa.log")
    kill_when(project, "results/lab/V1/frontier.png")
    assert not {"extract/net", "score/V1/net/rsa"} & project.run(target="all")
    project.assert_scores_are_current()
    assert project.result("bars.pdf").exists() and not list(Path().rglob("*.partial"))


def test_a_failed_write_and_a_truncated_cache_are_mended(project):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**19, 2**19))

    project.config["zoo"]["net"]["size"] = 128
    project.run(fails=True, preexec_fn=small_files)
    assert "no room for results/lab/activations/net.h5" in project.error
    assert not list(Path().rglob("net.h5*"))

    project.run("results/lab/activations/net.h5")
    os.truncate("results/lab/activations/net.h5", 500_000)
    assert "extract/net" in project.run()
    project.assert_scores_are_current()


def test_a_truncated_table_is_named(project):
    Path("cut.tsv").write_text("score\tformat_version\n0.5\t1\n0.1")
    with pytest.raises(InputError, match=r"cut\.tsv is cut short.*Delete it"):
        tsv.read("cut.tsv")


def test_activations_that_cannot_fit_are_refused(tmp_path):
    free = shutil.disk_usage(tmp_path).free
    half = {tmp_path / "a.h5": int(0.6 * free)}
    require_room(half)
    with pytest.raises(InputError, match=r"of a, b need .*`scratch`.*`keep_activations: false`"):
        require_room(half | {tmp_path / "b.h5": int(0.6 * free)})


def test_bad_data_stop_the_run_before_any_model_sees_an_image(project):
    Path("stimuli/im4.png").write_bytes(b"not an image")
    assert not any(job.startswith("extract") for job in project.run("--keep-going", fails=True))
    assert "im4.png cannot be read" in project.error and "Traceback" not in project.output

    project.config["modles"] = project.config.pop("models")
    assert project.run(fails=True) == set()
    assert project.output.endswith("unknown key 'modles'. Did you mean 'models'?\n")


def test_too_few_stimuli_for_the_folds_stop_the_run_before_any_model(project):
    project.config |= {"metrics": ["ridge"], "folds": 10}
    assert not any(job.startswith("extract") for job in project.run("--keep-going", fails=True))
    assert "15 stimuli do not give 10 folds" in project.error


def test_one_models_bad_scores_cost_no_other_model_its_tables(project):
    project.save_features("fine", 0)
    np.savez("holes.npz", stimulus=STIMULI, layer=np.full((len(STIMULI), 4), np.nan))
    project.config["zoo"] = {x: {"source": "features", "id": f"{x}.npz"} for x in ("fine", "holes")}
    project.config["zoo"]["wide"] = NET | {"args": {"width": 5}}
    project.config |= {"models": ["holes", "wide", "fine"], "reference": "fine"}
    project.run("--keep-going", fails=True)
    assert "Model 'wide': Its weights do not fit" in project.error and "`weights:`" in project.error
    assert "Model 'holes' gives NaN" in project.error
    assert project.table("scores")["failed_models"].tolist() == ["holes, wide"] * 2
