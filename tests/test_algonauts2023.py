import numpy as np
import pytest
from nsd_copies import matrix, new
from PIL import Image

from striate.datasets.algonauts2023 import AlgonautsReader
from striate.errors import InputError

SEEN = {"subj01": [13, 5, 70, 2950, 41, 8], "subj02": [2950, 99, 13, 8, 5]}  # by row
LABELS = {"lh": [0, 1, 3, 2, 7], "rh": [2, 0, 4, 1, 1, 5, 0]}
IMAGES = "subj02/training_split/training_images"
TABLE = "subj02/training_split/training_fmri/rh_training_fmri.npy"


@pytest.fixture
def root(tmp_path):
    """A response is the image's number times 100, plus the column, plus 50 on the right."""
    for subject, seen in SEEN.items():
        split = tmp_path / subject / "training_split"
        for row, number in enumerate(seen):
            name = f"train-{row + 1:04}_nsd-{number:05}.png"
            Image.new("RGB", (8, 8)).save(new(split / "training_images" / name))
        for stray in (".DS_Store", f"._{name}"):
            (split / "training_images" / stray).touch()
        for side, labels in LABELS.items():
            table = 100 * np.c_[seen] + np.arange(len(labels)) + 50 * (side == "rh")
            np.save(new(split / f"training_fmri/{side}_training_fmri.npy"), table.astype("f4"))
            masks = tmp_path / subject / "roi_masks"
            np.save(new(masks / f"{side}.prf-visualrois_challenge_space.npy"), labels)
    return tmp_path


@pytest.fixture
def dataset(root):
    return AlgonautsReader(root=str(root), subjects=[1, 2])


@pytest.mark.parametrize("subject", SEEN)
def test_rows_pair_with_images_by_nsd_id(dataset, subject):
    found = matrix(dataset, subject)
    assert found.stimuli == ["nsd-00005", "nsd-00008", "nsd-00013", "nsd-02950"]
    expected = 100 * np.c_[[5, 8, 13, 2950]] + [1, 3, 50, 53, 54]
    np.testing.assert_array_equal(found.responses, expected)
    assert found.voxels.tolist() == [1, 3, 5, 8, 9]
    assert matrix(dataset, subject, "hV4").voxels.tolist() == [4]


def test_a_vertex_with_nan_is_dropped(root, dataset):
    table = np.load(root / TABLE)
    table[0, 3] = np.nan
    np.save(root / TABLE, table)
    found = matrix(dataset, "subj02")
    assert (found.voxels.tolist(), found.dropped) == ([1, 3, 5, 9], 1)


def test_one_subject_gives_its_first_images(root, caplog):
    dataset = AlgonautsReader(root=root, subjects=["subj01"], max_images=4)
    images = dataset.stimuli(["V1"])
    assert list(images) == ["nsd-00005", "nsd-00008", "nsd-00013", "nsd-00041"]
    assert images["nsd-00041"].name == "train-0005_nsd-00041.png"
    assert "first 4 of 6" in caplog.text


def test_missing_subjects_are_named(root):
    dataset = AlgonautsReader(root=root)
    with pytest.raises(InputError, match=r"subj03, .*subj04.*`subjects`"):
        dataset.stimuli(["V1"])


@pytest.mark.parametrize(
    ("key", "damage", "message"),
    [
        (f"{IMAGES}/train-0002_nsd-00099.png", lambda path: path.unlink(), "for train-0002"),
        (f"{IMAGES}/train-0005_nsd-00005.png", lambda path: path.unlink(), "4 training images"),
        (f"{IMAGES}/train-0006_nsd-00005.png", lambda path: path.touch(), "one image for each row"),
        (TABLE, lambda path: path.unlink(), "Missing: .*rh_training"),
        (TABLE, lambda path: np.save(path, np.load(path).T), r"shape \(7, 5\)"),
        (TABLE, lambda path: path.write_bytes(path.read_bytes()[:-4]), "cannot be read"),
        (TABLE, lambda path: path.write_bytes(b""), "cannot be read"),
        (TABLE, lambda path: np.save(path, np.array({"a": 1})), "cannot be read"),
    ],
)
def test_damage_is_found_before_any_matrix_is_read(root, dataset, key, damage, message):
    damage(root / key)
    with pytest.raises(InputError, match=message):
        dataset.stimuli(["V1"])


@pytest.mark.parametrize(("roi", "message"), [("V4", "'hV4'"), ("V3d", "no vertex as V3d")])
def test_unknown_and_empty_rois_are_refused(dataset, roi, message):
    with pytest.raises(InputError, match=message):
        dataset.stimuli([roi])
