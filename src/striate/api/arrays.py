"""Checks on the arrays and DataFrames that Python users give."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from striate.api.paired_rows import Reordered, can_stream
from striate.errors import InputError, first_few
from striate.io.tables.columns import refuse_other_measures, role
from striate.metrics.blocks import LayerArray

UNCHECKED = "To score them all the same, pass `check_columns=False`."
# What the workflow does with such a column of a table.
INSTEAD = {
    "group": "Pass the groups as `groups=`.",
    "run": "Z-score each voxel within its run, and then average the repeats.",
    "subject": "Give each subject a frame of its own.",
    "stimulus": "Make the ids the index.",
}


def refuse_bookkeeping(source: str, values: Any) -> None:
    """A frame's columns are known by the same names as a table's."""
    columns = values.columns if isinstance(values, pd.DataFrame) else []
    if roles := {column: kind for column in columns if (kind := role(str(column)))}:
        instead = [text for kind, text in INSTEAD.items() if kind in roles.values()]
        cause = f"{source} has columns that are named as labels of its rows: {first_few(roles)}."
        mend = f"Remove them with .drop(columns={list(roles)})."
        raise InputError(" ".join([cause, mend, *instead, UNCHECKED]))


def require_voxels(subject: str, values: Any) -> None:
    source = f"Subject '{subject}'"
    refuse_bookkeeping(source, values)
    matrix = np.asarray(as_matrix(subject, values))
    if is_rdm(matrix):
        raise InputError(
            f"{source} is square and symmetric, as an RDM is, but responses are images × voxels. "
            "Save RDMs to a file, and give striate.compare an entry of `kind: rdms`."
        )
    if isinstance(values, pd.DataFrame):
        names = columns = [str(column) for column in values.columns]
        mend = "Remove them with .drop(columns=[…])."
    else:
        columns = [str(column) for column in range(matrix.shape[1])]
        names, mend = [""] * len(columns), "Remove them with np.delete(responses, […], axis=1)."
    refuse_other_measures(matrix, names, columns, source, f"{mend} {UNCHECKED}")


def is_rdm(values: Any) -> bool:
    if values.shape[0] != values.shape[1]:
        return False
    matrix = np.asarray(values[:, :], dtype=float)
    rounding = 1e-6 * np.abs(np.nan_to_num(matrix)).max()
    is_symmetric = np.allclose(matrix, matrix.T, rtol=0, atol=rounding)
    return is_symmetric and bool(
        np.ptp(matrix.diagonal()) <= rounding and len(np.unique(matrix)) > 2
    )


def as_matrix(name: str, values: Any) -> LayerArray:
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu()
        values = values.float() if values.dtype == torch.bfloat16 else values
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    # An HDF5 dataset stays on disk, to be streamed.
    if not (isinstance(values, Reordered) or can_stream(values)):
        values = np.asarray(values).reshape(len(values), -1)
    if values.dtype.kind not in "biuf" or values.shape[1] == 0:
        raise InputError(f"'{name}' must hold real numbers only, at least one for each image.")
    return values
