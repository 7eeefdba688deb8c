import os
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import h5py
import nibabel as nib
import numpy as np
import pytest
from bucket_server import serve
from nsd_copies import (
    BETAS,
    DESIGN,
    IMAGES,
    ROI,
    SMALL,
    assert_same,
    matrix,
    write_full_size,
    write_small,
)

from striate.datasets.nsd.bucket import Bucket
from striate.datasets.nsd.reader import NsdReader
from striate.errors import InputError
from striate.io import http

FIRST, SECOND = (f"{BETAS.format('subj01')}/betas_session0{number}.hdf5" for number in (1, 2))


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(http, "FIRST_WAIT", 0.0001)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_small(tmp_path_factory.mktemp("nsd"), ".hdf5")


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return matrix(NsdReader(root=write_small(tmp_path_factory.mktemp("nsd"), ".nii.gz"), **SMALL))


@pytest.fixture
def server(original, tmp_path):
    with serve(shutil.copytree(original, tmp_path / "bucket")) as server:
        yield server


@pytest.fixture
def nsd(server, tmp_path):
    return remote(server, tmp_path)


def remote(server, folder, **keys):
    return NsdReader(root=server.url, accept_terms=True, cache=folder / "cache", **SMALL | keys)


def test_the_result_equals_the_local_one(server, nsd, expected):
    assert_same(matrix(nsd), expected)
    images = nsd.stimuli(["V1"])
    for path in images.values():
        assert path.read_bytes() == (server.folder / IMAGES / path.name).read_bytes()
    assert sum(key.endswith(".png") for key in server.requests) == len(images) < 30
    assert not any("session04" in key for key in server.requests)


@pytest.mark.parametrize("keys", [{}, {"accept_terms": "false"}])
def test_nothing_is_fetched_until_the_terms_are_accepted(server, tmp_path, keys):
    nsd = NsdReader(root=server.url, cache=tmp_path / "cache", **SMALL | keys)
    for call in (lambda: nsd.stimuli(["V1"]), lambda: nsd.responses("subj01", "V1", [])):
        with pytest.raises(InputError, match=r"naturalscenesdataset\.org"):
            call()
    assert server.requests == []


def test_nothing_is_fetched_twice(server, nsd, expected):
    matrix(nsd)
    matrix(nsd, "subj03")
    server.requests.clear()
    assert_same(matrix(nsd), expected)
    assert server.requests == []


def test_jobs_may_share_a_cache(nsd, expected):
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(matrix, [nsd] * 3):
            assert_same(found, expected)


def test_the_cache_tells_apart_subjects_rois_versions_and_addresses(server, nsd, tmp_path):
    other = write_small(tmp_path / "other", ".hdf5", seed=1)
    for subject in SMALL["subjects"]:
        for roi in ("V1", "V2"):
            local = NsdReader(root=server.folder, **SMALL)
            assert_same(matrix(nsd, subject, roi), matrix(local, subject, roi))
        folder = BETAS.format(subject)
        shutil.copytree(other / folder, (server.folder / folder).with_name("betas_fithrf"))
    local = NsdReader(root=server.folder, betas="betas_fithrf", **SMALL)
    assert_same(matrix(remote(server, tmp_path, betas="betas_fithrf")), matrix(local))
    with serve(other) as second:
        assert_same(matrix(remote(second, tmp_path)), matrix(NsdReader(root=other, **SMALL)))


@pytest.mark.parametrize("fault", [503, 429, "cut", "drop"])
def test_passing_faults_change_nothing(server, nsd, expected, fault):
    attempts = Counter()

    def twice(key, start):
        attempts[key, start] += 1
        return fault if attempts[key, start] <= 2 else None

    server.fault = twice
    assert_same(matrix(nsd), expected)


def test_a_silent_server_is_asked_again(server, nsd, expected, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT", 0.3)
    faults = iter(["stall"])
    server.fault = lambda key, start: next(faults, None)
    assert_same(matrix(nsd), expected)
    assert server.requests[:2] == [DESIGN, DESIGN]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (503, "could not be fetched"),
        ("cut", "could not be fetched"),
        (403, "refused"),
        (404, "lacks"),
        ("whole", "ignores range requests"),
        ("shifted", "other bytes"),
    ],
)
def test_a_lasting_fault_is_an_error_and_the_run_resumes(server, nsd, expected, fault, message):
    server.fault = lambda key, start: fault if key == SECOND and start > 0 else None
    with pytest.raises(InputError, match=message) as error:
        matrix(nsd)
    assert SECOND in str(error.value)
    server.fault = lambda key, start: None
    server.requests.clear()
    assert_same(matrix(nsd), expected)
    assert FIRST not in server.requests


def test_a_killed_run_resumes(server, nsd, expected):
    reached, killed = threading.Event(), threading.Event()

    def hold(key, start):
        if key == SECOND and start > 0:
            reached.set()
            killed.wait(60)

    server.fault = hold
    keys = SMALL | {"root": nsd.root, "accept_terms": True, "cache": str(nsd.cache)}
    code = (
        f"from striate.datasets.nsd.reader import NsdReader; nsd = NsdReader(**{keys}); "
        "nsd.responses('subj01', 'V1', list(nsd.stimuli(['V1'])))"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as run:
        started = reached.wait(60)
        run.kill()
    killed.set()
    assert started
    server.requests.clear()
    assert_same(matrix(nsd), expected)
    assert FIRST not in server.requests and SECOND in server.requests


DAMAGE = {
    "empty": lambda data: b"",
    "halved": lambda data: data[: len(data) // 2],
    "web page": lambda data: b"<html>Please sign in</html>" * 100,
    "zeros after the start": lambda data: data[:200].ljust(len(data), b"\0"),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("key", [DESIGN, SECOND, BETAS.format("subj01") + "/ncsnr.nii.gz", IMAGES])
def test_a_damaged_file_is_refused_and_not_kept(server, nsd, expected, key, damage):
    key = f"{IMAGES}/{expected.stimuli[0]}.png" if key == IMAGES else key
    whole = (server.folder / key).read_bytes()
    (server.folder / key).write_bytes(DAMAGE[damage](whole))
    with pytest.raises(InputError, match=f"{server.url}/{key}"):
        matrix(nsd)
    (server.folder / key).write_bytes(whole)
    assert_same(matrix(nsd), expected)


def test_a_corrupt_chunk_index_is_refused(server, nsd):
    path = server.folder / SECOND
    path.write_bytes(path.read_bytes().replace(b"TREE\x01", b"\0" * 5))
    with pytest.raises(InputError, match=f"{SECOND} cannot be read"):
        matrix(nsd)


def test_a_chunk_lost_from_the_index_is_not_taken_for_an_invalid_voxel(server, nsd):
    path = server.folder / SECOND
    with h5py.File(path) as file:
        betas = file["betas"][:]
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("betas", betas.shape, "i2", chunks=(750, 1, 1, 1))
        dataset[..., 1:] = betas[..., 1:]
    for dataset in (nsd, NsdReader(root=server.folder, **SMALL)):
        with pytest.raises(InputError, match=f"{SECOND} cannot be read"):
            matrix(dataset)


def test_missing_and_misfit_sessions_are_found_before_the_long_job(server, nsd, original):
    for key in (FIRST, SECOND):
        (server.folder / key).unlink()
    with pytest.raises(InputError, match=f"lacks {FIRST}, {SECOND}"):
        nsd.stimuli(["V1"])
    shutil.copy(original / FIRST, server.folder / FIRST)
    shutil.copy(original / SECOND.replace("subj01", "subj03"), server.folder / SECOND)
    with pytest.raises(InputError, match="session02 has the shape"):
        nsd.stimuli(["V1"])
    shutil.copy(original / SECOND, server.folder / SECOND)
    assert nsd.stimuli(["V1"])


def test_a_file_that_changes_while_it_is_read_is_refused(server, nsd):
    def touch(key, start):
        if key == SECOND and start > 0:
            os.utime(server.folder / key, (0, 0))

    server.fault = touch
    with pytest.raises(InputError, match="changed while"):
        matrix(nsd)


def test_a_damaged_cache_is_fetched_again(nsd, expected):
    matrix(nsd)
    for path in filter(lambda path: path.is_file(), nsd.cache.rglob("*")):
        path.write_bytes(DAMAGE["halved"](path.read_bytes()))
    assert_same(matrix(nsd), expected)


@pytest.mark.parametrize(
    ("file_options", "options"),
    [
        ({}, {}),
        ({"userblock_size": 512}, {}),  # as in MATLAB's own files
        ({"userblock_size": 65536}, {}),
        ({"libver": "latest"}, {}),
        ({}, {"chunks": (750, 2, 3, 4), "compression": "gzip"}),
        ({}, {"chunks": (250, 1, 1, 1), "dtype": ">i2"}),
    ],
)
def test_any_voxels_are_read_from_any_chunk_index(tmp_path, file_options, options):
    random = np.random.default_rng(0)
    betas = random.integers(-999, 999, (9, 8, 7, 750), dtype=np.int16)
    with h5py.File(tmp_path / "session.hdf5", "w", **file_options) as file:
        for number in range(20):  # puts the betas' header beyond the first request
            file[f"other{number}"] = np.zeros(1000)
        file.create_dataset("betas", data=betas.T, **{"chunks": (750, 1, 1, 1)} | options)
    with serve(tmp_path) as server:
        for share in (0.02, 0.3, 1):
            mask = random.random(betas.shape[:3]) < share
            bucket = Bucket(server.url, tmp_path / "cache")
            found = bucket.session("session", mask.shape, np.argwhere(mask))
            np.testing.assert_array_equal(found, betas[mask].T)


def test_a_full_size_session_takes_few_bytes_and_overlaps_its_requests(tmp_path):
    root = tmp_path / "bucket"
    try:
        betas = write_full_size(root)
        labels = nib.load(root / ROI.format("subj01")).get_fdata()
        with serve(root, delay=0.03) as server:
            start = time.perf_counter()
            found = Bucket(server.url, tmp_path / "cache").session(
                FIRST.removesuffix(".hdf5"), labels.shape, np.argwhere(labels > 0)
            )
            seconds = time.perf_counter() - start
    finally:
        shutil.rmtree(root)
    np.testing.assert_array_equal(found, betas)
    assert sum(server.sent) <= 20e6
    assert seconds <= 20
