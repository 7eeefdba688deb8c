"""After each change, just the right jobs run, and the result is that of a run from scratch."""

import json
import os
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from projects import NET, ROOT, STIMULI, Project
from safetensors.torch import save_file

from striate.io import tsv
from striate.io.files import outdated

BUILT = {"weights/net"}  # a user's function is called at every run, to see what it builds
REPORT = {"summary/V1", "provenance"}
DRAWING = {"figures/V1", "page"}
CHECK = {"check"}
OVERVIEW = {"overview/V1", "ceilings/V1"} | CHECK
LOADING = """
import glob, os, torch
from safetensors.torch import load_file


def loading(folder):
    model = network()
    model.load_state_dict(torch.load(max(glob.glob("ck/*.pt"), key=os.path.getmtime)))
    model[0].bias.data = load_file(f"{folder}/a/b/bias.safetensors")["bias"]
    return model
"""


def model_jobs(model, methods=("rsa",)):
    later = {f"{rule}/{model}/{x}" for rule in ("matrices", "score/V1") for x in methods}
    return {f"weights/{model}", f"extract/{model}"} | later


def matrices(method="rsa"):
    return {f"matrices/{model}/{method}" for model in ("pixels", "net")}


def scoring(roi="V1", method="rsa"):
    return {f"score/{roi}/{model}/{method}" for model in ("pixels", "net")}


def assert_reruns(project, jobs):
    assert project.run() == jobs | BUILT
    project.assert_scores_are_current()


def features_only(project):
    """Models whose jobs load no network, and so are quick."""
    for seed, name in enumerate(["one", "two"]):
        project.save_features(name, seed)
    project.config |= {"models": ["one", "two"], "reference": "one"}
    project.config["zoo"] = {x: {"source": "features", "id": f"{x}.npz"} for x in ("one", "two")}


def set_aside():
    found = Path("results/lab").rglob("*.outdated")
    return {str(path.relative_to("results/lab").with_suffix("")) for path in found}


def assert_as_from_scratch(project, target="tables"):
    fresh = Project(project.folder.with_name("fresh"), project.snakefile)
    shutil.rmtree(fresh.folder, ignore_errors=True)
    made = shutil.ignore_patterns("results", "resources", ".snakemake")
    shutil.copytree(project.folder, fresh.folder, ignore=made)
    fresh.config = project.config
    fresh.run(target=target)
    assert fresh.tables() == project.tables()
    if target == "all":
        assert fresh.result("bars.png").read_bytes() == project.result("bars.png").read_bytes()


def test_changes_to_the_list_of_models(project):
    project.config["models"] = ["pixels"]
    project.run(target="all")
    project.config = dict(reversed(project.config.items()))
    project.save()
    Path("study.yaml").write_text("# a comment\n" + Path("study.yaml").read_text())
    assert project.run(save=False, target="all") == set()

    project.config["frontier"] = {"top": 1}
    assert project.run() == REPORT
    assert {"V1/frontier.png", "V1/bars.pdf", "report.html"} <= set_aside()
    assert not [*Path("results").rglob("*.png"), *Path("results").rglob("*.html")]

    project.config["models"].append("net")
    assert project.run() == model_jobs("net") | CHECK | REPORT
    project.config["zoo"]["net"] |= {"year": 2001, "family": "Transformer"}
    project.config |= {"reference": "net", "models": ["net"]}
    assert project.run(target="all") == BUILT | CHECK | REPORT | DRAWING
    assert not set_aside()
    assert_as_from_scratch(project, "all")


def test_changes_to_what_is_scored(project):
    project.run()
    project.config["datasets"]["lab"]["subjects"].append("c")
    assert_reruns(project, {"stimuli", "responses/V1/c"} | OVERVIEW | scoring() | REPORT)

    project.config["metrics"].append("ridge")
    ridge = matrices("ridge") | scoring(method="ridge")
    assert_reruns(project, {"stimuli"} | OVERVIEW | ridge | REPORT)

    project.config["folds"] = 3
    assert_reruns(project, {"stimuli", "overview/V1", "check"} | ridge | REPORT)


def test_an_roi_a_metric_and_a_control_that_are_added_need_no_activations(project):
    project.config |= {"metrics": ["rsa", "ridge"], "keep_activations": False}
    project.run()
    project.config |= {"rois": ["V1", "V2"], "metrics": ["rsa", "ridge", "cka"], "beyond": ["net"]}
    jobs = project.run()
    assert {"score/V2/net/ridge", "score/V1/pixels/rsa", "gains/V2/pixels"} <= jobs
    assert not [job for job in jobs if job.startswith(("extract", "matrices"))]
    project.assert_scores_are_current()

    shutil.rmtree("results/lab/matrices")
    assert project.run() == BUILT


def test_a_metric_and_an_roi_that_sat_out_a_models_change_are_scored_anew(project, tmp_path):
    everything = {"metrics": ["rsa", "ridge"], "rois": ["V1", "V2"]}
    project.config |= everything | {"models": ["net"], "reference": None}
    project.config |= {"keep_activations": False, "scratch": str(tmp_path / "scratch")}
    project.run()
    assert f"output: {tmp_path}/scratch/" in project.output and not [*tmp_path.rglob("net.h5")]

    project.train("net.pt", 5)
    project.config |= {"metrics": ["rsa"], "rois": ["V1"]}
    project.run()
    assert {"V1/scores/net/ridge.tsv", "V2/scores/net/rsa.tsv", "V2/summary.tsv"} <= set_aside()

    project.config |= everything
    scored = {job for job in project.run() if job.startswith("score")}
    assert scored == {"score/V1/net/ridge", "score/V2/net/rsa", "score/V2/net/ridge"}
    project.assert_scores_are_current()
    assert not set_aside()


def test_a_users_model_is_known_by_what_it_is_once_built(project):
    for folder in ("ck", "more/a/b", "lab"):
        Path(folder).mkdir(parents=True)
    project.train("ck/1.pt", 1)
    save_file({"bias": torch.zeros(4)}, "more/a/b/bias.safetensors")
    Path("lab/parts.py").write_text("from torch.nn import AvgPool2d as Pool")
    Path("stride.txt").write_text("3")
    source = Path("net.py").read_text() + LOADING
    source = source.replace("nn.AvgPool2d(3)", "parts.Pool(int(open('stride.txt').read()), 3)")
    Path("net.py").write_text("from lab import parts\n" + source)
    net = {"source": "python", "id": "net.py:loading", "args": {"folder": "more"}, "size": 24}
    project.config |= {"models": ["net"], "reference": None, "zoo": {"net": net}}
    project.run()

    project.train("ck/2.pt", 2)
    assert_reruns(project, model_jobs("net") | REPORT)
    save_file({"bias": torch.ones(4)}, "more/a/b/bias.safetensors")
    assert_reruns(project, model_jobs("net") | REPORT)
    Path("stride.txt").write_text("4")
    assert_reruns(project, model_jobs("net") | REPORT)

    Path("lab/parts.py").write_text("# a comment\n" + Path("lab/parts.py").read_text())
    shutil.copy("ck/2.pt", "ck/3.pt")
    assert project.run() == BUILT


def test_changes_to_the_data(project):
    project.run()
    project.record("b_V1", 99)
    assert_reruns(project, {"stimuli", "responses/V1/b"} | OVERVIEW | scoring() | REPORT)

    project.draw("im3", 99)
    os.utime("stimuli/im3.png", (1e9, 1e9))
    assert_reruns(
        project, {"stimuli", "extract/pixels", "extract/net"} | matrices() | scoring() | REPORT
    )


def test_a_colleague_without_the_activations_runs_only_the_model_that_they_add(project, tmp_path):
    project.run()
    theirs = Project(tmp_path / "theirs", checkout(tmp_path))
    left_out = shutil.ignore_patterns("activations", ".snakemake", "logs")
    shutil.copytree(project.folder, theirs.folder, ignore=left_out, copy_function=shutil.copyfile)
    for path in theirs.folder.glob("*/*.*"):
        path.chmod(0o600)
    theirs.config = project.config
    assert theirs.run() == BUILT

    # Their files lie elsewhere, too.
    (theirs.folder / "brain").rename(theirs.folder / "betas")
    (theirs.folder / "net.pt").rename(theirs.folder / "moved.pt")
    theirs.config["datasets"]["lab"]["responses"] = "betas/{subject}_{roi}.csv"
    theirs.config["zoo"]["net"]["weights"] = "moved.pt"
    theirs.config["zoo"]["twin"] = NET | {"pretrained": False}
    theirs.config["models"].append("twin")
    reading = {"stimuli", "responses/V1/a", "responses/V1/b"}
    assert theirs.run() == BUILT | reading | model_jobs("twin") | CHECK | REPORT
    assert set(theirs.table("summary")["model"]) == {"pixels", "net", "twin"}


def checkout(tmp_path):
    """The Snakefile of a new copy of Striate, all of whose files are newer than any result."""
    for name in ("src", "config", "workflow", "envs"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name, copy_function=shutil.copy)
    return Path(shutil.copy(ROOT / "Snakefile", tmp_path / "checkout"))


def test_changes_to_the_library(project, tmp_path):
    project.snakefile = checkout(tmp_path)
    project.config |= {"models": ["pixels"], "metrics": ["rsa", "ridge"]}
    project.run()

    def edit(module, old, new):
        path = project.snakefile.parent / "src/striate" / module
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        before = project.table("scores")
        jobs = project.run()
        return jobs, set(before[before["score"] != project.table("scores")["score"]]["metric"])

    assert edit("metrics/rsa/scorer.py", "Compares a", "Holds up a") == (set(), set())
    jobs = model_jobs("pixels", ["rsa", "ridge"]) | REPORT
    assert edit("models/pixels.py", "0.299", "0.9") == (jobs, {"rsa", "ridge"})
    jobs = {"matrices/pixels/ridge", "score/V1/pixels/ridge"} | REPORT
    assert edit("metrics/ridge/regression.py", "(-8, 8, 17)", "(0, 1, 3)") == (jobs, {"ridge"})


def test_the_models_that_finish_get_their_results_which_name_the_one_that_failed(project):
    features_only(project)
    project.config["beyond"] = ["one"]
    project.run(target="all")
    before, whole = project.tables(), Path("one.npz").read_bytes()

    Path("one.npz").write_bytes(whole[:100])
    project.run(target="all", fails=True)
    assert {"V1/summary.tsv", "V1/bars.png", "V1/scores/one/rsa.tsv", "report.html"} <= set_aside()

    project.run("--keep-going", target="all", fails=True)
    summary = project.table("summary")
    assert summary[["model", "failed_models"]].to_numpy().tolist() == [["two", "one"]]
    assert "without one (failed)" in project.output and "one.npz" in project.error
    page = Path("results/lab/report.html").read_text()
    assert "one failed, and is in none of these results" in page and "one.npz" in page
    assert [*json.loads(Path("results/lab/provenance.json").read_text())["models"]] == ["two"]

    Path("one.npz").write_bytes(whole)
    assert project.run() == {"weights/one"} | CHECK | REPORT
    assert project.tables() == before


def test_results_without_records_are_not_trusted(project):
    features_only(project)
    project.run()
    shutil.rmtree("results/lab/records")
    for name in ("V1/series.png", "logs/figures/V1.log"):
        Path("results/lab", name).parent.mkdir(exist_ok=True)
        Path("results/lab", name).write_text("an earlier release's")
    shutil.copytree("results/lab/V1", "results/lab/my_copy")
    project.config["rois"] = ["V2"]
    project.run("stimuli")
    assert {"V1/series.png", "V1/summary.tsv", "V1/scores/two/rsa.tsv"} <= set_aside()
    assert not any(name.startswith("my_copy") for name in set_aside())


def random_step(project, choose):
    config, data, seed = project.config, project.config["datasets"]["lab"], choose.randrange(2)

    def delete():
        made = ["results/lab/activations", ".snakemake", "resources", "results/lab/V1/scores"]
        made += sorted(map(str, Path().glob("re*/**/*.*")))
        path = Path(choose.choice(made[:4] if choose.random() < 0.5 else made))
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    # Each has few outcomes, so that a project often returns to an earlier state.
    steps = [
        lambda: project.save_features("two", 1 + seed),
        lambda: project.record(f"a_V{choose.choice('12')}", 50 + seed),
        lambda: project.draw(STIMULI[0], 50 + seed),
        lambda: config.update(metrics=choose.choice([["rsa"], ["ridge"], ["rsa", "ridge"]])),
        lambda: config.update(rois=choose.choice([["V1"], ["V2"], ["V1", "V2"]])),
        lambda: config.update(models=choose.choice([["one"], ["one", "two"]])),
        lambda: config.update(folds=3 + seed),
        lambda: config.update(keep_activations=bool(seed)),
        lambda: data.update(subjects=["a", "bc"[seed]]),
        delete,
        delete,
    ]
    choose.choice(steps)()


@pytest.mark.parametrize("seed", range(int(os.getenv("STRIATE_SEQUENCES", "1"))))
def test_any_sequence_of_edits_partial_runs_and_deletions_ends_as_from_scratch(project, seed):
    choose = random.Random(seed)
    features_only(project)
    project.config |= {"metrics": ["rsa", "ridge"], "beyond": ["one"]}
    project.run()
    for _ in range(5):
        for _ in range(3):
            random_step(project, choose)
        roi, family = project.config.get("rois", ["V1"])[0], project.config["metrics"][0]
        targets = [f"{roi}/scores/one/{family}.tsv", "activations/one.h5", f"{roi}/summary.tsv"]
        project.run(choose.choice(["tables", "stimuli", *(f"results/lab/{x}" for x in targets)]))
        assert_summaries_hold_the_scores_beside_them()
    project.config |= {"models": ["one", "two"], "metrics": ["rsa", "ridge"]}
    project.run()
    assert_as_from_scratch(project)


def assert_summaries_hold_the_scores_beside_them():
    for path in Path("results/lab").glob("*/scores.tsv"):
        for (model, metric), rows in tsv.read(path).groupby(["model", "metric"]):
            own = path.with_suffix("") / model / f"{metric}.tsv"
            assert not outdated(own).exists()
            if own.exists():  # or the test has deleted it
                np.testing.assert_allclose(rows["score"], tsv.read(own)["score"], atol=1e-12)
