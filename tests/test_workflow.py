"""Whole runs, on each kind of data and model."""

import json
import re
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from bucket_server import serve
from projects import NET, STIMULI

import striate
from striate.datasets.demo import cohort
from striate.figures.style import encoded
from striate.io import tsv
from striate.io.files import sha256

ALL_METRICS = ["rsa", "match_units", "match_voxels", "ridge"]


def test_a_run_writes_what_the_docs_promise(project):
    project.config |= {"metrics": ALL_METRICS, "beyond": None}
    project.config["datasets"]["lab"]["note"] = "=made up"
    project.config["zoo"]["net"]["weights"] = None
    project.run(target="all")
    project.assert_scores_are_current()

    summary = project.table("summary")
    assert summary.columns[:11].tolist() == [
        *("model", "metric", "year", "family", "best_layer", "score", "sem", "score_heldout"),
        *("t", "p", "p_bonferroni"),
    ]
    assert project.table("scores").columns[:5].tolist() == [
        *("model", "layer", "metric", "subject", "score")
    ]
    for table in (summary, project.table("scores")):
        assert set(table.query("model == 'net'")["note"]) == {"random weights"}
        assert set(table["data"]) == {"=made up"}
    has_small_folds = summary["warning"].str.contains("test folds", na=False)
    assert set(summary[has_small_folds]["metric"]) == set(ALL_METRICS[1:])
    for text in ("net (random weights)", "as few as 3 images", "results/lab/V1/frontier.png"):
        assert text in project.output
    for name in ("frontier", "bars", "beyond"):
        assert project.result(f"{name}.pdf").read_bytes().startswith(b"%PDF")

    beyond = project.table("beyond").dropna(subset="gain")
    assert set(beyond["control"]) == {"luminance_contrast", "pixels"} and len(beyond) == 6
    assert set(beyond.query("model == 'net'")["note"]) == {"random weights"}

    with h5py.File("results/lab/activations/net.h5") as file:
        assert file["stimulus"].asstr()[:].tolist() == STIMULI
        layer = file["layers/2"]
        assert (layer.shape, layer.dtype, layer.attrs["depth"]) == ((15, 36), np.float32, 2)
        assert layer.attrs["shape"].tolist() == [4, 3, 3]
        assert json.loads(file.attrs["preprocessing"])["size"] == 24
    provenance = json.loads(Path("results/lab/provenance.json").read_text())
    assert provenance["config"]["folds"] == 5
    assert provenance["models"]["net"]["source_sha256"] == sha256("net.py")
    assert provenance["models"]["net"]["versions"]["numpy"] == np.__version__
    assert provenance["images"]["im7"]["sha256"] == sha256("stimuli/im7.png")
    assert provenance["response_files"]["brain/a_V1.csv"]["sha256"] == sha256("brain/a_V1.csv")

    with pytest.warns(UserWarning, match="random weights"):
        loaded = assert_python_gives_the_same(project.config)
    for name in ("bars", "positions"):
        assert encoded(loaded.plot(name)) == project.result(f"{name}.png").read_bytes()
    stored = tsv.read(project.result("voxels/net/b.tsv")).filter(like="matched_")
    own = loaded.voxels.query("model == 'net' and subject == 'b'").filter(like="matched_")
    pd.testing.assert_frame_equal(stored, tsv.as_stored(own))
    assert stored.shape[1] == 6 and stored["matched_unit"].notna().all()
    assert project.table("pairs").columns[:9].tolist() == [
        *("metric", "model", "other", "difference", "ci_low", "ci_high"),
        *("family_low", "family_high", "verdict"),
    ]

    tables = {name: sha256(project.result(f"{name}.tsv")) for name in ("summary", "pairs")}
    project.config["statistics"] = "paper"
    rerun = project.run(target="all") - {"weights/net"}  # a user's function, built again
    assert rerun == {"summary/V1", "figures/V1", "provenance", "page"}
    assert tables == {name: sha256(project.result(f"{name}.tsv")) for name in tables}
    assert "t-test" in project.output and "cross-fitted" not in project.output


def assert_python_gives_the_same(config):
    loaded, settings = striate.load(f"results/{config['dataset']}"), dict(config)
    computed = striate.compare(settings.pop("models"), settings.pop("dataset"), **settings)
    for name in ("scores", "summary", "pairs", "beyond", "claims", "ceilings", "data", "voxels"):
        pd.testing.assert_frame_equal(getattr(computed, name), getattr(loaded, name), atol=1e-6)
    assert repr(computed) == repr(loaded)
    return loaded


def test_a_data_set_is_downloaded_and_a_metric_of_ones_own_is_followed(project):
    Path("helper.py").write_text("POWER = 1")
    Path("mine.py").write_text(
        "import numpy as np\nfrom helper import POWER\n"
        "def pearson(a, b): return np.corrcoef(a.pairs**POWER, b.pairs)[0, 1]"
    )
    paths = sorted(str(path) for path in [*Path().glob("stimuli/*"), Path("brain/a_V1.csv")])
    project.config |= {"models": ["pixels"], "metrics": ["mine.py:pearson"]}
    with serve(project.folder) as server:
        files = [{"path": x, "url": f"{server.url}/{x}", "sha256": sha256(x)} for x in paths]
        project.config["datasets"]["lab"] |= {"files": files, "subjects": ["a"]}
        project.run()
    assert project.output.index("Subjects    1: a") < project.output.index("rule extract")
    before = assert_python_gives_the_same(project.config).summary
    assert before["metric"].tolist() == ["pearson"]
    Path("helper.py").write_text("POWER = 3")
    again = {"download", "metrics/pearson", "score/V1/pixels/pearson", "ceilings/V1", "summary/V1"}
    assert project.run() == again | {"provenance"}
    assert project.table("summary")["score"].item() != before["score"].item()


def test_a_series_a_grid_and_features_from_elsewhere(project):
    for step in (0, 50):
        project.train(f"ckpt_{step}.pt", step)
    features = striate.activations(NET, "stimuli", ["2"])["2"]
    np.savez("features.npz", stimulus=STIMULI[::-1], pooled=features[::-1])
    project.config |= {"models": ["run", "elsewhere", "sizes"], "reference": "elsewhere"}
    project.config["zoo"] = {
        "run": NET | {"weights": "ckpt_{step}.pt", "layers": ["2"]},
        "elsewhere": {"source": "features", "id": "features.npz"},
        "sizes": NET | {"layers": ["2"], "grid": {"size": [16, 24], "pool": [None, 1]}},
    }
    project.run(target="all")
    scores = project.table("scores").set_index("layer")["score"]
    assert scores["2 [size=24 pool=none]"].tolist() == scores["pooled"].tolist()
    assert project.result("grid.png").exists()
    summary = project.table("summary").set_index("model")
    assert summary["score"]["elsewhere"] == summary["score"]["run_step0"]
    assert summary["score"]["elsewhere"] != summary["score"]["run_step50"]
    assert summary["p"].drop("sizes").isna().all()
    assert project.result("series.png").exists()
    project.config["models"] = ["elsewhere"]
    project.run(target="all")
    assert not project.result("series.png").exists()


def test_after_fetch_a_run_on_nsd_needs_no_network(project, tmp_path):
    cohort.simulate(tmp_path / "bucket")
    project.env["TORCH_HOME"] = str(tmp_path / "torch")
    (tmp_path / "bucket/net.pt").write_bytes(Path("net.pt").read_bytes())
    project.config |= {"dataset": "nsd", "models": ["alexnet"], "reference": None}
    with serve(tmp_path / "bucket") as server:
        nsd = {
            "root": server.url,
            "subjects": [2, 4],
            "sessions": cohort.SESSIONS,
            "note": "simulated",
        }
        project.config["datasets"] = {"nsd": nsd}
        project.config["zoo"] = {"alexnet": NET | {"weights": f"{server.url}/net.pt"}}
        project.run("stimuli", fails=True)
        assert "naturalscenesdataset.org" in project.error and not server.requests
        nsd["accept_terms"] = True
        fetched = {"stimuli", "responses/V1/subj02", "responses/V1/subj04", "weights/alexnet"}
        assert project.run("fetch") == fetched
    assert project.run() & fetched == {"weights/alexnet"}  # a user's function, built again
    table = project.table("replication").set_index(["quantity", "subject"])
    voxels = project.table("data").set_index("subject")["voxels"]
    assert table.loc["voxels", "published"].tolist() == [1102, 877]
    assert table.loc["voxels", "measured"].tolist() == voxels.tolist()
    assert set(table.loc["voxels", "settings_that_differ"]) == {"sessions, subjects"}
    assert "id, size, weights" in table["settings_that_differ"].iloc[-1]


def test_jobs_keep_to_their_threads_and_take_turns_at_a_gpu(project):
    spy = "import torch; print('threads', torch.get_num_threads())"
    Path("net.py").write_text(spy + Path("net.py").read_text())
    project.config |= {"models": ["net"], "reference": None}
    project.env["OMP_NUM_THREADS"] = "2"
    project.run("results/lab/activations/net.h5", "--set-threads", "extract=1")
    assert {line for line in project.output.splitlines() if line.startswith("threads")} == {
        "threads 1"
    }
    assert "gpu_jobs=0" in project.output

    project.pretend_a_gpu()
    project.run("results/lab/V1/scores/net/rsa.tsv")
    assert re.search(r"Provided resources: gpu_jobs=\D*1", project.output)
    matrices, _, score = project.output.partition("rule matrices")[2].partition("rule score")
    assert "gpu_jobs=1" in matrices and "gpu_jobs=0" in score


def best(project, layer):
    return project.table("scores").query("layer == @layer").groupby("metric")["score"]


def test_one_subjects_voxels_give_the_literal_protocols_scores(project, real_data):
    folder = real_data / "miyawaki2008"
    project.config |= {"models": ["pixels"], "metrics": ALL_METRICS, "zoo": {}}
    project.config["near_duplicates"] = "ignore"  # the figures share checks
    project.config["datasets"]["lab"] |= {
        "images": str(folder / "images"),
        "responses": str(folder / "{subject}.csv"),
        "subjects": ["sub-01"],
    }
    project.run()
    scores = best(project, "pixels").mean()[ALL_METRICS]
    assert scores.tolist() == pytest.approx([0.476, 0.241, 0.299, 0.464], abs=0.002)


def test_the_frames_of_a_clip_stay_in_one_fold_whether_or_not_they_are_named(project, real_data):
    folder = real_data / "henaff2021"
    frames, monkeys = pd.read_csv(folder / "stimuli.tsv", sep="\t"), ["ay2", "ay3", "ay4", "ay5"]
    for monkey in monkeys:
        counts = [np.load(path)["counts"] for path in sorted(folder.glob(f"counts/{monkey}_*"))]
        means = [np.ma.masked_equal(each, -1).mean(axis=0).filled(np.nan) for each in counts]
        np.save(f"{monkey}.npy", np.hstack(means))
    project.config |= {"models": ["pixels"], "metrics": ["ridge"], "zoo": {}}
    data = {"images": str(folder / "images"), "responses": "{subject}.npy", "subjects": monkeys}
    project.config["datasets"]["lab"] |= data | {"stimuli": "frames.tsv"}

    frames.to_csv("frames.tsv", sep="\t", index=False)
    project.run()
    assert project.table("summary")["score"].item() == pytest.approx(0.089, abs=0.001)
    assert set(project.table("data")["grouped_by"]) == {"named"}

    frames["stimulus"].to_csv("frames.tsv", index=False)
    assert "extract/pixels" not in project.run()
    assert project.table("summary")["score"].item() < 0.15
    assert "Note: 440 of the 440 images are the same as another or nearly so" in project.output


def test_fifteen_subjects_rdms_give_the_literal_protocols_scores(project, real_data):
    folder = real_data / "algonauts92"
    project.config |= {"rois": ["V1"], "models": ["resnet18"], "reference": "hmax"}
    project.config["metrics"] = [*ALL_METRICS, "rsa_centered"]
    project.config["zoo"] = {"hmax": {"layers": ["c1"]}, "resnet18": {"layers": ["layer4"]}}
    project.config["datasets"]["lab"] = {
        "kind": "rdms",
        "images": str(folder / "images"),
        "rdms": str(folder / "target_fmri.mat"),
        "key": "EVC_RDMs",
        "stimuli": "natural",
    }
    project.run()
    assert "match_units, match_voxels, ridge left out: 'lab' holds RDMs" in project.output
    summary = project.table("summary").set_index(["metric", "model"])[["score", "sem"]]
    np.testing.assert_allclose(summary.loc["rsa"], [[0.131, 0.020], [0.066, 0.015]], atol=0.001)
    assert summary["score"]["rsa_centered", "hmax"] == pytest.approx(0.079, abs=0.001)
