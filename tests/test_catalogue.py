"""Data sets by name: their downloads, their terms, and what is checked when they are read."""

import copy
from pathlib import Path

import numpy as np
import pytest
from bucket_server import serve

import striate
from striate import InputError
from striate.api.reading import read_recordings
from striate.cli import main
from striate.config import loading
from striate.config.study import Study
from striate.datasets.catalogue import catalogue, fetch
from striate.io import downloads
from striate.io.files import sha256


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(downloads, "RETRIES", 0)


def study(name, keys, **config):
    return Study(loading.load({"dataset": name, "datasets": {name: keys}} | config))


def served_by(server, name):
    return [x | {"url": f"{server.url}/{x['path']}"} for x in catalogue()[name]["files"]]


def test_cichy2014_downloads_once_and_gives_the_known_score(real_data):
    with serve(real_data / "algonauts92") as server:
        datasets = {"cichy2014": {"files": served_by(server, "cichy2014")}}
        fetch(study("cichy2014", datasets["cichy2014"]).dataset.entry)
        assert len(server.requests) == 93
    results = striate.compare(
        ["pixels"], "cichy2014", datasets=datasets, metrics="rsa", reference=None
    )
    row = results.summary.iloc[0]
    assert (results.roi, row["subjects"]) == ("EVC", 15)
    assert (row["score"], row["sem"]) == pytest.approx((0.120, 0.020), abs=0.001)


def test_a_download_is_held_to_its_checksum_and_mended():
    Path("served").mkdir()
    Path("served/a.npy").write_text("right")
    with serve("served") as server:
        file = {
            "path": "deep/a.npy",
            "url": f"{server.url}/a.npy",
            "sha256": sha256("served/a.npy"),
        }
        keys = {"kind": "rdms", "images": "im", "rdms": "deep/a.npy", "files": [file]}
        entry = study("lab", keys).dataset.entry
        fetch(entry)
        Path(entry["rdms"]).write_text("damaged")
        assert fetch(entry) == {"deep/a.npy": file["sha256"]}
        Path(entry["rdms"]).unlink()
        Path("served/a.npy").write_text("replaced")
        with pytest.raises(InputError, match="SHA-256 is not the one stated"):
            fetch(entry)
        assert not Path(entry["rdms"]).exists()
    local = study("lab", keys | {"root": "served", "files": [file | {"path": "a.npy"}]})
    with pytest.raises(InputError, match=r"a\.npy differ from the published"):
        fetch(local.dataset.entry)
    assert Path("served/a.npy").read_text() == "replaced"
    with pytest.raises(InputError, match="local copy lacks"):
        fetch(study("lab", keys | {"root": "served"}).dataset.entry)


@pytest.mark.parametrize("path", ["../x", "/etc/x", "a/../../x", "~/x", "a\\..\\x", "C:x"])
def test_no_download_lands_outside_its_folder(path):
    files = [{"path": path, "url": "http://127.0.0.1/x", "sha256": None}]
    with pytest.raises(InputError, match="within the data set's folder"):
        study("cichy2014", {"files": files})


def write_like_kay(path, entry):
    """Random numbers in the layout of Neuromatch Academy's file, with fewer images."""
    random, counts = np.random.default_rng(0), entry["expect"]["voxels"]
    roi = random.permutation(np.repeat(np.arange(1, 8), list(counts.values())))
    arrays = {
        "stimuli": random.uniform(-0.55, 0.45, (20, 128, 128)).astype("f4"),
        "responses": random.normal(size=(20, len(roi))).astype("f4"),
        "responses_test": np.zeros((2, len(roi))),
    }
    np.savez(path, roi=roi, roi_names=["Other", *counts], **arrays)
    return arrays["responses"], roi


def test_kay2008_asks_for_its_terms_and_checks_its_counts():
    entry = copy.deepcopy(catalogue()["kay2008"])
    assert sum(entry["expect"]["voxels"].values()) == 8428
    Path("served").mkdir()
    responses, roi = write_like_kay("served/kay_images.npz", entry)
    with serve("served") as server:
        keys = {"files": served_by(server, "kay2008")}
        with pytest.raises(InputError, match=r"not to be passed on.*accept_terms: true"):
            fetch(study("kay2008", keys).dataset.entry)
        assert not server.requests
        with pytest.raises(InputError, match=r"have 20 images, but .* says 1,750"):
            striate.compare(
                ["pixels"], "kay2008", datasets={"kay2008": keys | {"accept_terms": True}}
            )
    entry["expect"]["images"] = 20
    local = study("kay2008", {"root": "served", "expect": entry["expect"]}, rois=["V1", "V3A"])
    reader = local.dataset.open_anywhere(Path())
    images = reader.stimuli(local.rois)
    found = read_recordings(local, reader, "V3A", list(images)).responses["sub-01"]
    np.testing.assert_array_equal(found.responses, responses[:, roi == 4])
    swapped = study("kay2008", {"root": "served", "expect": entry["expect"], "labels": {"V1": [2]}})
    with pytest.raises(InputError, match=r"2,083 voxels in V1, but .* says 1,294"):
        read_recordings(swapped, swapped.dataset.open(), "V1", list(images))


def test_the_catalogue_is_listed_and_each_entry_brings_its_roi(capsys):
    main(["datasets"])
    text = capsys.readouterr().out
    assert all(f"{name}: " in text for name in catalogue()) and "CRCNS vim-1" in text
    rois = {name: loading.load({"dataset": name})["rois"] for name in catalogue()}
    assert rois == {"demo": ["V1"], "nsd": ["V1"], "kay2008": ["V1"], "cichy2014": ["EVC"]}
    assert loading.load({"dataset": "cichy2014", "rois": "IT, EVC"})["rois"] == ["IT", "EVC"]
    assert "other ROIs  IT" in text


def test_a_new_address_replaces_a_download_without_a_checksum():
    Path("served").mkdir()
    keys = {"kind": "rdms", "images": "im", "rdms": "a.npy"}
    with serve("served") as server:
        for name in "one", "two", "two":
            Path("served", name).write_text(name)
            file = {"path": "a.npy", "url": f"{server.url}/{name}", "sha256": None}
            fetch(entry := study("lab", keys | {"files": [file]}).dataset.entry)
            assert Path(entry["rdms"]).read_text() == name
        file["sha256"] = sha256("served/two").upper()
        fetch(study("lab", keys | {"files": [file]}).dataset.entry)
        assert len(server.requests) == 2
