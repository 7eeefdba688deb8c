import re
from pathlib import Path
from unittest.mock import Mock

import h5py
import numpy as np
import pandas as pd
import pymatreader
import pytest
import scipy.io
from PIL import Image
from rsatoolbox.data import Dataset
from rsatoolbox.rdm import RDMs, calc_rdm
from rsatoolbox.rdm.combine import from_partials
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
    np.save("rdms.npy", ONE)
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


def labelled(names=SHUFFLED):
    return pd.DataFrame(in_order(names), names, names)


TABLE = labelled()
BELOW, ABOVE = np.tri(6, k=-1, dtype=bool), ~np.tri(6, dtype=bool)
TABLES = {
    "pandas": TABLE.to_csv(),
    "a name in the corner": TABLE.to_csv(index_label="RDM"),
    "file names": TABLE.add_suffix(".png").add_prefix("stim/", axis=0).to_csv(),
    "german excel": TABLE.to_csv(sep=";", decimal=","),
    "titles": "V1, subject 1\n\n" + TABLE.to_csv(),
    "starts at B2": ",,,,,,,\n" + "".join(f",{line}\n" for line in TABLE.to_csv().splitlines()),
    "R write.table": TABLE.to_csv(sep=" ", index_label=False, quoting=2),
    "R without row names": TABLE.set_axis(range(1, 7)).to_csv(sep=" ", index_label=False),
    "R without a header": TABLE.set_axis([f"V{k}" for k in range(1, 7)], axis=1).to_csv(),
    "only a header": TABLE.to_csv(index=False),
    "only row names": TABLE.to_csv(header=False),
    "row numbers": TABLE.reset_index(drop=True).to_csv(),
    "columns in another order": TABLE[STIMULI].to_csv(),
    "lower triangle": TABLE.where(~ABOVE).to_csv(),
    "upper triangle, zeros below": TABLE.where(ABOVE, 0).to_csv(),
    "dashes": TABLE.where(BELOW).to_csv(na_rep="-"),
    "short lines": re.sub(",+\n", "\n", TABLE.where(BELOW).to_csv()),
    "short lines, no header": re.sub(",+\n", "\n", TABLE.where(BELOW).to_csv(header=False)),
    "upper triangle under a header": TABLE.where(ABOVE).to_csv(index=False),
    "lower triangle, cut": TABLE.where(BELOW, 0).iloc[1:, :-1].to_csv(),
    "upper triangle, cut": TABLE.where(ABOVE, 0).iloc[:-1, 1:].to_csv(),
    "each pair once, pivoted": TABLE.where(ABOVE).loc[STIMULI, STIMULI].to_csv(),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_labelled_table_gives_the_same_rdm(form):
    Path("a.csv").write_text(TABLES[form])
    np.testing.assert_array_equal(read_file("a.csv")["sub-01"], ONE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TABLE.to_csv().replace("im3", "im4"), "without an image: 'im4'"),
        (TABLE.to_csv().replace("im", "cond"), "labels its rows cond11"),
        (TABLE.to_csv().replace("im", "7"), "labels its rows 711"),
        (TABLE.to_csv().replace("im3", "im2"), "repeats im2"),
        (TABLE.to_csv().replace(".", ","), "semicolons"),
        (TABLE.where(BELOW).iloc[1:, :-1].to_csv(header=False), "no whole RDM"),
        (TABLE.stack().to_csv(), "a square table"),
        ((1 - TABLE).to_csv(), "`measure: similarity`"),
        (pd.DataFrame(ONE).to_csv(), "`stimuli: natural`"),
    ],
)
def test_a_faulty_table_is_refused(text, cause):
    Path("a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_file("a.csv")


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("rdm", [ONE, squareform(pdist(np.arange(6)[:, np.newaxis])).astype(int)])
def test_a_table_without_labels_is_read_as_an_array_is(index, header, rdm):
    pd.DataFrame(rdm).to_csv("a.csv", index=index, header=header)
    np.testing.assert_array_equal(read_file("a.csv", stimuli="natural")["sub-01"], rdm)


def test_numbers_label_numbered_images_unless_they_only_count():
    rename_images(numbers := [1, 2, 3, 4, 5, 10])
    table = TABLE.rename(new := dict(zip(STIMULI, numbers, strict=True))).rename(columns=new)
    for options in {}, {"index": False}, {"header": False}:
        table.to_csv("a.csv", **options)
        np.testing.assert_array_equal(read_file("a.csv")["sub-01"], ONE)
    first_five = table.loc[numbers[:5], numbers[:5]]
    first_five.to_csv("a.csv")
    with pytest.raises(InputError, match="does not say which image"):
        read_file("a.csv")
    first_five.to_csv("a.csv", index_label="stimulus")
    np.testing.assert_array_equal(read_file("a.csv")["sub-01"], ONE[:5, :5])


def test_a_workbook_may_have_a_sheet_for_each_subject():
    with pd.ExcelWriter("a.xlsx") as book:
        TABLE.to_excel(book, sheet_name="a")
        (2 * labelled(STIMULI)).where(BELOW).to_excel(book, sheet_name="b", startrow=2, startcol=1)
    found = read_file("a.xlsx", key="{subject}", subjects=["a", "b"])
    np.testing.assert_allclose([found["a"], found["b"]], [ONE, 2 * ONE])


@pytest.mark.parametrize("form", ["tables", "NaN", "marker", "rsatoolbox"])
def test_subjects_who_lack_stimuli_need_intersect(form, caplog):
    seen = {"a": SHUFFLED[:-1], "b": STIMULI[1:]}  # without im2, and without im1
    keys = {"subjects": ["a", "b"]}
    tables = {"a": labelled(seen["a"]), "b": 2 * labelled(seen["b"])}
    for subject, table in tables.items():
        table.to_csv(f"{subject}.csv")
    stack = np.array([x.reindex(index=STIMULI, columns=STIMULI) for x in tables.values()])
    np.save("a.npy", np.nan_to_num(stack, nan=-1) if form == "marker" else stack)
    parts = [RDMs(np.array([x]), pattern_descriptors={"conds": list(x)}) for x in tables.values()]
    from_partials(parts).save("a.h5")
    name = {"tables": "{subject}.csv", "rsatoolbox": "a.h5"}.get(form, "a.npy")
    if name == "a.npy":
        keys |= {"stimuli": "natural", "missing": -1 if form == "marker" else None}
    with pytest.raises(InputError, match=r"RDM of a in .* lacks .*: im2\. Set `intersect: true`"):
        read_file(name, **keys)
    found = read_file(name, intersect=True, **keys)
    np.testing.assert_equal(found, {"a": ONE[2:, 2:], "b": 2 * ONE[2:, 2:]})
    assert caplog.messages == [
        "Scoring the 4 of 6 stimuli that all subjects saw. Left out: im1, im2."
    ]


def save_described(rdms=CONDENSED, **descriptors):
    described = RDMs(rdms, rdm_descriptors=descriptors, pattern_descriptors={"conds": STIMULI})
    described.save("a.h5", overwrite=True)


def test_rsatoolbox_names_the_subjects(caplog):
    patterns = np.random.default_rng(1).normal(size=(3, 6, 9))
    data = [
        Dataset(each, {"subj": name}, {"conds": STIMULI})
        for name, each in zip([7, 2, 11], patterns, strict=True)
    ]
    calc_rdm(data, "correlation", descriptor="conds").save("a.h5")
    expected = [squareform(pdist(each, "correlation")) for each in patterns]
    found = read_file("a.h5")
    assert list(found) == ["7", "2", "11"]
    np.testing.assert_allclose(list(found.values()), expected)
    np.testing.assert_equal(read_file("a.h5", subjects=[11, 7]), {x: found[x] for x in ("11", "7")})
    assert caplog.messages == ["a.h5 also holds the RDMs of 2, which `subjects` leaves out."]
    np.testing.assert_equal(read_file("a.h5", subjects=["x", "y", "z"])["y"], found["2"])
    with pytest.raises(InputError, match=r"no RDM of 3\. It names its subjects 7, 2, 11"):
        read_file("a.h5", subjects=[2, 3, 7])


def test_rsatoolbox_sessions_are_no_subjects_and_rois_are_told_apart():
    save_described(subject=["a", "a", "b"], session=[1, 2, 1])
    with pytest.raises(InputError, match="several RDMs of the subject a"):
        read_file("a.h5")
    save_described(np.vstack([CONDENSED, 2 * CONDENSED]), subj=list("abcabc"), roi=list("xxxyyy"))
    data = RdmReader(images="images", rdms="a.h5")
    found = data.rdms("y", list(data.stimuli(["x", "y"])))
    np.testing.assert_equal(found, dict(zip("abc", 2 * SQUARE, strict=True)))
    with pytest.raises(InputError, match="RDMs of x, y, but none of V1"):
        read_file("a.h5")


def test_rsatoolbox_says_what_its_values_are_and_where_the_subjects_stand():
    stack = np.random.default_rng(0).uniform(-0.1, 0.5, size=(15, 15))  # as many subjects as pairs
    RDMs(stack, "crossnobis", pattern_descriptors={"conds": STIMULI}).save("a.h5")
    np.testing.assert_array_equal(read_file("a.h5")["sub-02"], squareform(stack[1]))


@pytest.mark.parametrize("order", [None, "in_order"])
def test_rdms_follow_an_array_of_images(order):
    pixels = np.random.default_rng(0).integers(256, size=(12, 8, 8), dtype=np.uint8)
    rdm = squareform(pdist(pixels.reshape(12, -1)))
    np.savez("a.npz", stimuli=pixels, rdm=rdm)
    data = RdmReader(images="a.npz:stimuli", rdms="a.npz", key="rdm", stimuli=order)
    images = data.stimuli(["V1"])
    np.testing.assert_array_equal([Image.open(path) for path in images.values()], pixels)
    np.testing.assert_array_equal(data.rdms("V1", list(images))["sub-01"], rdm)


def test_rows_follow_subfolders_only_where_that_is_beyond_doubt():
    for folder in "a", "b":
        Path("images", folder).mkdir()
    rename_images(["b/1", "b/2", "b/3", "a/4", "a/5", "a/6"])
    for order in None, "in_order", "natural", "alphabetical":
        with pytest.raises(InputError, match="lists the ids"):
            read(ONE, stimuli=order)
    for number in 1, 2, 3:
        Path(f"images/a/{number + 3}.png").rename(f"images/a/{number}.png")
    np.testing.assert_array_equal(read(ONE, stimuli=None)["sub-01"], ONE)


def test_a_file_is_parsed_once_for_all_its_subjects_and_rois(monkeypatch):
    scipy.io.savemat(
        "a.mat", {"a": {"V1": 3 * ONE, "V2": 4 * ONE}, "b": {"V1": ONE, "V2": 2 * ONE}}
    )
    monkeypatch.setattr(pymatreader, "read_mat", parse := Mock(wraps=pymatreader.read_mat))
    keys = {"key": "{subject}.{roi}", "subjects": ["a", "b"], "stimuli": "natural"}
    data = RdmReader(images="images", rdms="a.mat", **keys)
    np.testing.assert_array_equal(data.rdms("V2", list(data.stimuli(["V1", "V2"])))["b"], 2 * ONE)
    assert parse.call_count == 1


def test_a_zero_diagonal_is_not_taken_for_similarities_unasked():
    with pytest.raises(InputError, match=r"lowest on its diagonal.*ignore_diagonal"):
        read(ONE, measure="similarity")
    found = read(ONE / 2, measure="similarity", ignore_diagonal=True)["sub-01"]
    np.testing.assert_allclose(squareform(found), 1 - CONDENSED[0] / 2)


def test_a_copied_rdm_is_refused():
    with pytest.raises(InputError, match=r"sub-01.* and .*sub-03.* hold the same numbers"):
        read(SQUARE[[0, 1, 0]])


def test_a_row_of_zeros_must_be_explained():
    rdm = np.pad(ONE[1:, 1:], (1, 0))
    with pytest.raises(InputError, match="is 0 for all pairs of im1"):
        read(rdm)
    np.testing.assert_equal(read(rdm, missing=0, intersect=True)["sub-01"], ONE[1:, 1:])
    np.testing.assert_equal(read(rdm, missing=[])["sub-01"], rdm)


def test_the_rows_may_be_listed_in_an_array_file():
    np.savez("order.npz", names=SHUFFLED, other=1)
    np.testing.assert_equal(read(in_order(SHUFFLED), stimuli="order.npz:names")["sub-01"], ONE)


def test_rsatoolboxs_rdms_are_not_scored_as_another_roi():
    save_described(roi=["IT", "IT", "IT"])
    with pytest.raises(InputError, match="holds IT, but would be scored as V1"):
        read_file("a.h5")
