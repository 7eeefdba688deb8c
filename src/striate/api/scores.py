"""Scores from arrays, without the workflow."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from striate.api.known_images import Files, KnownImages, image_paths
from striate.api.paired_rows import Reordered, can_stream, paired_rows, with_id_index
from striate.compute.devices import choose_device
from striate.datasets.missing import Missing, with_nan
from striate.datasets.responses import usable_voxels
from striate.errors import InputError, first_few
from striate.io.tables.columns import refuse_other_measures, role
from striate.metrics import METRICS, OF_THE_PAPER
from striate.metrics.blocks import Layer
from striate.metrics.brain import EQUAL_UNITS, Brain
from striate.metrics.groups import found_groups, refuse_identical_apart
from striate.metrics.scoring import Scoring

COLUMNS = ["layer", "subject", "metric", "score"]
UNCHECKED = "To score them all the same, pass `check_columns=False`."
# What the workflow does with such a column of a table.
INSTEAD = {
    "group": "Pass the groups as `groups=`.",
    "run": "Z-score each voxel within its run, and then average the repeats.",
    "subject": "Give each subject a frame of its own.",
    "stimulus": "Make the ids the index.",
}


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
    missing: Missing = None,
    check_columns: bool = True,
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

    Columns that look like no voxels, such as trial numbers, are an error unless `check_columns` is
    false. So is a response such as −999, unless `missing` names it as no data or is an empty list.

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
    paired_layers, paired, labels, known = paired_rows(layers, responses, groups, given)
    if check_columns:  # on the rows as given, in which a counter or a clock rises
        for name, x in layers.items():
            refuse_bookkeeping(f"Layer '{name}'", with_id_index(x))
        for subject, y in responses.items():
            require_voxels(subject, with_id_index(y))
    # Groups change no score but through the folds.
    if known is not None and any(METRICS[x].has_folds for x in metrics if x in METRICS):
        if labels is not None:
            refuse_identical_apart(known.stimuli, known.signatures, labels)
        elif near_duplicates == "group":
            labels, notice = found_groups(known.stimuli, known.signatures, folds, seed)
            if notice:
                warnings.warn(notice, stacklevel=2)
    brain = Brain(
        responses={subject: as_voxels(subject, y, missing) for subject, y in paired.items()},
        groups=labels,
        folds=folds,
        seed=seed,
        standardize=standardize,
        equal_units=equal_units,
        device=choose_device(device),
    )
    matrices = {name: as_matrix(name, x) for name, x in paired_layers.items()}
    scoring = Scoring(brain, metrics)
    return scoring.table(scoring.each_layer(matrices))[COLUMNS]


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
    if isinstance(values, pd.DataFrame):
        names = columns = [str(column) for column in values.columns]
        mend = "Remove them with .drop(columns=[…])."
    else:
        columns = [str(column) for column in range(matrix.shape[1])]
        names, mend = [""] * len(columns), "Remove them with np.delete(responses, […], axis=1)."
    refuse_other_measures(matrix, names, columns, source, f"{mend} {UNCHECKED}", averaged=True)


def as_matrix(name: str, values: Any) -> Layer:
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


def as_voxels(subject: str, values: Any, missing: Missing) -> np.ndarray:
    responses = np.asarray(as_matrix(subject, values), dtype=np.float64)
    responses = with_nan(responses, missing, f"Subject '{subject}'", "pass `missing={}`")
    usable = usable_voxels(responses)
    if not usable.any():
        raise InputError(f"Every voxel of '{subject}' is constant or holds NaN.")
    if not usable.all():
        message = f"{(~usable).sum()} voxels of '{subject}' are constant or hold NaN: left out."
        warnings.warn(message, stacklevel=4)
    return responses[:, usable]
