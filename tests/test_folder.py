import subprocess
import sys
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.stats
from PIL import Image

from striate.datasets.folder.reader import FolderReader
from striate.errors import InputError
from striate.io.arrays import read_array

STIMULI = [f"im{number}" for number in range(1, 13)]
SHOWN = np.random.default_rng(0).permutation(STIMULI * 3).tolist()
TRIALS = np.random.default_rng(1).normal(size=(36, 5))


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("images").mkdir()
    for stimulus in STIMULI:
        Image.new("L", (2, 2)).save(f"images/{stimulus}.png")
    Path("trials.txt").write_text("\n".join(SHOWN))


def table(values=TRIALS, **labels):
    return pd.DataFrame({"stimulus": SHOWN, **labels}).join(pd.DataFrame(values).add_prefix("v"))


def folder(responses="{subject}.csv", subjects=("a",), **keys):
    return FolderReader(images="images", responses=responses, subjects=list(subjects), **keys)


def prepare(data):
    return data.responses("a", "V1", list(data.stimuli(["V1"])))


def means(values=TRIALS):
    return pd.DataFrame(values).groupby(np.array(SHOWN)).mean().loc[STIMULI].to_numpy()


def save_matlab_73(path, **variables):
    """MATLAB stores its arrays in HDF5 with the axes reversed, after a header of its own."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in variables.items():
            file[name] = values.T
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with Path(path).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_hdf5(path):
    with h5py.File(path, "w") as file:
        file["a/V1"], file["a/V2"] = TRIALS, -TRIALS


def save_nifti(path, values, shift=0):
    affine = np.eye(4)
    affine[0, 3] = shift
    nibabel.save(nibabel.Nifti1Image(values.astype(np.float64), affine), path)


def test_repeats_are_averaged_by_id_in_natural_order():
    table().to_csv("a.csv", index=False)
    responses = prepare(folder())
    assert responses.stimuli == STIMULI
    np.testing.assert_allclose(responses.responses, means(), rtol=1e-6)


def test_a_reader_parses_a_file_once():
    table(group=SHOWN).to_csv("a.csv", index=False)
    data = folder()
    stimuli = list(data.stimuli(["V1"]))
    Path("a.csv").write_text("no longer a table")
    assert data.groups("V1", stimuli) == STIMULI
    np.testing.assert_allclose(data.responses("a", "V1", stimuli).responses, means(), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "key", "save"),
    [
        ("a.npy", None, lambda path: np.save(path, TRIALS)),
        ("a.npz", "{roi}", lambda path: np.savez(path, V1=TRIALS, V2=-TRIALS)),
        ("a.h5", "{subject}/{roi}", save_hdf5),
        ("a.mat", None, lambda path: scipy.io.savemat(path, {"betas": TRIALS})),
        ("a.mat", "s.V1", lambda path: scipy.io.savemat(path, {"s": {"V1": TRIALS, "n": 1}})),
        ("a.mat", "V1", lambda path: save_matlab_73(path, V1=TRIALS, V2=-TRIALS)),
        ("a.txt", None, lambda path: np.savetxt(path, TRIALS, fmt="%24.16e")),
        ("a.xlsx", "V1", lambda path: table().to_excel(path, sheet_name="V1")),
    ],
)
@pytest.mark.parametrize("listing", ["trials.txt", SHOWN])
def test_every_format_gives_the_same_matrix(name, key, save, listing):
    save(name)
    responses = prepare(folder(name, key=key, stimuli=listing))
    np.testing.assert_allclose(responses.responses, means(), rtol=1e-6)


def test_a_mask_picks_voxels_from_volumes():
    mask = np.zeros((3, 4, 2))
    mask.flat[[1, 5, 6, 17, 23]] = 1
    series = np.random.default_rng(2).normal(size=(3, 4, 2, 36))
    series[mask == 1] = TRIALS.T
    save_nifti("a.nii.gz", series)
    save_nifti("V1.nii", mask)
    data = folder("a.nii.gz", mask="{roi}.nii", stimuli="trials.txt")
    responses = prepare(data)
    np.testing.assert_allclose(responses.responses, means(), rtol=1e-6)
    np.testing.assert_array_equal(responses.voxels, np.argwhere(mask))
    atlas = mask * np.arange(1, 3)
    faults = [(mask, 2, "affines"), (mask[1:], 0, "shape"), (atlas, 0, "1, 2"), (0 * mask, 0, "no")]
    for values, shift, cause in faults:
        save_nifti("V1.nii", values, shift)
        with pytest.raises(InputError, match=rf"V1\.nii.*{cause}"):
            prepare(folder("a.nii.gz", mask="{roi}.nii", stimuli="trials.txt"))


@pytest.mark.parametrize(
    ("values", "keys", "cause"),
    [
        (TRIALS, {"stimuli": None}, "holds no stimulus ids"),
        (np.tile(TRIALS, 8)[:, :36], {}, r"either axis.*`axes: \[trial, unit\]`"),
        (TRIALS[1:], {}, "35 trials .* lists 36"),
        (TRIALS.reshape(12, 3, 5), {}, "trials × voxels"),
        (np.column_stack([np.arange(36), TRIALS]), {}, "no voxels: 1"),
        (np.ones((36, 5)), {}, "no usable voxel"),
        (TRIALS, {"key": "{roi}"}, "Remove `key`"),
        (TRIALS, {"voxels": "v*"}, "Remove `voxels`"),
        (TRIALS, {"window": [0, 1]}, "Remove `window`"),
        (TRIALS, {"axes": ["repeat", "stimulus", "unit"]}, "does not fit `axes"),
        (TRIALS + 1j, {}, "real numbers"),
        (TRIALS.astype(object), {}, "cannot be read"),
    ],
)
def test_a_faulty_array_is_refused(values, keys, cause):
    np.save("a.npy", values)
    with pytest.raises(InputError, match=rf"a\.npy.*{cause}"):
        folder("a.npy", **{"stimuli": "trials.txt"} | keys).stimuli(["V1"])


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".h5", ".mat"])
def test_a_damaged_or_missing_array_file_is_named(suffix):
    with pytest.raises(InputError, match="is not a file"):
        read_array(f"a{suffix}")
    Path(f"a{suffix}").write_bytes(b"cut short")
    with pytest.raises(InputError, match=f"a{suffix} cannot be read"):
        read_array(f"a{suffix}")


def test_an_oversized_array_is_refused_unread():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("betas", (10**6, 10**6), "f4", chunks=True)
    with pytest.raises(InputError, match="holds over"):
        read_array("a.h5")


def test_voxels_are_zscored_within_each_run_of_each_session():
    blocks = np.arange(36) // 9
    raw = TRIALS * (1 + blocks[:, None]) + 100 * blocks[:, None]
    table(raw, session=blocks // 2, run=blocks % 2).to_csv("a.csv", index=False)
    expected = scipy.stats.zscore(TRIALS.reshape(4, 9, 5), axis=1).reshape(36, 5)
    np.testing.assert_allclose(prepare(folder()).responses, means(expected), atol=1e-6)
    table(run=range(36)).to_csv("a.csv", index=False)
    with pytest.raises(InputError, match="runs of one trial"):
        prepare(folder())


def test_a_voxel_is_dropped_only_if_it_is_constant_or_lacks_an_image(caplog):
    values = TRIALS.copy()
    values[3, 0], values[:, 2], values[5, 4] = np.nan, 7.5, np.inf
    values[np.array(SHOWN) == "im7", 3] = np.nan
    table(values).to_csv("a.csv", index=False)
    responses = prepare(folder())
    assert (responses.voxels.tolist(), responses.dropped) == ([0, 1, 4], 2)
    expected = means(np.where(np.isinf(values), np.nan, values))[:, [0, 1, 4]]
    np.testing.assert_allclose(responses.responses, expected, rtol=1e-6)
    assert caplog.messages == [
        "a, V1: scoring 3 of 5 voxels. Dropped: 1 without a valid trial of some image (im7), "
        "1 constant over the images."
    ]


def test_runs_are_zscored_over_the_valid_trials():
    values = TRIALS.copy()
    values[[0, 1, 20], [0, 0, 3]] = values[7] = np.nan
    table(values, run=np.arange(36) // 18).to_csv("a.csv", index=False)
    runs = scipy.stats.zscore(values.reshape(2, 18, 5), axis=1, nan_policy="omit")
    np.testing.assert_allclose(prepare(folder()).responses, means(runs.reshape(36, 5)), atol=1e-6)


COUNTS = np.random.default_rng(3).poisson(4, TRIALS.shape)
GAPS = np.eye(36, 5, dtype=bool)


@pytest.mark.parametrize(
    ("values", "marker"),
    [(COUNTS, -1), (COUNTS / 0.3, -1), (COUNTS.astype("u1"), 255), (TRIALS, -999), (TRIALS, 9999)],
)
@pytest.mark.parametrize("name", ["a.csv", "a.npy"])
def test_a_marker_for_no_data_is_never_averaged(values, marker, name):
    marked = np.where(GAPS, marker, values)
    np.save("a.npy", marked)
    table(marked).to_csv("a.csv", index=False)
    with pytest.raises(InputError, match=rf"{name}.* in 5 places.*`missing: {marker}`"):
        prepare(folder(name, stimuli="trials.txt"))
    responses = prepare(folder(name, stimuli="trials.txt", missing=marker))
    np.testing.assert_allclose(responses.responses, means(np.where(GAPS, np.nan, values)), 1e-6)


def test_there_may_be_several_markers_or_none():
    marked = np.where(GAPS, -1, COUNTS)
    table(marked).to_csv("a.csv", index=False)
    np.testing.assert_allclose(prepare(folder(missing=[])).responses, means(marked), rtol=1e-6)
    marked[30, 2] = -999
    table(marked).to_csv("a.csv", index=False)
    with pytest.raises(InputError, match=r"`missing: \[-999, -1\]`"):
        prepare(folder(missing=-999))
    expected = means(np.where(marked < 0, np.nan, marked))
    np.testing.assert_allclose(prepare(folder(missing=[-999, -1])).responses, expected, rtol=1e-6)


def test_counts_less_their_baseline_hold_no_marker():
    table(COUNTS - 4).to_csv("a.csv", index=False)
    np.testing.assert_allclose(prepare(folder()).responses, means(COUNTS - 4), atol=1e-6)


def test_every_macaque_unit_is_kept(real_data):
    root = real_data / "henaff2021"
    data = FolderReader(
        images=f"{root}/images",
        responses=f"{root}/counts/{{subject}}_{{recording}}.npz",
        subjects=["ay2", "ay3", "ay4", "ay5"],
        stimuli=f"{root}/stimuli.tsv",
        axes=["repeat", "stimulus", "unit"],
        missing=-1,
    )
    ids = pd.read_csv(root / "stimuli.tsv", sep="\t")["stimulus"].tolist()
    units = 0
    for monkey in data.subject_names:
        counts = [np.load(path)["counts"] for path in sorted(root.glob(f"counts/{monkey}_*"))]
        expected = np.hstack([np.ma.masked_less(each, 0).mean(axis=0) for each in counts])
        found = data.responses(monkey, "V1", ids).responses
        np.testing.assert_allclose(found, expected, rtol=1e-6)
        units += found.shape[1]
    assert units == 360 and len(set(data.groups("V1", ids))) == 10


def test_groups_follow_the_stimuli_and_agree_between_subjects():
    groups = [stimulus[-1] for stimulus in SHOWN]
    table(group=groups).to_csv("a.csv", index=False)
    assert prepare(folder()).groups == [stimulus[-1] for stimulus in STIMULI]
    for labels, cause in ({"group": "x"}, "one group"), ({}, "every subject or to none"):
        table(**labels).to_csv("b.csv", index=False)
        with pytest.raises(InputError, match=cause):
            folder(subjects="ab").stimuli(["V1"])


def test_intersect_keeps_the_shared_stimuli_and_reports_the_loss(caplog):
    table().query("stimulus != 'im12'").to_csv("a.csv", index=False)
    table(-TRIALS).query("stimulus not in ('im3', 'im12')").to_csv("b.csv", index=False)
    with pytest.raises(InputError, match=r"b\.csv.* lacks .*im3.*intersect"):
        folder(subjects="ab").stimuli(["V1"])
    for keys in {"stimuli": "intersect"}, {"intersect": True}:
        responses = prepare(folder(subjects="ab", **keys))
        np.testing.assert_allclose(responses.responses, np.delete(means(), [2, 11], 0), rtol=1e-6)
    assert "10 of 11 stimuli that all subjects saw. Left out: im3." in caplog.text
    assert "no brain data and are left out: im12." in caplog.text


def test_trial_lists_go_with_intersect_and_give_runs():
    for subject, rows in ("a", slice(None)), ("b", np.array(SHOWN) != "im1"):
        np.save(f"{subject}.npy", TRIALS[rows])
        table(run=1)[rows][["stimulus", "run"]].to_csv(f"{subject}.tsv", sep="\t", index=False)
    responses = prepare(folder("{subject}.npy", "ab", stimuli="{subject}.tsv", intersect=True))
    expected = means(scipy.stats.zscore(TRIALS))[1:]
    np.testing.assert_allclose(responses.responses, expected, atol=1e-6)


def test_a_list_that_contradicts_the_tables_ids_is_refused():
    table().to_csv("a.csv", index=False)
    with pytest.raises(InputError, match=r"Trial \d+ has"):
        prepare(folder(stimuli=sorted(SHOWN)))


def test_the_same_numbers_never_get_two_names():
    with pytest.raises(InputError, match=r"Put \{roi\}"):
        folder().stimuli(["V1", "V2"])
    with pytest.raises(InputError, match=r"Put \{subject\}"):
        folder("a.csv", subjects="ab").stimuli(["V1"])
    with pytest.raises(InputError, match="each subject once"):
        folder(subjects="aa")


def test_other_braces_are_text():
    table().to_csv("{x}a.csv", index=False)
    data = folder("{x}{subject}.csv", subjects="ab")
    with pytest.raises(InputError, match=r"\{x\}b\.csv is not a file"):
        data.stimuli(["V1"])


def test_importing_the_readers_loads_no_heavy_library():
    code = "import sys, striate.datasets.folder.reader, striate.datasets.rdms; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "pandas", "scipy", "nibabel", "pymatreader"} & set(loaded)


def test_miyawaki_equals_pandas(real_data):
    root = real_data / "miyawaki2008"
    data = FolderReader(
        images=f"{root}/images", responses=f"{root}/{{subject}}.csv", subjects=["sub-01"]
    )
    responses = data.responses("sub-01", "V1", list(data.stimuli(["V1"])))
    expected = pd.read_csv(root / "sub-01.csv").groupby("stimulus").mean()
    assert responses.stimuli == list(expected.index)
    np.testing.assert_allclose(responses.responses, expected, atol=1e-6)


def test_a_numbered_column_that_is_named_unlike_the_voxels_is_refused():
    table().assign(rating1=np.random.default_rng(0).random(len(table()))).to_csv(
        "a.csv", index=False
    )
    with pytest.raises(InputError, match=r"named like none of the other.*rating1"):
        folder().stimuli(["V1"])
