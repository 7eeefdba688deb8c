"""Volumes and surfaces, each written by its format's own library."""

import gzip
import re
import runpy
import shlex
import tracemalloc
from pathlib import Path

import h5py
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.stats
from nibabel import cifti2, freesurfer, gifti
from test_folder import SHOWN, TRIALS, folder, means, prepare, save_matlab_73, study  # noqa: F401

from striate.datasets.kinds import Folder
from striate.errors import InputError
from striate.io import stored_arrays

AFFINE = np.array([[2.0, 0.1, 0, -5], [-0.1, 2, 0, 3], [0, 0, 3, 1], [0, 0, 0, 1]])
ATLAS = np.zeros((4, 3, 2), np.int16)
ATLAS.flat[[1, 5, 6, 17, 23]], ATLAS.flat[[0, 9, 12]] = [1, 2, 1, 1, 2], 3
V1 = np.isin(ATLAS, [1, 2])
VOLUMES = np.random.default_rng(2).normal(size=(*ATLAS.shape, 36))
VOLUMES[V1] = TRIALS.T
SURFACE = VOLUMES.reshape(24, 36)  # vertices × trials


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(stored_arrays, "BLOCK_VALUES", 50)


def nifti(path, values, affine=AFFINE):
    nib.save(nib.Nifti1Image(values.astype(float), affine), path)


def hdf5(path, chunks=None, **variables):
    with h5py.File(path, "w") as file:
        for name, values in variables.items():
            file.create_dataset(name, data=values, chunks=chunks)


def surface_file(path, *arrays, structure=None, names=()):
    image = gifti.GiftiImage(darrays=[gifti.GiftiDataArray(x.astype("f4")) for x in arrays])
    if structure:
        image.meta["AnatomicalStructurePrimary"] = structure
    for number, name in enumerate(names):
        image.labeltable.labels.append(label := gifti.GiftiLabel(number))
        label.label = name
    nib.save(image, path)


def label_file(path, vertices):
    lines = [f"{vertex} 0.0 0.0 0.0 0.0" for vertex in vertices]
    Path(path).write_text("\n".join(["#!ascii label", str(len(lines)), *lines]))


def read(responses, **keys):
    return prepare(folder(responses, **{"stimuli": "trials.txt"} | keys))


def assert_is_the_table(found, expected=TRIALS):
    np.testing.assert_allclose(found.responses, means(expected), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.mat", lambda path: scipy.io.savemat(path, {"modelmd": VOLUMES, "R2": ATLAS})),
        ("a.mat", lambda path: save_matlab_73(path, modelmd=VOLUMES, R2=ATLAS)),
        ("a.hdf5", lambda path: hdf5(path, betasmd=VOLUMES, pcnum=3, noisepool=h5py.Empty("f"))),
        ("a.hdf5", lambda path: hdf5(path, (36, 1, 1, 1), betas=VOLUMES.T)),  # as NSD's
        ("a.hdf5", lambda path: hdf5(path, (3, 2, 2, 5), betas=VOLUMES)),
        ("a.npy", lambda path: np.save(path, VOLUMES)),
        ("a.npy", lambda path: np.save(path, np.asfortranarray(VOLUMES))),
        ("a.npy", lambda path: np.save(path, np.moveaxis(VOLUMES, 3, 0).astype(">f8"))),
        ("a.npz", lambda path: np.savez_compressed(path, VOLUMES)),
        ("a.nii", lambda path: nifti(path, VOLUMES)),
        ("a.nii.gz", lambda path: nifti(path, VOLUMES[:, :, :, None])),  # as AFNI's
        ("a.mgz", lambda path: nib.save(nib.MGHImage(VOLUMES.astype("f4"), AFFINE), path)),
    ],
)
def test_every_kind_of_volume_gives_the_tables_matrix(name, save):
    save(name)
    nifti("mask.nii.gz", V1)
    found = read(name, mask="mask.nii.gz")
    assert_is_the_table(found)
    np.testing.assert_array_equal(found.voxels, np.argwhere(V1))
    np.testing.assert_allclose(found.affine, AFFINE, atol=1e-6)


def test_the_line_that_converts_glmsingles_pickle_works():
    np.save("it's a.npy", {"betasmd": VOLUMES, "pcnum": 3})
    nifti("mask.nii", V1)
    with pytest.raises(InputError, match="is a pickle") as error:
        read("it's a.npy", mask="mask.nii", key="betasmd")
    python, flag, code = shlex.split(str(error.value).splitlines()[-1])
    assert (python, flag) == ("python", "-c")
    Path("convert.py").write_text(code)
    runpy.run_path("convert.py")
    assert_is_the_table(read("it's a.npz", mask="mask.nii", key="betasmd"))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        (
            "a.nii.gz",
            lambda path: Path(path).write_bytes(gzip.compress(Path("a.nii").read_bytes(), 0)),
        ),
        ("a.npz", lambda path: np.savez(path, VOLUMES)),
    ],
)
def test_a_changed_byte_fails_the_archives_checksum(name, save):
    nifti("a.nii", VOLUMES)
    nifti("mask.nii", V1)
    save(name)
    content = Path(name).read_bytes()
    Path(name).write_bytes(content.replace(TRIALS[0, 0].tobytes(), np.float64(1.5).tobytes()))
    with pytest.raises(InputError, match=f"{name} cannot be read.*CRC"):
        read(name, mask="mask.nii")


def test_a_fifth_axis_must_be_named():
    by_image = VOLUMES[..., np.argsort(SHOWN, kind="stable")].reshape(*ATLAS.shape, 12, 3)
    nifti("a.nii", by_image)
    nifti("mask.nii", V1)
    keys = {"mask": "mask.nii", "stimuli": sorted(set(SHOWN))}
    with pytest.raises(InputError, match=r"`axes: \[unit, stimulus, repeat\]`"):
        read("a.nii", **keys)
    assert_is_the_table(read("a.nii", axes=["unit", "stimulus", "repeat"], **keys))


def test_a_cube_is_read_only_as_its_axes_say():
    cube, mask = np.zeros((4, 4, 4, 36)), np.zeros((4, 4, 4))
    cube[:, :3, :2], mask[:, :3, :2] = VOLUMES, V1
    nifti("mask.nii", mask)
    np.save("a.npy", cube.T)
    with pytest.raises(InputError, match=re.escape("x, y, z]` or `axes: [trial, z, y, x]`")):
        read("a.npy", mask="mask.nii")
    assert_is_the_table(read("a.npy", mask="mask.nii", axes=["trial", "z", "y", "x"]))


@pytest.mark.parametrize("turn", [[[0, -1], [1, 1], [2, 1]], [[2, 1], [0, -1], [1, -1]]])
def test_a_mask_may_be_stored_in_another_orientation(turn):
    nifti("a.nii", VOLUMES)
    nib.save(nib.Nifti1Image(V1.astype("u1"), AFFINE).as_reoriented(turn), "mask.nii")
    found = read("a.nii", mask="mask.nii")
    assert_is_the_table(found)
    np.testing.assert_allclose(found.affine, AFFINE, atol=1e-5)
    assert found.volume.tolist() == [4, 3, 2]


def test_the_rois_of_an_atlas_are_read_in_one_pass(monkeypatch, caplog):
    nifti("a.nii", VOLUMES)
    nifti("atlas.nii", ATLAS)
    picks, pick = [], stored_arrays.StoredArray.pick
    monkeypatch.setattr(
        stored_arrays.StoredArray, "pick", lambda *given: picks.append(1) or pick(*given)
    )
    labels = {"V1": [1, 2], "V2": [3, 4]}
    data = folder("a.nii", mask="atlas.nii", labels=labels, stimuli="trials.txt")
    stimuli = list(data.stimuli(["V1", "V2"]))
    assert_is_the_table(data.responses("a", "V1", stimuli))
    assert_is_the_table(data.responses("a", "V2", stimuli), VOLUMES[ATLAS == 3].T)
    assert len(picks) == 1
    assert caplog.messages == [
        "atlas.nii has nothing with the label 4, so V2 is made of its other labels."
    ]


@pytest.mark.parametrize(
    ("atlas", "keys", "cause"),
    [
        (ATLAS, {}, "holds 1, 2, 3.*`labels"),
        (ATLAS, {"labels": {"V1": [7]}}, "nothing with the label 7"),
        (ATLAS, {"labels": {"v1": [1]}}, "ROI 'V1'.*Did you mean 'v1'"),
        (ATLAS * 0.9, {"labels": {"V1": [1]}}, "nearest neighbour"),
        (np.stack([V1, V1], axis=3), {}, "several maps"),
        (V1, {"mask": None}, "set `mask`"),
        (V1, {"responses": "flat.npy"}, "reshape flattened volumes"),
    ],
)
def test_a_mask_that_does_not_say_which_voxels_is_refused(atlas, keys, cause):
    nifti("a.nii", VOLUMES)
    np.save("flat.npy", SURFACE)
    nifti("atlas.nii", atlas)
    with pytest.raises(InputError, match=cause):
        read(**{"responses": "a.nii", "mask": "atlas.nii"} | keys)


NAMES = ["unknown", "V1v", "V1d", "V2"]
COLOURS = np.array([[25, 5, 25, 0], [255, 0, 0, 0], [0, 255, 0, 0], [0, 0, 255, 0]])


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        (".func.gii", lambda path, values: surface_file(path, *values.T)),
        (".func.gii", lambda path, values: surface_file(path, values)),
        (".hdf5", lambda path, values: hdf5(path, betasmd=values[:, None, None], R2=values[:, 0])),
        (".mat", lambda path, values: scipy.io.savemat(path, {"modelmd": values[:, None, None]})),
        (".mgh", lambda path, x: nib.save(nib.MGHImage(x[:, None, None].astype("f4"), None), path)),
    ],
)
@pytest.mark.parametrize("mask", ["annot", "label.gii", "label", "mgz"])
def test_hemispheres_stand_side_by_side(suffix, save, mask):
    for bids, side, half in ("L", "lh", slice(10)), ("R", "rh", slice(10, None)):
        save(f"a_hemi-{bids}{suffix}", SURFACE[half])
        atlas = ATLAS.ravel()[half].astype("i4")
        freesurfer.write_annot(f"{side}.annot", atlas, COLOURS, NAMES)
        surface_file(f"{side}.label.gii", atlas, names=NAMES)
        label_file(f"{side}.label", np.flatnonzero(V1.ravel()[half])[::-1])
        nib.save(nib.MGHImage(atlas[:, None, None], AFFINE), f"{side}.mgz")
    labels = {"label": None, "mgz": {"V1": [1, 2]}}.get(mask, {"V1": ["V1v", "V1d"]})
    axes = ["unit", "trial"] if mask == "label" else None  # these surfaces are that small
    keys = {"mask": f"{{recording}}.{mask}", "labels": labels, "axes": axes}
    found = read(f"a_hemi-{{recording}}{suffix}", **keys)
    assert_is_the_table(found)
    assert (found.recordings, found.voxels.tolist()) == ([*"LLLRR"], [1, 5, 6, 7, 13])


def test_a_hemisphere_never_gets_the_others_label():
    for side in "lh", "rh":
        surface_file(f"{side}.func.gii", *SURFACE.T)
    surface_file("a.func.gii", *SURFACE.T, structure="CortexLeft")
    np.save("both.npy", SURFACE)
    label_file("rh.label", [1, 5])
    label_file("lh.label", [1, 24])
    for responses, mask, cause in [
        ("a.func.gii", "rh.label", "right hemisphere, but a.func.gii is of the left"),
        ("{recording}h.func.gii", "rh.label", r"Put \{recording\} into `mask`"),
        ("both.npy", "rh.label", "may hold both"),
        ("lh.func.gii", "lh.label", "vertices run up to 24"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(responses, mask=mask)


def cortex(left, right, size=20):
    of = cifti2.BrainModelAxis.from_surface
    return of(left, size, "CortexLeft") + of(right, size, "CortexRight")


@pytest.mark.parametrize(
    ("name", "trials"),
    [
        ("a.dscalar.nii", cifti2.ScalarAxis(list(map(str, range(36))))),
        ("a.dtseries.nii", cifti2.SeriesAxis(0, 1, 36)),
    ],
)
def test_a_cifti_atlas_is_matched_by_vertex(name, trials):
    """The responses lack the medial wall and have a thalamus, and the atlas the reverse."""
    thalamus = cifti2.BrainModelAxis.from_mask(np.ones((2, 2, 1)), "ThalamusLeft", AFFINE)
    vertices = np.arange(0, 20, 2)
    nib.save(nib.Cifti2Image(SURFACE.T, (trials, thalamus + cortex(vertices, vertices))), name)
    atlas = np.zeros((1, 40))
    atlas[0, ::2] = ATLAS.ravel()[4:]
    table = cifti2.LabelAxis(["map"], [{i: (x, (0, 0, 0, 1)) for i, x in enumerate(NAMES)}])
    for size, path in (20, "atlas.dlabel.nii"), (30, "finer.dlabel.nii"):
        everywhere = cortex(np.arange(20), np.arange(20), size)
        nib.save(nib.Cifti2Image(atlas, (table, everywhere)), path)
    found = read(name, mask="atlas.dlabel.nii", labels={"V1": ["V1v", 2]})
    assert_is_the_table(found, TRIALS[:, 1:])
    assert found.voxels.tolist() == [5, 6, 17, 23]
    with pytest.raises(InputError, match="different meshes"):
        read(name, mask="finer.dlabel.nii", labels={"V1": [1]})
    with pytest.raises(InputError, match="Did you mean 'V1v'"):
        read(name, mask="atlas.dlabel.nii", labels={"V1": ["V1_v"]})


RUNS = [("1", "2"), ("1", "10"), ("2", "1")]
EVENTS = "ses-{session}/a_ses-{session}_run-{run}_events.tsv"
BETAS = EVENTS.replace("events.tsv", "betas.nii")
ZSCORED = scipy.stats.zscore(TRIALS.reshape(3, 12, 5), axis=1).reshape(36, 5)


@pytest.fixture
def bids():
    """Each run starts with a blank trial."""
    nifti("mask.nii", V1)
    for (session, run), rows in zip(RUNS, np.arange(36).reshape(3, 12), strict=True):
        Path(f"ses-{session}").mkdir(exist_ok=True)
        files = ["n/a", *(f"images/{SHOWN[row]}.png" for row in rows)]
        events = pd.DataFrame({"onset": range(0, 52, 4), "duration": 3, "stim_file": files})
        events.to_csv(EVENTS.format(session=session, run=run), sep="\t", index=False)
        volumes = np.concatenate([9 + VOLUMES[..., :1], VOLUMES[..., rows]], axis=3)
        nifti(BETAS.format(session=session, run=run), volumes)


def test_runs_follow_one_another_without_their_blank_trials(bids, caplog):
    assert_is_the_table(read(BETAS, mask="mask.nii", stimuli=EVENTS), ZSCORED)
    gap, blank, zscored = caplog.messages
    assert gap.startswith("a has no file of run 3 of session 1") and "3 of the 39 trials" in blank
    assert zscored.startswith("Responses were z-scored within each run (3 per subject).")
    assert_is_the_table(read(BETAS, mask="mask.nii", stimuli=EVENTS, zscore=False))


def test_one_file_may_hold_several_runs_and_no_blank_trials(bids, caplog):
    np.save("all.npy", VOLUMES)
    np.save("ses-1/betas.npy", VOLUMES[..., :24])
    np.save("ses-2/betas.npy", VOLUMES[..., 24:])
    for responses in "all.npy", "ses-{session}/betas.npy":
        caplog.clear()
        assert_is_the_table(read(responses, mask="mask.nii", stimuli=EVENTS), ZSCORED)
        _, blank, _ = caplog.messages  # between those of a gap and of the z-scores
        assert re.fullmatch("3 rows of .* are blank trials without .*", blank)


def test_glmsingles_design_names_numbered_images():
    for image in Path("images").iterdir():
        image.rename(image.with_name(image.name.removeprefix("im")))
    order = np.array([[float(stimulus.removeprefix("im")) for stimulus in SHOWN]])
    save_matlab_73("design.mat", stimorder=order, from_zero=order - 1)
    np.save("a.npy", TRIALS)
    assert_is_the_table(read("a.npy", stimuli="design.mat:stimorder"))
    with pytest.raises(InputError, match=r"counts the images from 0.*Add 1 to every id"):
        read("a.npy", stimuli="design.mat:from_zero")
    with pytest.raises(InputError, match="Did you mean 'stimorder'"):
        read("a.npy", stimuli="design.mat:stim_order")


def test_one_list_may_run_through_all_files_but_never_serves_each_unasked():
    for run in range(3):
        np.save(f"a{8 + run}.npy", TRIALS[12 * run : 12 * run + 12].T)
    assert_is_the_table(read("a{run}.npy"), ZSCORED)
    with pytest.raises(InputError, match=r"Give each run a list.*`axes: \[stimulus, unit\]`"):
        read("a{run}.npy", stimuli=SHOWN[:12])


def test_a_run_without_its_partner_is_named(bids, caplog):
    Path(BETAS.format(session=1, run=10)).unlink()
    read(BETAS, mask="mask.nii", stimuli=EVENTS)
    assert "no responses and are left out: ses-1/a_ses-1_run-10_events.tsv" in caplog.text
    Path(EVENTS.format(session=1, run=2)).unlink()
    with pytest.raises(InputError, match=r"run-2_events\.tsv is not a file"):
        read(BETAS, mask="mask.nii", stimuli=EVENTS)


def test_the_workflow_knows_every_file_that_is_read(bids):
    Path("a[1].npz").touch()
    entry = Folder({"responses": BETAS, "stimuli": EVENTS, "mask": "{subject}[1].npz:{roi}"})
    expected = {Path("a[1].npz"), *Path().glob("ses-*/*")}
    assert set(entry.response_files("a", "V1")) == expected and len(expected) == 7


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.nii", lambda path, values: nib.save(nib.Nifti1Image(values, AFFINE), path)),
        ("a.npy", np.save),
        ("a.npz", np.savez),
        ("a.h5", lambda path, values: hdf5(path, betas=values)),
        ("a.mat", lambda path, values: save_matlab_73(path, modelmd=values)),
    ],
)
def test_memory_follows_the_roi(name, save, monkeypatch):
    monkeypatch.setattr(stored_arrays, "BLOCK_VALUES", 2**15)
    brain, mask = np.zeros((40, 41, 42, 36)), np.zeros((40, 41, 42))
    brain[:4, :3, :2], mask[:4, :3, :2] = VOLUMES, V1
    save(name, brain)
    nifti("mask.nii", mask)
    read(name, mask="mask.nii")  # for its imports
    tracemalloc.start()
    found = read(name, mask="mask.nii")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_is_the_table(found)
    assert peak < brain.nbytes / 5
