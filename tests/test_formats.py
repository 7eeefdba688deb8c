"""Files that a release has written stay readable. Those in golden/format1 hold random numbers."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import striate
from striate import InputError
from striate.datasets.recordings import Recordings
from striate.datasets.responses import Responses
from striate.extraction import store
from striate.inference import evidence
from striate.inference.model_scores import score_model
from striate.io import tsv
from striate.metrics.brain import Brain
from striate.metrics.scoring import Scoring

FIRST = Path(__file__).parent / "golden/format1"


def scored(responses, rdms=None):
    brain = Brain.of(Recordings.load(responses, rdms), "cpu", intervals=True)
    with store.read(FIRST / "net.h5") as activations:
        return score_model(Scoring(brain, ["rsa"]), activations.layers, "net").table


def test_format_1_opens_whole():
    scores = scored({"007": FIRST / "007.h5"})
    pd.testing.assert_frame_equal(scores, tsv.read(FIRST / "scores.tsv"))
    assert scores[["layer", "subject"]].to_numpy().tolist() == [["b", "007"], ["a", "007"]]
    responses = Responses.load(FIRST / "007.h5")
    assert (responses.trials.shape, responses.groups) == ((12, 5), list("aabbcc"))
    assert len(scored({}, FIRST / "rdms.h5")) == 2
    found = evidence.load(FIRST / "evidence.h5", ["a", "b"])["rsa"]
    assert (found.layers, found.clusters) == (["0.10", "b"], 3)
    shapes = [each.shape for each in (found.rdm, *found.voxels.values())]
    assert shapes == [(3, 3), (3,), (5,)]
    with h5py.File(FIRST / "evidence.h5") as file:
        scores, *drawn = file["metrics/rsa/crossfit"][:]
    np.testing.assert_array_equal(found.crossfit.scores, scores)
    np.testing.assert_allclose(
        found.crossfit.images @ found.crossfit.images.T, np.cov(drawn, rowvar=False)
    )


def test_the_results_of_the_first_release_load(tmp_path):
    folder = FIRST / "results/lab"
    results = striate.load(folder)
    # It gave no score an interval of its own, so its best layers and t-tests are on show.
    assert "1 net 1 0.010 ± 0.084 +0.010 n.s." in " ".join(repr(results).split())
    assert "0.010 ± 0.084" in (folder / "V1/ranking.txt").read_text() and results.pairs.empty
    bars = results.plot("bars", metrics="rsa").axes[0].patches
    assert [bar.get_width() for bar in bars[:2]] == results.summary["score"][:2].tolist()
    pd.testing.assert_frame_equal(results.summary, tsv.read(folder / "V1/summary.tsv"))
    stored = tsv.read(folder / "V1/voxels/net/b.tsv")[["voxel", "ridge", "match_voxels"]]
    own = results.voxels.query("model == 'net' and subject == 'b'")
    np.testing.assert_allclose(own[stored.columns], stored, atol=1e-7)
    assert own.filter(like="matched_").shape[1] == 6 and own["matched_unit"].isna().all()
    assert results.plot("rdms").axes[0].images
    # Its ridge and its ceilings were not today's.
    assert "Striate 0.2.0 made these" in results.report(tmp_path / "report.html").read_text()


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
