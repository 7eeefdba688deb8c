"""Each voxel's results in a model's best layer: as a table, and as NIfTI where it has a place."""

from collections.abc import Iterable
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
    folder: Path,
    subject: str,
    region: Responses,
    table: pd.DataFrame,
    mapped: Iterable[str],
    **labels: str,
) -> None:
    """`table` has a row for each voxel. Those of its `mapped` columns that have values become maps.

    `labels` are what a reader must know of the model and the data.
    """
    folder.mkdir(parents=True, exist_ok=True)
    places = pd.DataFrame(voxel_names(region))
    tsv.write(folder / f"{subject}.tsv", places.join(table).assign(**labels))
    if region.volume is None:
        return
    for name, values in table.filter(list(mapped)).dropna(axis=1, how="all").items():
        volume = np.full(region.volume, np.nan, np.float32)
        volume[tuple(region.voxels.T)] = values.to_numpy(float, na_value=np.nan)
        image = nibabel.Nifti1Image(volume, region.affine)
        image.header["descrip"] = ", ".join(filter(None, [str(name), *labels.values()])).encode()
        image.to_filename(folder / f"{subject}_{name}.nii.gz")
