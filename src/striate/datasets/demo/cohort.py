"""A small simulated cohort, written in NSD's file layout so that NSD's reader reads it."""

from pathlib import Path

import h5py
import nibabel as nib
import numpy as np
from scipy.io import savemat

from striate.datasets.demo.voxels import gabor_energy, population_responses
from striate.datasets.kinds import Demo
from striate.datasets.nsd import layout
from striate.io.photographs import FOR_THE_DEMO, crops

SESSIONS = list(Demo.sessions)
SHARED = 300  # about 125 of them have all their repeats in the first three sessions
IMAGES = max(SESSIONS) * layout.TRIALS // layout.REPEATS  # for each subject
SIZE = 224
SEED = 0

# The share of a volume that each label of prf-visualrois takes, from -1 to 7.
LABEL_SHARES = (0.16, 0.10, 0.16, 0.16, 0.10, 0.10, 0.07, 0.07, 0.08)
AREA_OF_LABEL = np.array([0, 0, 1, 1, 2, 2, 3])  # from label 1 on: V1, V2, V3, hV4
CEILINGS = (0.22, 0.48)  # the range of the subjects' median noise ceilings, for three repeats
COMMON_NOISE = 0.2  # the share of the noise variance that comes from sources common to voxels
NOISE_SOURCES = 12


def simulate(root: Path) -> None:
    random = np.random.default_rng(SEED)
    order = random.permutation(np.repeat(np.arange(IMAGES), layout.REPEATS))
    stimuli = write_design(root / layout.DESIGN, order, random)
    images = crops(FOR_THE_DEMO, SHARED, SIZE, SEED)
    for stimulus, image in zip(stimuli, images, strict=True):
        image.save(with_folder(root / layout.image_key(stimulus)), compress_level=1)

    energy = gabor_energy(images)
    ceilings = random.permutation(np.linspace(*CEILINGS, len(layout.SUBJECTS)))
    for number, ceiling in enumerate(ceilings):
        write_subject(root, number, ceiling, energy, order, random)


def write_design(path: Path, order: np.ndarray, random: np.random.Generator) -> list[str]:
    """Writes the design, whose indices count from 1, and returns the shared images' ids."""
    subjects, own = len(layout.SUBJECTS), IMAGES - SHARED
    numbers = random.permutation(73_000)[: SHARED + subjects * own].astype(np.int32) + 1
    shared = np.sort(numbers[:SHARED])
    images = np.hstack([np.tile(shared, (subjects, 1)), numbers[SHARED:].reshape(subjects, own)])
    savemat(
        with_folder(path),
        {"masterordering": (order + 1).astype(np.uint16), "subjectim": images, "sharedix": shared},
    )
    return [layout.stimulus_id(place, image) for place, image in enumerate(shared, start=1)]


def write_subject(
    root: Path,
    number: int,
    ceiling: float,
    energy: np.ndarray,
    order: np.ndarray,
    random: np.random.Generator,
) -> None:
    subject, version = layout.SUBJECTS[number], layout.BETA_VERSIONS[0]
    shape = (9 + number % 2, 11 + number % 3, 7 + number // 4)
    labels = np.sort(random.choice(np.arange(-1, 8), np.prod(shape), p=LABEL_SHARES)).reshape(shape)
    cortex, visual = labels[labels >= 0], labels > 0

    signal = np.zeros((IMAGES, len(cortex)))
    signal[:SHARED, cortex > 0], centres = population_responses(
        energy, AREA_OF_LABEL[labels[visual] - 1], random
    )
    # The subject's own images only enter the z-scores, so mixtures stand in for them.
    signal[SHARED:] = random.normal(0, SHARED**-0.5, (IMAGES - SHARED, SHARED)) @ signal[:SHARED]
    median_ncsnr = np.sqrt(ceiling / (1 - ceiling) / layout.REPEATS)
    ncsnr = median_ncsnr * random.lognormal(0, 0.35, len(cortex)) * (cortex > 0)
    loadings = random.normal(0.3, 1, (NOISE_SOURCES, len(cortex)))
    loadings *= np.sqrt(COMMON_NOISE) / np.linalg.norm(loadings, axis=0)

    write_nifti(root / layout.roi_key(subject), labels.astype(np.float32))
    write_nifti(root / layout.ncsnr_key(subject, version), in_volume(ncsnr, labels >= 0))
    polar = {"eccentricity": abs(centres), "angle": np.angle(centres, deg=True) % 360}
    for name, values in polar.items():
        write_nifti(root / layout.prf_key(subject, name), in_volume(values, visual))

    for session, shown in enumerate(order.reshape(-1, layout.TRIALS)[: SESSIONS[number]], start=1):
        noise = random.normal(size=(layout.TRIALS, NOISE_SOURCES)) @ loadings
        noise += random.normal(0, np.sqrt(1 - COMMON_NOISE), noise.shape)
        gain = random.lognormal(0.3, 0.2) * random.lognormal(0, 0.1, len(cortex))
        offset = random.normal(1.5, 0.5) + random.normal(0, 0.5, len(cortex))
        percent = offset + gain * (ncsnr * signal[shown] + noise)
        betas = np.zeros((*shape, layout.TRIALS), dtype=np.int16)
        betas[labels >= 0] = np.rint(300 * percent.T)
        if (number, session) == (0, 2):  # NSD writes zeros where a session has no valid data
            betas[tuple(np.argwhere(labels == 1)[0])] = 0
        key = layout.session_key(subject, version, session)
        if number % 2:
            write_hdf5(root / f"{key}.hdf5", betas)
        else:
            write_nifti(root / f"{key}.nii.gz", betas)


def in_volume(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    volume = np.full(mask.shape, np.nan, dtype=np.float32)
    volume[mask] = values
    return volume


def write_nifti(path: Path, volume: np.ndarray) -> None:
    nib.Nifti1Image(volume, np.diag([1.8, 1.8, 1.8, 1])).to_filename(with_folder(path))


def write_hdf5(path: Path, betas: np.ndarray) -> None:
    """As MATLAB writes (x, y, z, trials): axes reversed, and one voxel to a chunk."""
    with h5py.File(with_folder(path), "w") as file:
        file.create_dataset("betas", data=betas.T, chunks=(betas.shape[-1], 1, 1, 1))


def with_folder(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
