from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from PIL import Image
from rsatoolbox.data import Dataset
from rsatoolbox.rdm import RDMs, calc_rdm
from scipy.spatial.distance import pdist, squareform

from striate.datasets.rdms.reader import RdmReader
from striate.datasets.rdms.stored import load_rdms, save_rdms
from striate.errors import InputError

STIMULI = ["im1", "im2", "im3", "im10", "im11", "im20"]
CONDENSED = np.random.default_rng(0).uniform(0.2, 1.8, size=(3, 15))
SQUARE = np.array([squareform(pairs) for pairs in CONDENSED])
ONE = SQUARE[0]
SHUFFLED = ["im11", "im1", "im20", "im3", "im10", "im2"]


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("images").mkdir()
    for stimulus in STIMULI:
        Image.new("L", (2, 2)).save(f"images/{stimulus}.png")


def read(array, **keys):
    np.save("rdms.npy", array)
    return read_file("rdms.npy", **{"stimuli": "natural"} | keys)


def read_file(name, **keys):
    data = RdmReader(images="images", rdms=name, **keys)
    return data.rdms("V1", list(data.stimuli(["V1"])))


def rename_images(names):
    for stimulus, name in zip(STIMULI, names, strict=True):
        Path(f"images/{stimulus}.png").rename(f"images/{name}.png")


def in_order(names):
    """ONE, with its rows in the order of the names."""
    rows = [STIMULI.index(name) for name in names]
    return ONE[np.ix_(rows, rows)]


def save_rsatoolbox(name="rdms.h5", names=SHUFFLED, **descriptors):
    rdms = RDMs(in_order(names)[np.newaxis], pattern_descriptors=descriptors)
    rdms.save(name, file_type="pkl" if name.endswith("pkl") else "hdf5", overwrite=True)


@pytest.mark.parametrize(
    "array",
    [
        SQUARE,
        np.moveaxis(SQUARE, 0, -1),
        SQUARE[:, np.newaxis],
        CONDENSED,
        CONDENSED.T,
        np.triu(SQUARE),
        np.tril(SQUARE),
        np.where(np.tril(SQUARE), SQUARE, np.nan),
    ],
)
def test_every_layout_gives_the_same_rdms(array):
    rdms = read(array)
    assert list(rdms) == ["sub-01", "sub-02", "sub-03"]
    np.testing.assert_array_equal(list(rdms.values()), SQUARE)


@pytest.mark.parametrize("array", [ONE, CONDENSED[0], CONDENSED[:1].T])
def test_one_rdm_is_one_subject(array):
    np.testing.assert_equal(read(array, subjects=["me"]), {"me": ONE})


def test_cross_validated_distances_may_be_negative():
    rdm = squareform(CONDENSED[0] - 1.5)
    np.testing.assert_array_equal(read(rdm)["sub-01"], rdm)


def test_an_order_is_asked_for_where_programs_sort_differently():
    rdm = in_order(sorted(STIMULI))
    with pytest.raises(InputError, match=r"natural` if 'im2' comes before 'im10'.*alphabetical"):
        read(rdm, stimuli=None)
    np.testing.assert_array_equal(read(rdm, stimuli="alphabetical")["sub-01"], ONE)
    rename_images([f"im{number:02}" for number in range(7, 13)])
    np.testing.assert_array_equal(read(ONE, stimuli=None)["sub-01"], ONE)


@pytest.mark.parametrize(
    ("pair", "unclear"),
    [
        (["Zebra", "ant"], [None, "natural", "alphabetical"]),
        (["cat", "cat-big"], [None, "alphabetical"]),  # - sorts before the extension's dot
        (["car_a", "cart"], [None, "alphabetical"]),
    ],
)
def test_a_word_for_the_order_is_refused_where_it_has_two_meanings(pair, unclear):
    rename_images(names := [*pair, "w", "x", "y", "z"])
    for order in unclear:
        with pytest.raises(InputError, match=r"lists the ids"):
            read(ONE, stimuli=order)
    np.testing.assert_array_equal(read(ONE, stimuli=names)["sub-01"], ONE)


@pytest.mark.parametrize("form", [list, tuple, np.array, lambda names: np.array(names, object)])
def test_rsatoolbox_names_the_rows(form):
    files = form([f"stim/{name}.png" for name in SHUFFLED])
    save_rsatoolbox(conds=files, category=list("aabbcc"), size=[5, 3, 9, 1, 2, 7])
    for keys in {}, {"key": "dissimilarities"}, {"stimuli": SHUFFLED}:
        np.testing.assert_array_equal(read_file("rdms.h5", **keys)["sub-01"], ONE)
    with pytest.raises(InputError, match=r"names its rows itself.*Remove `stimuli`"):
        read_file("rdms.h5", stimuli="natural")


def test_an_rdm_that_rsatoolbox_computed_from_some_of_the_images(caplog):
    patterns = np.random.default_rng(1).normal(size=(5, 9))
    rows = [4, 0, 3, 2, 1]
    data = Dataset(patterns[rows], obs_descriptors={"image": [STIMULI[row] for row in rows]})
    calc_rdm(data, "correlation", descriptor="image").save("rdms.hdf5")
    expected = squareform(pdist(patterns, "correlation"))
    np.testing.assert_allclose(read_file("rdms.hdf5")["sub-01"], expected)
    assert "left out: im20." in caplog.text


def test_rsatoolbox_numbers_name_numbered_images_but_its_index_does_not():
    rename_images(range(6))
    save_rsatoolbox(conds=[STIMULI.index(name) for name in SHUFFLED])
    np.testing.assert_array_equal(read_file("rdms.h5")["sub-01"], ONE)
    save_rsatoolbox(names=STIMULI)
    np.testing.assert_array_equal(read_file("rdms.h5")["sub-01"], ONE)


@pytest.mark.parametrize(
    ("descriptors", "cause"),
    [
        ({"conds": list("uvwxyz")}, "labels its rows u, v, w"),
        ({"conds": [5, 1, 6, 3, 4, 2]}, "labels its rows 5, 1, 6"),
        ({"conds": SHUFFLED, "other": STIMULI}, "disagree"),
        ({}, "`stimuli: natural`"),
    ],
)
def test_rsatoolbox_names_that_leave_a_doubt_need_a_list(descriptors, cause):
    save_rsatoolbox(**descriptors)
    with pytest.raises(InputError, match=cause):
        read_file("rdms.h5")
    np.testing.assert_array_equal(read_file("rdms.h5", stimuli=SHUFFLED)["sub-01"], ONE)


def test_a_name_without_an_image_and_a_pickle_are_refused():
    save_rsatoolbox(conds=[*SHUFFLED[:-1], "im99"])
    with pytest.raises(InputError, match=r"`conds` in rdms\.h5 has ids without an image: 'im99'"):
        read_file("rdms.h5", stimuli="natural")
    save_rsatoolbox("rdms.pkl", conds=SHUFFLED)
    with pytest.raises(InputError, match=r"pickle.*hdf5"):
        read_file("rdms.pkl")


def test_a_variable_beside_the_rdms_names_the_rows():
    np.savez("a.npz", rdm=in_order(SHUFFLED), stimuli=SHUFFLED)
    scipy.io.savemat("a.mat", {"rdm": in_order(SHUFFLED), "filenames": np.array(SHUFFLED, object)})
    save_rdms(Path("a.h5"), SHUFFLED, {"me": in_order(SHUFFLED)})
    for name, key in ("a.npz", "rdm"), ("a.mat", "rdm"), ("a.h5", "rdms"):
        np.testing.assert_array_equal(read_file(name, key=key)["sub-01"], ONE)


def test_any_text_that_names_the_images_names_the_rows():
    rdm, others = in_order(SHUFFLED), {"excluded": ["im3", "im2"], "kinds": list("uvwxyz")}
    np.savez("a.npz", rdm=squareform(rdm), order=SHUFFLED, **others)
    scipy.io.savemat("cell.mat", {"rdm": rdm, "conditions": np.array(SHUFFLED, object)} | others)
    scipy.io.savemat("char.mat", {"rdm": rdm, "info": {"labels": SHUFFLED}})
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("rdm", data=rdm).attrs["rows"] = SHUFFLED
    for name in "a.npz", "cell.mat", "char.mat", "a.h5":
        np.testing.assert_array_equal(read_file(name, key="rdm")["sub-01"], ONE)
        with pytest.raises(InputError, match=r"names its rows itself.*`stimuli: natural` disagr"):
            read_file(name, key="rdm", stimuli="natural")


def test_a_list_that_cannot_be_read_is_not_passed_over():
    np.savez("a.npz", rdm=in_order(SHUFFLED), order=np.array(SHUFFLED, object))
    with pytest.raises(InputError, match=r"`order` in a\.npz may name the rows.*astype\(str\)"):
        read_file("a.npz", key="rdm", stimuli="natural")
    np.testing.assert_array_equal(read_file("a.npz", key="rdm", stimuli=SHUFFLED)["sub-01"], ONE)


def test_a_word_does_not_choose_between_two_lists():
    np.savez("a.npz", rdm=in_order(SHUFFLED), images=STIMULI, order=SHUFFLED)
    with pytest.raises(InputError, match=r"several ways \(images, order\)"):
        read_file("a.npz", key="rdm", stimuli="natural")


def test_another_subjects_list_is_not_used():
    subjects = {"a": {"rdm": ONE}, "b": {"rdm": in_order(SHUFFLED), "order": SHUFFLED}}
    scipy.io.savemat("a.mat", subjects)
    np.testing.assert_array_equal(read_file("a.mat", key="a.rdm", stimuli="natural")["sub-01"], ONE)
    np.testing.assert_array_equal(read_file("a.mat", key="b.rdm")["sub-01"], ONE)


RATINGS = np.arange(15.0) % 7 + 1


@pytest.mark.parametrize("pairs", [CONDENSED[0], (CONDENSED[0] - 0.5) / 5, RATINGS])
@pytest.mark.parametrize("marker", [-1, 999, -999])
def test_a_marker_for_no_data_is_refused(pairs, marker):
    marked = np.concatenate([[marker, marker], pairs[2:]])
    for array in marked, squareform(marked):
        with pytest.raises(InputError, match=f"has {marker} for im1–im2, im1–im3, unlike"):
            read(array, measure="dissimilarity")
    found = read(marked, measure="dissimilarity", missing=[])
    np.testing.assert_array_equal(found["sub-01"], squareform(marked))
    with pytest.raises(InputError, match="Fill every pair"):
        read(marked, missing=marker)


@pytest.mark.parametrize(
    "pairs",
    [
        RATINGS,
        RATINGS - 3,
        RATINGS - 4,
        RATINGS % 2,
        RATINGS % 2 * 2 - 1,
        RATINGS % 3 - 1,
        RATINGS % 2 * 255,
        np.round(CONDENSED[0] - 0.5, 1),
        np.where(RATINGS > 4, 1, CONDENSED[0] / 10),
    ],
)
def test_ratings_categories_and_ties_are_no_markers(pairs):
    np.testing.assert_array_equal(read(pairs, measure="dissimilarity")["sub-01"], squareform(pairs))


@pytest.mark.parametrize("array", [1 - CONDENSED[0], squareform(1 - CONDENSED[0])])
def test_correlations_are_never_taken_for_distances(array):
    with pytest.raises(InputError, match=r"`measure: similarity`.*`measure: dissimilarity`"):
        read(array)
    np.testing.assert_allclose(read(array, measure="similarity")["sub-01"], ONE)
    np.testing.assert_allclose(
        squareform(read(array, measure="dissimilarity")["sub-01"]), 1 - CONDENSED[0]
    )


@pytest.mark.parametrize("unit", [1e-20, 1, 100])
def test_similarities_in_any_unit_keep_their_order(unit):
    found = squareform(read((1 - ONE) * unit, measure="similarity")["sub-01"])
    assert found.argsort().tolist() == CONDENSED[0].argsort().tolist()


def test_listed_rows_are_put_into_the_order_of_the_stimuli(caplog):
    rows = [4, 0, 5, 2, 1]
    rdms = read(ONE[np.ix_(rows, rows)], stimuli=[f"{STIMULI[row]}.png" for row in rows])
    np.testing.assert_array_equal(rdms["sub-01"], ONE[np.ix_(sorted(rows), sorted(rows))])
    assert "left out: im10." in caplog.text


def test_each_subject_may_have_a_file_and_an_order():
    for subject, rdm, step in ("a", SQUARE[0], 1), ("b", SQUARE[1], -1):
        scipy.io.savemat(f"{subject}.mat", {"V1": rdm[::step, ::step], "V2": 2 * rdm})
        Path(f"{subject}.txt").write_text("\n".join(STIMULI[::step]))
    keys = {"rdms": "{subject}.mat", "key": "{roi}", "stimuli": "{subject}.txt"}
    data = RdmReader(images="images", subjects=["a", "b"], **keys)
    np.testing.assert_equal(data.rdms("V1", STIMULI), {"a": SQUARE[0], "b": SQUARE[1]})
    with pytest.raises(InputError, match=r"no key 'V4'.*V1, V2"):
        data.stimuli(["V1", "V4"])
    with pytest.raises(InputError, match="List the `subjects`"):
        RdmReader(images="images", **keys)


@pytest.mark.parametrize(
    ("array", "keys", "cause"),
    [
        (1 - ONE, {}, "similarities"),
        (1 - ONE, {"measure": "dissimilarity"}, "similarities"),
        (np.triu(1 - ONE), {}, "similarities"),
        (ONE + np.triu(ONE), {}, "not symmetric for im1–im2"),
        (np.where(ONE[0, 3] == ONE, np.nan, ONE), {}, "NaN or infinite for im1–im10"),
        (0 * ONE, {}, "same value"),
        (ONE[1:, 1:], {}, r"\(5, 5\).* 6 images"),
        (np.array([ONE] * 6), {}, "first or last"),
        (SQUARE, {"subjects": ["a", "b"]}, "3 RDMs"),
        (ONE, {"stimuli": ["im1"] * 6}, "repeats im1"),
    ],
)
def test_a_faulty_rdm_is_refused(array, keys, cause):
    with pytest.raises(InputError, match=cause):
        read(array, **keys)


def test_several_rois_need_rdms_of_their_own():
    with pytest.raises(InputError, match=r"Put \{roi\}"):
        RdmReader(images="images", rdms="rdms.npy").stimuli(["V1", "V2"])


def test_saved_rdms_come_back_in_order():
    rdms = dict(zip(["z", "a/b", "é"], SQUARE, strict=True))
    save_rdms(Path("rdms.h5"), STIMULI, rdms)
    stimuli, loaded = load_rdms(Path("rdms.h5"))
    assert (stimuli, list(loaded)) == (STIMULI, list(rdms))
    np.testing.assert_equal(loaded, rdms)


def test_algonauts_equals_the_raw_file(real_data):
    root = real_data / "algonauts92"
    data = RdmReader(images=f"{root}/images", rdms=f"{root}/target_fmri.mat", key="{roi}_RDMs")
    stimuli = list(data.stimuli(["EVC", "IT"]))
    assert stimuli == [f"image_{number:02}" for number in range(1, 93)]
    with h5py.File(root / "target_fmri.mat") as file:
        expected = file["EVC_RDMs"][:].T
    np.testing.assert_allclose(list(data.rdms("EVC", stimuli).values()), expected, atol=1e-6)
