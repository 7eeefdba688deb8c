"""The default target's report, in a real browser, and what else that run writes."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from projects import STIMULI, Project

from striate.io import tsv
from striate.report.page import without_secrets

NOTE = "<img src=x onerror=alert(1)> *made* `up`_"
FIGURES = ["frontier", "bars", "depth", "accuracy", "agreement", "rdms"]
AFFINE = np.diag([2.0, 2, 3, 1])


def run(folder):
    project = Project(folder).fill()
    random = np.random.default_rng(0)
    signal = random.normal(size=(3, 4, 2, len(STIMULI)))
    for number, roi in enumerate(["V1", "V2"]):
        mask = np.zeros((3, 4, 2))
        mask[:, 1:, number] = 1
        nibabel.save(nibabel.Nifti1Image(mask, AFFINE), folder / f"{roi}.nii")
    for subject in "ab":
        trials = np.tile(signal, 2) + random.normal(size=(3, 4, 2, 30))
        nibabel.save(nibabel.Nifti1Image(trials, AFFINE), folder / f"{subject}.nii")
    data = {"responses": "{subject}.nii", "mask": "{roi}.nii", "stimuli": STIMULI * 2, "note": NOTE}
    project.config["datasets"]["lab"] |= data
    project.config |= {"rois": ["V1", "V2"], "metrics": ["rsa", "ridge"], "reference": "hmax_1999"}
    project.config["folds"] = 3
    project.config["zoo"]["hmax_1999"] = {"size": 48, "layers": ["c1_0", "c2"], "top1": 1}
    project.config["zoo"]["net"]["top1"] = 50
    project.run(target="all")
    return project


def assert_page(project):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        address = (project.folder / "results/lab/report.html").as_uri()
        page.goto(address)
        shown = page.evaluate("[...document.images].map(x => x.naturalWidth && x.alt)")
        assert shown == [*FIGURES, *FIGURES, "frontiers", "filters"]
        assert f"{NOTE}), V1. Metrics" in page.locator("figcaption").first.inner_text()
        assert "folds 3, seed 42" in page.locator("figcaption").first.inner_text()
        verdicts = page.locator("table.claims .verdict").all_inner_texts()
        assert verdicts == [x for roi in ("V1", "V2") for x in project.table("claims", roi).verdict]
        methods = page.inner_text("#paragraph")
        assert "2 subjects to 15 images in V1, V2" in methods and "matched" not in methods
        assert "Biopharmaceutics 15:657" in page.inner_text("body")

        table, summary = page.locator("table.sortable").first, project.table("summary")
        scores = sorted(summary["score_crossfit"])
        for expected in (scores, scores[::-1]):
            table.get_by_role("button", name="Score").click()
            found = table.locator("tbody td:nth-child(6)").all_inner_texts()
            assert found == [f"{score:.3f}" for score in expected]
    assert not faults and [url for url in requests if not url.startswith("data:")] == [address]


def assert_voxel_maps(project):
    table = tsv.read(project.result("voxels/net/b.tsv", "V2"))
    image = nibabel.load(project.result("voxels/net/b_ridge.nii.gz", "V2"))
    volume = image.get_fdata()
    np.testing.assert_array_equal(image.affine, AFFINE)
    assert np.isfinite(volume).sum() == len(table) == 9 and set(table["z"]) == {1}
    np.testing.assert_allclose(volume[table.x, table.y, table.z], table["ridge"], atol=1e-6)
    best = project.table("summary", "V2").set_index(["model", "metric"])["best_layer"][
        "net", "ridge"
    ]
    scores = project.table("scores", "V2").set_index(["model", "metric", "layer", "subject"])
    assert table["ridge"].mean() == pytest.approx(scores["score"]["net", "ridge", best, "b"])


def assert_snakemakes_report(project):
    project.run("--report", "report.zip", target="all")
    with zipfile.ZipFile(project.folder / "report.zip") as archive:
        pictures = [Path(name).stem for name in archive.namelist() if name.endswith(".png")]
        text = archive.read("report/report.html").decode()
    assert sorted(pictures) == sorted([*FIGURES, *FIGURES, "frontiers", "filters"])
    captions = [json.loads(x) for x in re.findall(r'"caption": ("(?:[^"\\]|\\.)*")', text)]
    escaped = NOTE.replace("<", "&lt;").replace(">", "&gt;")
    assert sum(escaped in caption and "folds 3" in caption for caption in captions) == 13


def test_the_default_target_writes_one_report(tmp_path):
    """One test, since the run takes far longer than its checks."""
    project = run(tmp_path)
    assert "Report:  results/lab/report.html" in project.output
    summary = project.table("summary")
    assert summary[["ceiling", "normalized", "score_crossfit"]].notna().all(axis=None)
    pd.testing.assert_series_equal(
        summary["verdict"].isna(), summary["model"] == "hmax_1999", check_names=False
    )
    assert_voxel_maps(project)
    assert_snakemakes_report(project)
    if not (shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("the page needs Chromium on the PATH")
    assert_page(project)


def test_the_page_shows_no_password_or_token():
    config = json.dumps({"root": "https://me:p@ss@host/nsd", "weights": "HTTP://host/w.pt?key=1"})
    expected = {"root": "https://host/nsd", "weights": "HTTP://host/w.pt"}
    assert json.loads(without_secrets(config)) == expected
