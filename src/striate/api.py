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
from striate.known_images import Files, KnownImages, image_paths
from striate.metrics import METRICS, OF_THE_PAPER
from striate.metrics.blocks import Layer
from striate.metrics.brain import EQUAL_UNITS, Brain
from striate.paired_rows import paired_rows
from striate.scoring import Scoring
from striate.stimuli import found_groups, refuse_identical_apart

COLUMNS = ["layer", "subject", "metric", "score"]


def score(
    features: Any,
    responses: Mapping[str, Any],
    metrics: Sequence[str] = OF_THE_PAPER,
    *,
    folds: int = 5,
    seed: int = 42,
    images: Files | None = None,
    groups: Sequence[str] | Mapping[str, str] | pd.Series | None = None,
    near_duplicates: str = "group",
    standardize: str = "train",
    equal_units: int = EQUAL_UNITS,
    device: str = "auto",
) -> pd.DataFrame:
    """Scores every layer against every subject.

    `features` is {layer: array} or one array, with images on the first axis. `responses` is
    {subject: images × voxels}. Rows pair by stimulus id where they have ids, as the arrays from
    `activations` and a DataFrame's index do, and otherwise by position. `images`, a folder or a
    list of files, names the rows of other features. Where the images are known and no `groups` are
    given, near duplicates stay in one fold, unless `near_duplicates` is "ignore".

    The table has the columns layer, subject, metric and score.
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
    if near_duplicates not in ("group", "ignore"):
        raise InputError(
            f"near_duplicates is '{near_duplicates}', but must be 'group' or 'ignore'."
        )

    given = None if images is None else KnownImages.read(image_paths(images))
    layers, responses, labels, known = paired_rows(layers, responses, groups, given)
    # Groups change no score but through the folds.
    if known is not None and any(METRICS[x].has_folds for x in metrics if x in METRICS):
        if labels is not None:
            refuse_identical_apart(known.stimuli, known.signatures, labels)
        elif near_duplicates == "group":
            labels, notice = found_groups(known.stimuli, known.signatures, folds, seed)
            if notice:
                warnings.warn(notice, stacklevel=2)
    brain = Brain(
        responses={subject: as_voxels(subject, y) for subject, y in responses.items()},
        groups=labels,
        folds=folds,
        seed=seed,
        standardize=standardize,
        equal_units=equal_units,
        device=choose_device(device),
    )
    matrices = {name: as_matrix(name, x) for name, x in layers.items()}
    return Scoring(brain, metrics)(matrices)[0][COLUMNS]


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
