from itertools import combinations

import nibabel
import numpy as np
import pytest
from nsd_copies import matrix
from PIL import Image
from scipy.io import loadmat
from scipy.spatial.distance import pdist

import striate
from striate.datasets.demo import cohort as demo
from striate.datasets.demo import voxels
from striate.datasets.nsd import layout
from striate.datasets.nsd.reader import NsdReader


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("demo")
    demo.simulate(root)
    return root


@pytest.fixture(scope="module")
def nsd(root):
    return NsdReader(root=root, sessions=demo.SESSIONS)


@pytest.fixture(scope="module")
def cohort(nsd):
    stimuli = list(nsd.stimuli(["V1"]))
    return [nsd.responses(subject, "V1", stimuli) for subject in nsd.subject_names]


def test_the_cohort_is_small_and_in_both_formats(root, cohort):
    assert sum(path.stat().st_size for path in root.rglob("*")) < 100e6
    formats = [path.suffix for path in root.rglob("betas_session01*")]
    assert sorted(formats) == [".gz"] * 4 + [".hdf5"] * 4
    assert all(200 < len(subject.voxels) < 400 for subject in cohort)
    assert [subject.dropped for subject in cohort] == [1] + [0] * 7


def test_only_some_shared_images_have_all_their_repeats(root, nsd):
    images = nsd.stimuli(list(layout.ROIS))
    assert 110 <= len(images) <= 140
    assert (
        len(NsdReader(root=root, sessions=demo.SESSIONS, subjects=[1, 2]).stimuli([]))
        == demo.SHARED
    )
    with Image.open(next(iter(images.values()))) as image:
        assert (image.size, image.mode) == ((224, 224), "RGB")


def test_the_design_counts_from_one(root):
    design = loadmat(root / layout.DESIGN)
    assert np.bincount(design["masterordering"][0]).tolist() == [0] + [3] * demo.IMAGES
    assert (design["subjectim"][:, : demo.SHARED] == design["sharedix"]).all()


def test_the_stated_ceilings_are_those_of_the_data(cohort):
    for subject in cohort:
        repeats = subject.trials[np.argsort(subject.shown)].reshape(len(subject.stimuli), 3, -1)
        noise = repeats.var(axis=1, ddof=1).mean(axis=0)
        measured = np.nanmedian(1 - noise / 3 / subject.responses.var(axis=0, ddof=1))
        stated = np.median(subject.ncsnr**2 / (subject.ncsnr**2 + 1 / 3))
        assert 0.2 < stated < 0.5
        assert measured == pytest.approx(stated, abs=0.1)


def test_subjects_agree_in_part(cohort):
    rdms = [pdist(subject.responses, "correlation") for subject in cohort]
    agreement = [np.corrcoef(one, other)[0, 1] for one, other in combinations(rdms, 2)]
    assert min(agreement) > 0.1 and max(agreement) < 0.95


def test_matched_units_lie_at_the_voxels_receptive_fields(root, nsd, cohort):
    subjects = dict(zip(nsd.subject_names, cohort, strict=True))
    results = striate.compare(
        ["gabor_pyramid"],
        {name: own.responses for name, own in subjects.items()},
        list(nsd.stimuli(["V1"]).values()),
        zoo={"gabor_pyramid": {"layers": ["sqrt_energy"]}},
        metrics=["match_voxels"],
        near_duplicates="ignore",
        reference=None,
        beyond=[],
    )

    def known(quantity):
        maps = {x: nibabel.load(root / layout.prf_key(x, quantity)).get_fdata() for x in subjects}
        return np.concatenate([maps[name][tuple(own.voxels.T)] for name, own in subjects.items()])

    for axis, part in {"matched_x": np.cos, "matched_y": np.sin}.items():
        true = known("eccentricity") * part(np.radians(known("angle")))
        found = voxels.DEGREES * results.voxels[axis]
        assert np.corrcoef(true, found)[0, 1] > 0.7 and np.median(abs(true - found)) < 0.5


def test_a_second_run_writes_the_same(root, nsd, tmp_path):
    demo.simulate(tmp_path)
    again = NsdReader(root=tmp_path, sessions=demo.SESSIONS)
    np.testing.assert_equal(
        vars(matrix(again, "subj08", "hV4")), vars(matrix(nsd, "subj08", "hV4"))
    )


def test_energy_peaks_at_a_gratings_frequency_orientation_and_place():
    y, x = np.indices((224, 224)) * voxels.DEGREES / 224
    for f, o in np.ndindex(4, 4):
        angle = voxels.ORIENTATIONS[o]
        phase = 2 * np.pi * voxels.FREQUENCIES[f] * (x * np.cos(angle) + y * np.sin(angle))
        grating = 127.5 + 100 * np.cos(phase) * (x > 4.2) * (y < 4.2)
        energy = voxels.gabor_energy([Image.fromarray(grating.astype(np.uint8))])
        *channel, row, column = np.unravel_index(energy.argmax(), (4, 4, 28, 28))
        assert channel == [f, o]
        assert row < 14 <= column
