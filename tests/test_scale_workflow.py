"""The scale study and the zoo's `chmax`, run by real Snakemake."""

import shutil
from pathlib import Path

import numpy as np
import scale_data
from scale_data import write_letters, write_mnist

from striate.io import tsv
from striate.report.scale import OUTDATED
from striate.studies.scale.captions import captions

RESULTS = Path("results/scale/tiny")
MODELS = ["chmax", "resnet50_1-4"]


def test_the_study_runs_without_brain_data_and_its_chmax_joins_the_zoo(project):
    write_mnist(Path("digits"))
    (write_letters(Path("letters")) / "2_distractor.png").unlink()
    scale = {"preset": "tiny", "mnist": "digits", "hangul": "letters", "models": MODELS}
    project.config |= {"scale": scale, "models": ["chmax"], "reference": None}
    project.config["zoo"] = {"chmax": {"size": 32}}
    shutil.move("brain", "elsewhere")

    project.run("scale_study", fails=True)
    assert "2_target.png has no distractor" in project.error
    assert not list(RESULTS.rglob("models/*"))

    write_letters(Path("letters"))
    project.run("scale_study")
    assert "undecided     CHMAX generalises" in project.output
    accuracy, bands, hangul, claims = (
        tsv.read(RESULTS / f"{name}.tsv") for name in ("accuracy", "bands", "hangul", "claims")
    )
    assert list(accuracy)[:4] == ["model", "trained_on", "scale", "accuracy"]
    counts = accuracy.value_counts(["model", "trained_on"]).to_dict()
    assert counts == {("chmax", "2"): 17, ("resnet50", "1 to 4"): 17}
    np.testing.assert_allclose(bands.groupby("scale")["share"].sum(), np.ones(17))
    assert hangul["run"].value_counts().to_dict() == dict.fromkeys([*MODELS, "pixels"], 6)
    assert list(claims)[:4] == ["claim", "verdict", "rule", "evidence"]
    assert {note for x in (accuracy, bands, hangul, claims) for note in x["note"]} == {"toy size"}
    promised = set(captions(scale_data.config(**scale)))
    assert {path.stem for path in RESULTS.glob("*.pdf")} == promised
    assert {path.stem for path in RESULTS.glob("*.png")} == {*promised, "letters"}
    assert not list(RESULTS.rglob("*.checkpoint"))

    # The zoo takes the weights as they are.
    shutil.move("elsewhere", "brain")
    jobs = project.run(target="all")
    assert "score/V1/chmax/rsa" in jobs and not {"letters", "train/chmax"} & jobs
    assert project.table("summary")["note"].tolist() == ["toy size"]
    assert project.table("scores")["layer"].nunique() == 19
    page = Path("results/lab/report.html").read_text()
    assert "CHMAX generalises" in page and all(f'alt="{name}"' in page for name in promised)
    assert "4 test digits are too few" in page

    # Other letters train nothing anew, but outdate the study's results.
    write_letters(Path("letters"), pairs=("EF", "OQ", "IT"))
    assert not {"letters", "train/chmax"} & project.run(target="all")
    assert OUTDATED in Path("results/lab/report.html").read_text()
    assert (RESULTS / "hangul.tsv.outdated").exists() and (RESULTS / "models/chmax.pt").exists()

    project.config["scale"] |= {"freeze_s1": True, "seeds": 2}
    project.run("scale_study", "results/lab/V1/summary.tsv", "--dry-run")
    planned = [
        project.output.count(f"rule {x}:") for x in ("scale_letters", "scale_train", "extract")
    ]
    assert planned == [1, 2, 1]
