"""`striate check` says what it understood, and what it promises comes true."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import striate
from striate.cli import main
from striate.inference.interval_needs import why_no_intervals
from striate.io.wording import reworded
from striate.metrics import METRICS


def checked(project, capsys, *arguments):
    project.save()
    main(["check", "--configfile", "study.yaml", *arguments])
    return " ".join(capsys.readouterr().out.split())


def test_it_reads_all_data_runs_no_model_and_names_each_mend(project, capsys):
    Path("net.py").write_text("raise RuntimeError")
    table = pd.read_csv("brain/a_V1.csv")
    pd.concat([table, table]).assign(v3=0.5).to_csv("brain/a_V1.csv", index=False)
    project.config |= {"metrics": ["rsa", "ridge"], "models": ["resnet18", "net"]}
    project.config["datasets"]["lab"]["unit_name"] = "neuron"
    text = checked(project, capsys)
    for words in [
        "Subjects 2: a, b",
        "Images 15, with 1 to 2 valid trials",
        "17 neurons kept (8 to 9 a subject), 1 dropped",
        "Intervals for rsa, ridge",
        "No ceiling for ridge",
        f"Disk {4 * 15 * 1_757_672 / 1e6:.1f} MB for the activations",
        "Not counted: net, pixels",
        "Note a, V1: scoring 8 of 9 neurons",
    ]:
        assert words in text
    text = checked(project, capsys, "--config", "folds=2", "metrics=[rsa,match_units]")
    assert "Intervals for rsa Intervals none for match_units" in text and "Set `folds: 3`" in text
    assert not Path("results").exists() and not Path("resources").exists()
    Path("brain/b_V1.csv").unlink()
    with pytest.raises(SystemExit, match=r"Error: .*b_V1\.csv"):
        checked(project, capsys)


@pytest.mark.parametrize(
    ("images", "groups", "folds"),
    [(9, None, 3), (10, None, 5), (16, None, 2), (40, 10, 5), (36, 9, 3), (24, 4, 3)],
)
def test_the_intervals_that_it_promises_are_those_that_come(images, groups, folds):
    a, b, c, y = np.random.default_rng(0).normal(size=(4, images, 6))
    labels = groups and [str(row % groups) for row in range(images)]
    metrics = ["rsa", "match_voxels", "ridge"]
    models = {"two": {"a": a, "b": b}, "one": c}
    summary = striate.compare(
        models, {"s": y}, groups=labels, folds=folds, metrics=metrics, reference="one"
    ).summary.query("model == 'two'")
    promised = [not why_no_intervals(METRICS[x], images, labels, folds, 42) for x in metrics]
    assert summary["difference"].notna().tolist() == promised


def test_a_units_name_changes_prose_and_no_names():
    text = (
        "Voxels: a voxel's r under match_voxels, `voxels`, 'voxel', voxels/a.tsv, my-voxel, voxels."
    )
    expected = (
        text.replace("Voxels: a voxel's", "Cells: a cell's").removesuffix("voxels.") + "cells."
    )
    assert reworded(text, "cell") == expected and reworded(text, "voxel") == text
