import os

import pandas as pd
import pytest
import slurm
from projects import ROOT, Project

from striate.workflow import sizing

# The whole demo takes minutes, twice. STRIATE_WHOLE_DEMO=1 runs it all the same.
SHORT_DEMO = {
    "models": ["resnet18"],
    "reference": None,
    "zoo": {"resnet18": {"layers": ["global_pool"]}},
    "datasets": {"demo": {"subjects": [1, 2]}},
}


@pytest.mark.cluster
def test_slurm_gives_the_local_runs_scores(tmp_path):
    local, cluster = Project(tmp_path / "local"), Project(tmp_path / "on the cluster")
    for project in (local, cluster):
        project.folder.mkdir()
        project.config = {"dataset": "demo", "slurm": {"partition": "chosen"}}
        project.config |= {} if os.environ.get("STRIATE_WHOLE_DEMO") else SHORT_DEMO
    cluster.pretend_a_gpu()
    with slurm.one_node():
        ran = cluster.run("--profile", ROOT / "workflow/profiles/slurm", "--slurm-no-account")
        jobs = slurm.ask("squeue", "--states=all", "--noheader", "--format=%T %P").splitlines()
    assert "gpu_jobs=0" in cluster.output and "gpu_jobs=1" not in cluster.output
    assert ran == local.run()
    assert set(jobs) == {"COMPLETED chosen"}
    heavy = (
        "simulate",
        "stimuli",
        "responses",
        "extract",
        "matrices",
        "score",
        "gains",
        "ceilings",
    )
    assert len(jobs) == sum(job.startswith(heavy) for job in ran)
    pd.testing.assert_frame_equal(cluster.table("scores"), local.table("scores"), atol=1e-5)


def test_a_job_asks_for_more_with_its_input_and_on_a_retry(tmp_path):
    (tmp_path / "weights").write_bytes(bytes(5_000_000))
    memory = sizing.growing(1000, sizing.extraction_memory)
    assert memory(None, [tmp_path / "not made yet"], attempt=1) == 1000
    assert [memory(None, [tmp_path / "weights"], n) for n in (1, 2, 3)] == [1020, 2040, 4080]


def test_a_gpu_and_its_partition_are_asked_for_when_the_config_says_so(project):
    project.config |= {"device": "cuda", "slurm": {"account": "lab", "gpu_partition": "gpus"}}
    project.config["metrics"] = ["rsa", "match_units"]
    project.save_features("made", 0)
    project.config["zoo"]["made"] = {"source": "features", "id": "made.npz"}
    project.config["models"].append("made")
    project.run("--dry-run")
    for job in project.output.split("rule ")[1:]:
        reads_all_units = job.startswith("matrices:") or "batch=matching" in job
        on_gpu = reads_all_units and "model=pixels" not in job
        on_gpu |= job.startswith("extract:") and "model=net" in job
        resources = job.partition("resources:")[2].partition("\n")[0]
        assert ("gpu=1" in resources) == ("slurm_partition=gpus" in resources) == on_gpu
        assert ("gpu_jobs=1" in resources) == on_gpu
        assert "slurm_account=lab" in resources or not (on_gpu or job.startswith("score:"))
    assert project.output.count("gpu=1") == 5
