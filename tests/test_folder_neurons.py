"""Spike counts in arrays of any order of axes, and spike times in NWB files."""

import sys
from datetime import UTC, datetime
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from test_folder import SHOWN, STIMULI, TRIALS, folder, means, prepare, study  # noqa: F401
from test_folder_fmri import assert_is_the_table, read, small_blocks  # noqa: F401

from striate.datasets.folder.reader import FolderReader
from striate.datasets.reliability import Variances
from striate.datasets.responses import Responses
from striate.datasets.voxel_maps import voxel_names
from striate.errors import InputError

REPEATS = np.stack([TRIALS[np.array(SHOWN) == stimulus] for stimulus in STIMULI], axis=1)
AXES = ["repeat", "stimulus", "unit"]


@pytest.mark.parametrize("order", list(permutations(range(4))))
def test_axes_may_come_in_any_order(order):
    bins = REPEATS[..., None] + [50.0, -0.5, 0.25, 0.25, 70.0]
    np.save("a.npy", bins.transpose(order).copy())
    axes = [[*AXES, "time"][axis] for axis in order]
    assert_is_the_table(read("a.npy", stimuli=STIMULI, axes=axes, window=[1, 4]))


@pytest.mark.parametrize("window", [None, [0, 3], [0.05, 0.25], [-1, 1]])
def test_a_window_must_name_bins(window):
    np.save("a.npy", np.stack([TRIALS, TRIALS], axis=2))
    with pytest.raises(InputError, match=r"has 2 time bins\. Set `window"):
        read("a.npy", axes=["trial", "unit", "time"], window=window)


def test_a_trial_needs_every_bin_of_the_window_and_no_other():
    bins, expected = np.stack([TRIALS, TRIALS, TRIALS], axis=2), TRIALS.copy()
    bins[0, 0, 0] = bins[1, 1, 1] = -99
    expected[1, 1] = np.nan
    np.save("a.npy", bins)
    found = read("a.npy", axes=["trial", "unit", "time"], window=[1, 3], missing=-99)
    assert_is_the_table(found, expected)


def test_the_list_tells_which_way_round_a_matrix_is():
    np.save("a.npy", TRIALS.T)
    assert_is_the_table(read("a.npy"))
    square = np.random.default_rng(0).normal(size=(36, 36))
    np.save("a.npy", square)
    assert_is_the_table(read("a.npy", axes=["unit", "trial"]), square.T)


def test_matlab_drops_the_axis_of_a_single_unit():
    scipy.io.savemat("a.mat", {"counts": REPEATS[:, :, 0]})
    assert_is_the_table(read("a.mat", stimuli=STIMULI, axes=AXES), TRIALS[:, :1])


def test_each_recording_has_its_own_repeats(tmp_path):
    np.save("a_10.npy", REPEATS[:2, :, 2:])
    np.save("a_9.npy", REPEATS[:, :, :2])
    prepare(folder("a_{recording}.npy", stimuli=STIMULI, axes=AXES)).save(tmp_path / "a.h5")
    found = Responses.load(tmp_path / "a.h5")
    expected = np.hstack([REPEATS[:, :, :2].mean(axis=0), REPEATS[:2, :, 2:].mean(axis=0)])
    np.testing.assert_allclose(found.responses, expected, atol=1e-6)
    assert found.recordings == ["9", "9", "10", "10", "10"]
    assert voxel_names(found)["voxel"].tolist() == [0, 1, 0, 1, 2]
    assert voxel_names(found)["recording"].tolist() == found.recordings
    noise = [
        REPEATS[:n, :, i].var(axis=0, ddof=1).mean() / n for i, n in enumerate([3, 3, 2, 2, 2])
    ]
    np.testing.assert_allclose(Variances(found).noise, noise, rtol=1e-5)


def test_each_recording_may_have_its_own_order_and_lack_images():
    rows = np.flatnonzero(np.array(SHOWN) != "im1")[::-1]
    for name, own, units in ("x", np.arange(36), slice(2)), ("y", rows, slice(2, None)):
        np.save(f"{name}.npy", TRIALS[own, units])
        Path(f"{name}.ids").write_text("\n".join(np.array(SHOWN)[own]))
    with pytest.raises(InputError, match=r"y\.npy.* lacks .*im1.*intersect"):
        read("{recording}.npy", stimuli="{recording}.ids")
    found = read("{recording}.npy", stimuli="{recording}.ids", intersect=True)
    np.testing.assert_allclose(found.responses, means()[1:], atol=1e-6)


def test_a_file_belongs_to_one_subject_and_one_recording():
    for scale, name in enumerate(["s1_a_1", "s10_a_1", "s1_b_c_1"], start=1):
        np.save(name, scale * TRIALS)
    with pytest.raises(InputError, match="for both s1 and s10"):
        folder("{subject}{recording}.npy", ["s1", "s10"], stimuli="trials.txt").stimuli(["V1"])
    with pytest.raises(InputError, match="in two ways"):
        read("s1_{recording}_{run}.npy")
    with pytest.raises(InputError, match=r"No file fits s2_\{recording\}"):
        read("s2_{recording}.npy")


def test_a_copy_is_no_second_run():
    for name in "a_1", "a_1 (copy)":
        np.save(name, REPEATS)
    with pytest.raises(InputError, match="hold the same numbers"):
        read("a_{run}.npy", stimuli=STIMULI, axes=AXES)


def test_ids_and_areas_may_lie_beside_the_responses(caplog):
    ids = np.array(SHOWN, dtype=object)  # a cell array
    for probe, units, areas in (1, [0, 1, 2], ["V1", "LGN", "V1"]), (2, [3, 4], ["LGN", "LGN"]):
        held = {"rates": TRIALS[:, units], "shown": ids, "area": np.array(areas, dtype=object)}
        scipy.io.savemat(f"probe{probe}.mat", held)
    file = "probe{recording}.mat"
    found = read(
        file, key="rates", stimuli=f"{file}:shown", mask=f"{file}:area", labels={"V1": ["V1"]}
    )
    assert_is_the_table(found, TRIALS[:, [0, 2]])
    assert caplog.messages == [f"{file}:area has no V1 in these recordings: 2."]


def test_runs_must_share_their_units():
    np.save("a1.npy", TRIALS[:18])
    np.save("a2.npy", TRIALS[18:, :4])
    with pytest.raises(InputError, match=r"not hold the same units.*\{recording\}"):
        read("a{run}.npy")


def test_an_image_without_any_data_is_left_out(caplog):
    np.save("a.npy", np.where(np.arange(12)[:, None] == 0, np.nan, REPEATS))
    found = read("a.npy", stimuli=STIMULI, axes=AXES)
    np.testing.assert_allclose(found.responses, means()[1:], atol=1e-6)
    assert caplog.messages == [
        "1 of the 12 images in images have no brain data and are left out: im1."
    ]


@pytest.mark.parametrize(
    ("areas", "label"), [([2, 1, 1, 1, 0], 1), (["V2", "V1", "V1", "V1", ""], "V1")]
)
def test_one_archive_may_hold_images_responses_and_areas(areas, label):
    images = np.random.default_rng(0).integers(0, 256, (12, 8, 8), dtype="u1")
    np.savez("a.npz", images=images, responses=means(), area=areas)
    data = FolderReader(
        images="a.npz:images",
        responses="a.npz:responses",
        subjects=["a"],
        stimuli="in_order",
        mask="a.npz:area",
        labels={"V1": [label]},
    )
    found = prepare(data)
    np.testing.assert_allclose(found.responses, means()[:, 1:4], atol=1e-6)
    assert found.voxels.tolist() == [1, 2, 3]


def test_rows_pair_with_a_folders_images_only_in_a_clear_order():
    np.save("a.npy", means())
    with pytest.raises(InputError, match="`stimuli: natural`"):
        read("a.npy", stimuli="in_order")
    assert_is_the_table(read("a.npy", stimuli="natural"))


def test_min_reliability_drops_units_and_says_so(caplog):
    repeats = REPEATS + np.arange(12)[:, None] * [1, 0, 1, 0, 1]
    repeats[1:, :, 4] = np.nan
    np.save("a.npy", repeats)
    keys = {"stimuli": STIMULI, "axes": AXES}
    assert read("a.npy", min_reliability=0.8, **keys).voxels.tolist() == [0, 2]
    assert caplog.messages == [
        "a, V1: scoring 2 of 5 voxels. Dropped: 2 with a reliability below 0.8, "
        "1 without repeats to show their reliability."
    ]
    with pytest.raises(InputError, match=r"the best has 0\.9"):
        read("a.npy", min_reliability=1, **keys)
    np.save("a.npy", repeats[:1])
    with pytest.raises(InputError, match="No image was repeated"):
        read("a.npy", min_reliability=0, **keys)


COUNTS = np.random.default_rng(0).poisson(4, (36, 3))


def save_nwb():
    """Trials of 0.5 s, with COUNTS spikes from 0.05 to 0.25 s and one later. The last is blank."""
    import pynwb

    file = pynwb.NWBFile("simulated", "a", datetime(2020, 1, 1, tzinfo=UTC))
    file.add_trial_column("picture", "what was shown")
    file.add_trial_column("stim_type", "its kind")
    for trial, name in enumerate([*(f"{stimulus}.png" for stimulus in SHOWN), ""]):
        file.add_trial(float(trial), trial + 0.5, picture=name, stim_type="photo")
    probe = file.create_electrode_group("probe", "a probe", "cortex", file.create_device("probe"))
    for area in "VISl", "VISp":
        file.add_electrode(group=probe, location=area)
    everything = [[0.0, 40.0]]
    observed = [everything, [[1.0, 5.125], [5.125, 20.0], [9.0, 40.0]], everything]
    for unit, electrode in enumerate([1, 1, 0]):
        times = [
            [*np.linspace(trial + 0.06, trial + 0.24, count), trial + 0.4, trial + 0.7]
            for trial, count in enumerate(COUNTS[:, unit])
        ]
        spikes = np.concatenate(times)
        file.add_unit(spikes, observed[unit], [electrode], id=10 + unit)
    file.add_invalid_time_interval(3.1, 3.2)
    with pynwb.NWBHDF5IO("a.nwb", "w") as writer:
        writer.write(file)


def test_nwb_spike_times_become_rates(caplog):
    save_nwb()
    valid = np.ones(COUNTS.shape)
    valid[0, 1] = valid[3] = np.nan
    keys = {"mask": "a.nwb:location", "labels": {"V1": ["VISp"]}}
    found = read("a.nwb", stimuli=None, window=[0.05, 0.25], **keys)
    np.testing.assert_allclose(found.responses, means(valid * COUNTS / 0.2)[:, :2], rtol=1e-6)
    assert found.voxels.tolist() == [10, 11]
    assert caplog.messages == [
        "1 of the 37 trials in a.nwb are blank and are left out.",
        "1 of the 36 trials in a.nwb have no data and are left out.",
    ]
    found = read("a.nwb", stimuli=None, key="trials/picture")
    np.testing.assert_allclose(found.responses, means(valid * (COUNTS + 1) / 0.5), rtol=1e-6)
    assert "lie in VISl, VISp, and all are scored together" in caplog.text
    for keys, cause in [
        ({"window": [50, 250]}, "in seconds"),
        ({"key": "trial"}, "Did you mean 'trials'"),
        ({"key": "trials/stim_type"}, "ids without an image: 'photo'"),
    ]:
        with pytest.raises(InputError, match=cause):
            read("a.nwb", stimuli=None, **keys)


def test_nwb_names_its_extra(monkeypatch):
    Path("a.nwb").touch()
    monkeypatch.setitem(sys.modules, "pynwb", None)
    with pytest.raises(InputError, match=r"extra, \[nwb\]"):
        read("a.nwb")
