"""The voxels that a mask picks from a 4-D NIfTI file with one volume per trial."""

from pathlib import Path
from typing import Any

import numpy as np

from striate.errors import InputError, first_few
from striate.io.arrays import reading
from striate.io.paths import require_file

SUFFIXES = (".nii", ".nii.gz")
GRID_TOLERANCE = 1e-3  # mm; affines are stored in float32


def read_volumes(path: Path, mask_path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Trials × voxels, and each voxel's (x, y, z). One volume is in memory at a time."""
    series, mask = _load(path), _load(mask_path)
    if series.ndim != 4:
        raise InputError(f"{path} has the shape {series.shape}. Save it 4-D, a volume per trial.")
    mend = "Resample the mask to the responses' grid."
    if mask.shape not in (series.shape[:3], (*series.shape[:3], 1)):
        raise InputError(
            f"{mask_path} has the shape {mask.shape}, but the volumes of {path} have "
            f"{series.shape[:3]}. {mend}"
        )
    if not np.allclose(mask.affine, series.affine, rtol=0, atol=GRID_TOLERANCE):
        raise InputError(f"{mask_path} and {path} have different affines. {mend}")
    with reading(mask_path):
        labels = np.nan_to_num(mask.get_fdata()).reshape(series.shape[:3])
    inside = labels != 0
    values = np.unique(labels[inside])
    if len(values) != 1 or values[0] < 0:
        raise InputError(
            f"{mask_path} holds {first_few(f'{value:g}' for value in values) or 'nothing'} besides "
            "0. Save a mask that is 1 in the ROI and 0 elsewhere."
        )
    with reading(path):
        trials = [series.dataobj[..., trial][inside] for trial in range(series.shape[3])]
    return np.array(trials), np.argwhere(inside)


def _load(path: Path) -> Any:
    import nibabel

    require_file(path)
    with reading(path):
        return nibabel.load(path, keep_file_open=True)  # or each volume unzips from the start
