"""Each voxel's score in a model's best layer: as a table, and as NIfTI where it has a place."""

from collections.abc import Mapping
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd

from striate.datasets.responses import Responses
from striate.io import tsv


def voxel_names(region: Responses) -> dict[str, np.ndarray]:
    """The columns of a table that say which voxel a row is about."""
    names = {} if region.recordings is None else {"recording": np.array(region.recordings)}
    if region.voxels.ndim == 1:
        return names | {"voxel": region.voxels}
    return names | dict(zip("xyz", region.voxels.T, strict=False))  # a plane has no z


def write_maps(
    folder: Path, subject: str, region: Responses, scores: Mapping[str, np.ndarray], **labels: str
) -> None:
    """`scores` is by metric. `labels` are what a reader must know of the model and the data."""
    folder.mkdir(parents=True, exist_ok=True)
    places = pd.DataFrame(voxel_names(region))
    tsv.write(folder / f"{subject}.tsv", places.assign(**scores, **labels))
    if region.volume is None:
        return
    for metric, values in scores.items():
        volume = np.full(region.volume, np.nan, np.float32)
        volume[tuple(region.voxels.T)] = values
        image = nibabel.Nifti1Image(volume, region.affine)
        image.header["descrip"] = ", ".join(filter(None, [metric, *labels.values()])).encode()
        image.to_filename(folder / f"{subject}_{metric}.nii.gz")
