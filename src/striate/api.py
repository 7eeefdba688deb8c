"""Scores from arrays, without the workflow."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from striate.datasets.responses import usable_voxels
from striate.devices import choose_device
from striate.errors import InputError
from striate.metrics import OF_THE_PAPER
from striate.metrics.blocks import Layer
from striate.metrics.brain import EQUAL_UNITS, Brain
from striate.scoring import Scoring

COLUMNS = ["layer", "subject", "metric", "score"]


def score(
    features: Any,
    responses: Mapping[str, Any],
    metrics: Sequence[str] = OF_THE_PAPER,
    *,
    folds: int = 5,
    seed: int = 42,
    groups: Sequence[str] | None = None,
    standardize: str = "train",
    equal_units: int = EQUAL_UNITS,
    device: str = "auto",
) -> pd.DataFrame:
    """Scores every layer against every subject.

    `features` is {layer: array} or one array, with images on the first axis. `responses` is
    {subject: images × voxels}, with the images in the same order. The table has the columns
    layer, subject, metric and score.
    """
    layers = features if isinstance(features, Mapping) else {"features": features}
    metrics = [metrics] if isinstance(metrics, str) else list(metrics)
    if not isinstance(responses, Mapping) or not responses:
        raise InputError("Give responses as {subject: images × voxels}, with one subject or more.")
    if not layers or not metrics:
        raise InputError("Give at least one layer and one metric.")
    if standardize not in ("train", "per_fold"):
        raise InputError(f"standardize is '{standardize}', but must be 'train' or 'per_fold'.")
    if equal_units < 1:
        raise InputError(f"equal_units is {equal_units}, but must be at least 1.")
    check_rows({**layers, **{f"subject {name}": y for name, y in responses.items()}})
    brain = Brain(
        responses={subject: as_voxels(subject, y) for subject, y in responses.items()},
        groups=None if groups is None else list(groups),
        folds=folds,
        seed=seed,
        standardize=standardize,
        equal_units=equal_units,
        device=choose_device(device),
    )
    matrices = {name: as_matrix(name, x) for name, x in layers.items()}
    return Scoring(brain, metrics)(matrices)[0][COLUMNS]


def check_rows(matrices: Mapping[str, Any]) -> None:
    """Rows pair by position, so they must agree in number and, where they have any, in labels."""
    (first, rows), *others = ((name, len(matrix)) for name, matrix in matrices.items())
    for name, count in others:
        if count != rows:
            raise InputError(
                f"'{first}' has {rows} rows but '{name}' has {count}. "
                "Each needs one row per image, in the same order."
            )
    labels = {
        name: matrix.index
        for name, matrix in matrices.items()
        if isinstance(matrix, pd.DataFrame) and not matrix.index.equals(pd.RangeIndex(rows))
    }
    for name, index in labels.items():
        if not index.equals(labels[first := next(iter(labels))]):
            raise InputError(
                f"The rows of '{first}' and '{name}' have different labels or another order. "
                "Put them in one order first, with DataFrame.loc."
            )


def as_matrix(name: str, values: Any) -> Layer:
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu()
        values = values.float() if values.dtype == torch.bfloat16 else values
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    # An HDF5 dataset stays on disk, to be streamed.
    if not (hasattr(values, "chunks") and values.ndim == 2):
        values = np.asarray(values).reshape(len(values), -1)
    if values.dtype.kind not in "biuf" or values.shape[1] == 0:
        raise InputError(f"'{name}' must hold real numbers only, at least one for each image.")
    return values


def as_voxels(subject: str, values: Any) -> np.ndarray:
    responses = np.asarray(as_matrix(subject, values), dtype=np.float64)
    usable = usable_voxels(responses)
    if not usable.any():
        raise InputError(f"Every voxel of '{subject}' is constant or holds NaN.")
    if not usable.all():
        message = f"{(~usable).sum()} voxels of '{subject}' are constant or hold NaN: left out."
        warnings.warn(message, stacklevel=4)
    return responses[:, usable]
