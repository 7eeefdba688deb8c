"""Files that a release has written stay readable. Those in golden/format1 hold random numbers."""

import shutil
from pathlib import Path

import h5py
import pandas as pd
import pytest
from striate.workflow.stored_scores import score_file

from striate import InputError
from striate.datasets.responses import Responses
from striate.inference import evidence
from striate.io import tsv

FIRST = Path(__file__).parent / "golden/format1"


def test_format_1_opens_whole():
    scores = score_file(FIRST / "net.h5", [FIRST / "007.h5"], [], ["rsa"], "cpu")
    pd.testing.assert_frame_equal(scores, tsv.read(FIRST / "scores.tsv"))
    assert scores[["layer", "subject"]].to_numpy().tolist() == [["b", "007"], ["a", "007"]]
    responses = Responses.load(FIRST / "007.h5")
    assert (responses.trials.shape, responses.groups) == ((12, 5), list("aabbcc"))
    assert len(score_file(FIRST / "net.h5", [], [FIRST / "rdms.h5"], ["rsa"], "cpu")) == 2
    found = evidence.load(FIRST / "evidence.h5", ["a", "b"])["rsa"]
    assert (found.layers, found.clusters) == (["0.10", "b"], 3)
    shapes = [
        each.shape for each in (found.crossfit, found.whole, found.rdm, *found.voxels.values())
    ]
    assert shapes == [(4, 2), (4, 2), (3, 3), (3,), (5,)]


def test_a_later_format_is_refused(tmp_path):
    path = Path(shutil.copy(FIRST / "007.h5", tmp_path))
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(InputError, match="later release"):
        Responses.load(path)
    (tmp_path / "later.tsv").write_text("model\tformat_version\nnet\t2\n")
    with pytest.raises(InputError, match="later release"):
        tsv.read(tmp_path / "later.tsv")


def test_a_table_comes_back_as_it_was_but_gives_a_spreadsheet_no_formula(tmp_path):
    texts = ["=1+1", "+ noise", "-3", "@home", "'=quoted", "''-twice", "'t Hart", "a=b", "007"]
    table = pd.DataFrame(
        {"note": texts, "warning": texts, "score": [-0.1 / n for n in range(1, 10)]}
    )
    tsv.write(tmp_path / "table.tsv", table)
    pd.testing.assert_frame_equal(tsv.read(tmp_path / "table.tsv"), table)
    rows = (tmp_path / "table.tsv").read_text().splitlines()
    assert not any(cell[0] in "=+-@" for row in rows for cell in row.split("\t")[:2])


def test_format_1s_guards_are_taken_away_too(tmp_path):
    (tmp_path / "old.tsv").write_text("note\tformat_version\n'=made up\t1\n't Hart\t1\n")
    assert tsv.read(tmp_path / "old.tsv")["note"].tolist() == ["=made up", "'t Hart"]
