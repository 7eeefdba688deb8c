import gzip
import shutil
import tracemalloc

import nibabel as nib
import numpy as np
import pytest
from nsd_copies import (
    BETAS,
    DESIGN,
    IMAGES,
    ROI,
    SHAPES,
    SMALL,
    assert_same,
    matrix,
    save_hdf5,
    save_nifti,
    write_small,
)
from scipy.io import loadmat

from striate.datasets.nsd.files import read_betas
from striate.datasets.nsd.reader import NsdReader
from striate.errors import InputError

SUFFIXES = (".nii.gz", ".hdf5")
SESSION = BETAS.format("subj01") + "/betas_session02"


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    return {suffix: write_small(tmp_path_factory.mktemp("nsd"), suffix) for suffix in SUFFIXES}


@pytest.fixture
def copy(roots, tmp_path):
    return lambda suffix=".hdf5": shutil.copytree(roots[suffix], tmp_path / "nsd")


def literal_trials(root, subject, sessions):
    """For each shared image's id, its (session, position)s."""
    design = loadmat(root / DESIGN)
    shared = design["sharedix"][0].tolist()
    trials = {}
    for trial in range(750 * sessions):
        image = design["subjectim"][int(subject[-2:]) - 1, design["masterordering"][0, trial] - 1]
        if image in shared:
            name = f"shared{shared.index(image) + 1:04}_nsd{image:05}"
            trials.setdefault(name, []).append((trial // 750 + 1, trial % 750))
    return trials


def literal_responses(root, subject, sessions, labels, stimuli):
    """For each voxel that has a value for every image, those values."""
    trials = literal_trials(root, subject, sessions)
    roi = nib.load(root / ROI.format(subject)).get_fdata()
    betas = {
        number: nib.load(
            root / BETAS.format(subject) / f"betas_session{number:02}.nii.gz"
        ).get_fdata()
        / 300
        for number in range(1, sessions + 1)
    }
    columns = {}
    for voxel in np.ndindex(roi.shape):
        if roi[voxel] in labels:
            runs = {
                number: volume[voxel] for number, volume in betas.items() if volume[voxel].any()
            }
            z = {number: (run - run.mean()) / run.std() for number, run in runs.items()}
            repeats = [[z[n][at] for n, at in trials[name] if n in z] for name in stimuli]
            if all(repeats):
                columns[voxel] = [np.mean(values) for values in repeats]
    return columns


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("subject", "sessions"), [("subj01", 4), ("subj03", 3)])
@pytest.mark.parametrize(
    ("roi", "labels"),
    [("V1", (1, 2)), ("V2", (3, 4)), ("V3", (5, 6)), ("hV4", (7,)), ("V1d", (2,))],
)
def test_responses_equal_the_literal_version(roots, suffix, subject, sessions, roi, labels):
    found = matrix(NsdReader(root=str(roots[suffix]), **SMALL), subject, roi)
    expected = literal_responses(roots[".nii.gz"], subject, sessions, labels, found.stimuli)
    assert [tuple(voxel) for voxel in found.voxels] == list(expected)
    np.testing.assert_allclose(found.responses.T, list(expected.values()), atol=1e-6)
    ncsnr = nib.load(roots[suffix] / BETAS.format(subject) / "ncsnr.nii.gz").get_fdata()
    np.testing.assert_array_equal(found.ncsnr, [ncsnr[voxel] for voxel in expected])
    assert np.bincount(found.shown).tolist() == [3] * len(found.stimuli)


def test_both_formats_give_exactly_the_same(roots):
    for subject in SHAPES:
        assert_same(*(matrix(NsdReader(root=root, **SMALL), subject) for root in roots.values()))


def test_the_shared_images_follow_the_subjects_and_their_sessions(roots):
    root = roots[".hdf5"]
    trials = literal_trials(root, "subj03", 3)
    thrice = sorted(name for name in trials if len(trials[name]) == 3)
    assert 0 < len(thrice) < 30
    images = NsdReader(root=root, **SMALL).stimuli(["V1"])
    assert list(images.items()) == [(name, root / IMAGES / f"{name}.png") for name in thrice]
    assert len(NsdReader(root=root, **SMALL | {"subjects": [1]}).stimuli(["V1"])) == 30


def test_a_voxel_invalid_in_one_session_is_averaged_over_the_others(roots):
    trials = literal_trials(roots[".hdf5"], "subj01", 4)
    stimuli = [name for name in trials if {session for session, _ in trials[name]} != {2}]
    found = NsdReader(root=roots[".hdf5"], **SMALL).responses("subj01", "V1", stimuli)
    assert found.voxels[1].tolist() == [0, 0, 1]
    assert np.isnan(found.trials[:, 1]).any()
    expected = literal_responses(roots[".nii.gz"], "subj01", 4, (1, 2), stimuli)
    np.testing.assert_allclose(found.responses[:, 1], expected[0, 0, 1], atol=1e-6)
    assert found.dropped == 1  # (0, 0, 2), which never has data


def test_min_ncsnr_drops_and_counts_voxels(roots):
    every = matrix(NsdReader(root=roots[".hdf5"], **SMALL))
    best = matrix(NsdReader(root=roots[".hdf5"], min_ncsnr=0.5, **SMALL))
    assert np.isnan(every.ncsnr[0])
    kept = every.ncsnr >= 0.5
    np.testing.assert_array_equal(best.responses, every.responses[:, kept])
    assert best.dropped == every.dropped + (~kept).sum()


def test_only_sessions_that_show_the_stimuli_are_read(copy):
    root = copy()
    (root / BETAS.format("subj01") / "betas_session04.hdf5").unlink()
    assert len(matrix(NsdReader(root=root, **SMALL)).voxels) > 0


def test_the_beta_version_is_chosen(copy):
    root = copy()
    before = matrix(NsdReader(root=root, **SMALL))
    for subject in SHAPES:
        folder = root / BETAS.format(subject)
        folder.rename(folder.with_name("betas_fithrf"))
    assert_same(matrix(NsdReader(root=root, betas="betas_fithrf", **SMALL)), before)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_session_is_never_held_whole(tmp_path, suffix):
    betas = np.zeros((20, 18, 16, 750), dtype=np.int16)
    betas[1, 2, 3] = np.arange(750)
    (save_hdf5 if suffix == ".hdf5" else save_nifti)(tmp_path / f"betas{suffix}", betas)
    tracemalloc.start()
    found = read_betas(tmp_path / f"betas{suffix}", betas.shape[:3], np.array([[1, 2, 3]]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found[:, 0].tolist() == list(range(750))
    assert peak < betas.nbytes / 8


def test_subjects_go_by_name_or_number(tmp_path):
    assert NsdReader(root=tmp_path, subjects=[7, "2", "subj01"]).subject_names == [
        "subj07",
        "subj02",
        "subj01",
    ]
    assert len(NsdReader(root=tmp_path).subject_names) == 8


@pytest.mark.parametrize(
    ("keys", "roi", "message"),
    [
        ({}, "v1", "Did you mean 'V1'"),
        ({}, "V4", "Did you mean 'hV4'"),
        ({"subjects": ["sub01"]}, "V1", "Did you mean 'subj01'"),
        ({"subjects": [0]}, "V1", "no subject 'subj00'"),
        ({"subjects": [1, "subj01"]}, "V1", "twice"),
        ({"subjects": []}, "V1", "empty"),
        ({"sessions": [4, 3]}, "V1", "Give 8 counts"),
        ({"sessions": [40] * 8}, "V1", "asks for 40 of subj01"),
        ({"sessions": [0] * 8}, "V1", "No image was seen three times"),
        ({"betas": "fithrf_GLMdenoise_RR"}, "V1", "Did you mean 'betas_fithrf_GLMdenoise_RR'"),
        ({"min_ncsnr": 30}, "V1", "reaches `min_ncsnr: 30`"),
        ({"root": "no/such/folder"}, "V1", "neither a folder"),
    ],
)
def test_bad_keys_are_refused(roots, keys, roi, message):
    with pytest.raises(InputError, match=message):
        NsdReader(**SMALL | {"root": roots[".hdf5"]} | keys).stimuli([roi])


def test_unknown_stimuli_and_subjects_are_refused(roots):
    nsd = NsdReader(root=roots[".hdf5"], **SMALL)
    with pytest.raises(InputError, match="did not see cat"):
        nsd.responses("subj01", "V1", [*nsd.stimuli([]), "cat"])
    with pytest.raises(InputError, match="not among `subjects`"):
        matrix(nsd, "subj02")


def test_missing_files_are_listed_together(copy):
    root = copy()
    image = next(iter(NsdReader(root=root, **SMALL).stimuli([]).values()))
    for path in (image, root / f"{SESSION}.hdf5", root / ROI.format("subj03")):
        path.unlink()
    with pytest.raises(InputError, match=f"lacks {SESSION}.*{ROI.format('subj03')}.*{image.name}"):
        NsdReader(root=root, **SMALL).stimuli(["V1"])


@pytest.mark.parametrize(
    ("key", "values", "message"),
    [
        (ROI.format("subj01"), np.ones((3, 4, 5)), "session01 has the shape"),
        (ROI.format("subj01"), np.zeros((5, 4, 3)), "labels no voxel as V1"),
        (
            BETAS.format("subj01") + "/ncsnr.nii.gz",
            np.ones((3, 6, 4)),
            "ncsnr.nii.gz has the shape",
        ),
        (f"{SESSION}.nii.gz", np.ones((5, 4, 3, 749)), "session02 has the shape"),
    ],
)
def test_files_that_do_not_fit_are_refused_at_once(copy, key, values, message):
    root = copy(".nii.gz")
    save_nifti(root / key, values)
    with pytest.raises(InputError, match=message):
        NsdReader(root=root, **SMALL).stimuli(["V1"])


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9999])
@pytest.mark.parametrize("key", [DESIGN, ROI.format("subj01"), *(SESSION + s for s in SUFFIXES)])
def test_a_short_file_is_refused(copy, key, share):
    root = copy(".hdf5" if key.endswith(".hdf5") else ".nii.gz")
    data = (root / key).read_bytes()
    (root / key).write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=f"{key} cannot be read"):
        matrix(NsdReader(root=root, **SMALL))


def test_one_flipped_bit_in_a_nifti_session_is_noticed(copy):
    root = copy(".nii.gz")
    path = root / f"{SESSION}.nii.gz"
    data = bytearray(gzip.compress(gzip.decompress(path.read_bytes()), compresslevel=0))
    data[5000] ^= 1
    path.write_bytes(data)
    with pytest.raises(InputError, match="CRC"):
        matrix(NsdReader(root=root, **SMALL))


def test_a_session_of_zeros_is_refused(copy):
    root = copy()
    save_hdf5(root / f"{SESSION}.hdf5", np.zeros((5, 4, 3, 750), dtype=np.int16))
    with pytest.raises(InputError, match="holds no data"):
        matrix(NsdReader(root=root, **SMALL))
