"""Files that could be scored wrongly without a word. Each gives the right matrix, or its cause."""

import runpy
import shlex
from pathlib import Path

import h5py
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import scipy.io
from test_folder import SHOWN, STIMULI, TRIALS, folder, prepare, study, table  # noqa: F401
from test_folder_fmri import AFFINE, V1, VOLUMES, ZSCORED, assert_is_the_table, nifti, read
from test_folder_neurons import save_nwb

from striate.errors import InputError

RUN = np.arange(36) // 12
EVENTS = pd.DataFrame({"onset": np.arange(36) % 12 * 4.0, "stim_file": SHOWN})
NUMBERS = np.array([int(stimulus.removeprefix("im")) for stimulus in SHOWN])


def save_events(names, arranged=lambda rows: rows):
    for run, name in enumerate(names):
        arranged(EVENTS[run == RUN]).to_csv(f"{name}.tsv", sep="\t", index=False)


def number_the_images():
    for image in Path("images").iterdir():
        image.rename(image.with_name(image.name.removeprefix("im")))


def test_named_sessions_need_their_order_only_beside_a_single_file():
    names = ["pre", "mid", "post"]
    save_events(names)
    np.save("all.npy", TRIALS)
    for run, name in enumerate(names):
        np.save(f"b_{name}.npy", TRIALS[run == RUN])
    for responses, stimuli in ("all.npy", "{session}.tsv"), ("b_{session}.npy", "trials.txt"):
        with pytest.raises(InputError, match=r"mid, post, pre.*`run_order`"):
            read(responses, stimuli=stimuli)
        assert_is_the_table(read(responses, stimuli=stimuli, run_order=names), ZSCORED)
    assert_is_the_table(read("b_{session}.npy", stimuli="{session}.tsv"), ZSCORED)


@pytest.mark.parametrize(
    "names", [("day2", "day10", "day11"), ("2023-12-30", "2024-01-02", "2024-02-01")]
)
def test_numbers_and_dates_have_an_order(names):
    save_events(names)
    np.save("all.npy", TRIALS)
    assert_is_the_table(read("all.npy", stimuli="{session}.tsv"), ZSCORED)


def test_glmsingles_betas_go_by_onset_and_others_must_say():
    save_events("123", lambda rows: rows.sort_values("stim_file"))
    EVENTS.assign(run=RUN).sort_values("stim_file").to_csv("all.csv", index=False)
    scipy.io.savemat("glm.mat", {"modelmd": TRIALS.T})
    np.savez("glm.npz", betasmd=TRIALS.T)
    np.save("other.npy", TRIALS)
    for stimuli in "{run}.tsv", "all.csv":
        for responses in "glm.mat", "glm.npz":
            assert_is_the_table(read(responses, stimuli=stimuli), ZSCORED)
        with pytest.raises(InputError, match="`trial_order: onset`"):
            read("other.npy", stimuli=stimuli)
        assert_is_the_table(read("other.npy", stimuli=stimuli, trial_order="onset"), ZSCORED)
    EVENTS.to_csv("restarts.csv", index=False)
    with pytest.raises(InputError, match="clock starts again"):
        read("glm.mat", stimuli="restarts.csv")
    assert_is_the_table(read("glm.mat", stimuli="restarts.csv", trial_order="rows"))


LONG = table(trial=range(36)).melt(["stimulus", "trial"], var_name="unit", value_name="response")
CLASSES = np.where(LONG["unit"] < "v2", "A", "B")


@pytest.mark.parametrize(
    ("column", "cause"),
    [("area", "one roi"), ("Region", "one roi"), ("monkey", "one subject"), ("site", "sorts its")],
)
def test_a_long_table_does_not_pool_classes_of_units(column, cause):
    LONG.assign(**{column: CLASSES}).to_csv("a.csv", index=False)
    with pytest.raises(InputError, match=cause):
        prepare(folder())


def test_voxels_settles_classes_of_units(caplog):
    LONG.assign(site=CLASSES, latency=range(len(LONG))).to_csv("a.csv", index=False)
    assert_is_the_table(prepare(folder(voxels="*")))
    assert "into A, B, and these are scored together" in caplog.text
    assert "columns are ignored: site, latency" in caplog.text


def test_a_table_is_not_scored_under_another_name(caplog):
    for roi in "IT", "V10":
        table(roi=roi).to_csv("a.csv", index=False)
        with pytest.raises(InputError, match=f"holds {roi}, but would be scored as V1"):
            prepare(folder())
    table(roi="lh.v1", subject="sub-07").to_csv("s1.csv", index=False)
    folder(subjects=["s1"]).stimuli(["V1"])
    assert "is of sub-07, but is scored as s1" in caplog.text


def test_a_copied_subject_is_refused():
    table().to_csv("a.csv", index=False)
    table().to_csv("b.csv")
    with pytest.raises(InputError, match=r"a\.csv.* and b\.csv.* hold the same numbers"):
        folder(subjects="ab").stimuli(["V1"])


def test_a_constant_does_not_take_a_blank_trials_place():
    np.save("a.npy", np.vstack([TRIALS, 100 + TRIALS[0]]))
    with pytest.raises(InputError, match=r"trial 37 of 37.*constant"):
        read("a.npy", stimuli=["n/a", *SHOWN])
    assert read("a.npy", stimuli=["n/a", *SHOWN], keep_odd_trials=True).trials.max() > 90
    assert_is_the_table(read("a.npy", stimuli=[*SHOWN, "n/a"]))


def test_trials_that_are_all_zero(caplog):
    last = np.arange(36)[:, None] == 35
    np.save("a.npy", np.where(last, 0, TRIALS))
    assert_is_the_table(read("a.npy"), np.where(last, np.nan, TRIALS))
    assert "exactly 0 for every voxel, so they count as having no data" in caplog.text
    assert_is_the_table(read("a.npy", keep_odd_trials=True), np.where(last, 0, TRIALS))
    for rate, is_noted in (9, True), (0.5, False):
        caplog.clear()
        np.save(
            "a.npy", counts := np.where(last, 0, np.random.default_rng(0).poisson(rate, (36, 8)))
        )
        assert_is_the_table(read("a.npy"), counts)
        assert ("scored as silence" in caplog.text) == is_noted


def test_zscoring_is_said_or_its_absence(caplog):
    table(run=NUMBERS % 2).to_csv("a.csv", index=False)
    prepare(folder())
    assert "within each run (2 per subject). Some runs share no image" in caplog.text
    table(session=RUN).to_csv("a.csv", index=False)
    assert_is_the_table(prepare(folder()))
    assert "no `run`, so they are not z-scored" in caplog.text
    assert_is_the_table(prepare(folder(zscore=True)), ZSCORED)
    table().to_csv("a.csv", index=False)
    with pytest.raises(InputError, match="names no runs"):
        prepare(folder(zscore=True))


def test_an_areas_name_may_be_in_either_case():
    np.savez("a.npz", counts=np.hstack([TRIALS, TRIALS[:, :1]]), area=[*["V1"] * 4, "v1", "V4"])
    assert_is_the_table(read("a.npz:counts", mask="a.npz:area", labels={"V1": ["V1"]}))


def test_nwb_times_that_do_not_fit_the_trials(caplog):
    save_nwb()
    read("a.nwb", stimuli=None, window=[0, 1])
    assert "next trial" not in caplog.text
    read("a.nwb", stimuli=None, window=[0, 2])
    assert "In 36 of the 37 trials of a.nwb, `window` reaches past" in caplog.text
    with h5py.File("a.nwb", "r+") as file:
        file["units/spike_times"][:] *= 1000
    with pytest.raises(InputError, match="milliseconds"):
        read("a.nwb", stimuli=None)


def test_numbered_ids_as_numpy_saves_them():
    number_the_images()
    np.save("a.npy", TRIALS)
    np.savetxt("floats.txt", NUMBERS)
    assert_is_the_table(read("a.npy", stimuli="floats.txt"))
    np.save("DESIGNINFO.npy", {"stimorder": list(NUMBERS - 1)})
    with pytest.raises(InputError, match="it is a pickle") as error:
        read("a.npy", stimuli="DESIGNINFO.npy:stimorder")
    Path("convert.py").write_text(shlex.split(str(error.value).splitlines()[-1])[-1])
    runpy.run_path("convert.py")
    assert_is_the_table(read("a.npy", stimuli="DESIGNINFO.txt"))


def test_a_subject_that_yaml_took_for_a_number():
    table().to_csv("010.csv", index=False)
    with pytest.raises(InputError, match=r"8\.csv is not a file.*put it in quotes"):
        folder(subjects=[0o10]).stimuli(["V1"])


def test_runs_pair_whatever_their_zeros_but_share_an_orientation():
    save_events(["01", "02", "03"])
    nifti("mask.nii", V1)
    for run in range(3):
        nifti(f"b{run + 1}.nii", VOLUMES[..., run == RUN])
    keys = {"stimuli": "{run}.tsv", "mask": "mask.nii"}
    assert_is_the_table(read("b{run}.nii", **keys), ZSCORED)
    second = nib.Nifti1Image(VOLUMES[..., RUN == 1], AFFINE)
    nib.save(second.as_reoriented([[0, -1], [1, 1], [2, 1]]), "b2.nii")
    with pytest.raises(InputError, match="different orientations"):
        read("b{run}.nii", **keys)


def test_a_subjects_group_is_no_group_of_images(caplog):
    table(group="control").to_csv("a.csv", index=False)
    table(-TRIALS, group="patient").to_csv("b.csv", index=False)
    data = folder(subjects="ab")
    assert prepare(data).groups is None and data.groups("V1", STIMULI) is None
    assert "`group` column has one value" in caplog.text


def test_a_map_of_probabilities_needs_a_threshold():
    np.save("a.npy", TRIALS)
    np.save("mask.npy", np.linspace(0, 1, 5))
    with pytest.raises(InputError, match="Choose a threshold"):
        read("a.npy", mask="mask.npy")
