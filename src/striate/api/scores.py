"""Scores from arrays, without the workflow."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from striate.api.arrays import as_matrix, refuse_bookkeeping, require_voxels
from striate.api.known_images import Images, KnownImages, image_files
from striate.api.paired_rows import paired_rows, with_id_index
from striate.compute.devices import choose_device
from striate.datasets.missing import Missing, with_nan
from striate.datasets.responses import usable_voxels
from striate.errors import InputError
from striate.metrics import OF_THE_PAPER, MetricEntry, chosen_metrics
from striate.metrics.brain import EQUAL_UNITS, Brain
from striate.metrics.groups import found_groups, refuse_identical_apart
from striate.metrics.scoring import Scoring

COLUMNS = ["layer", "subject", "metric", "score"]


def score(
    features: Any,
    responses: Mapping[str, Any],
    metrics: Sequence[MetricEntry] = OF_THE_PAPER,
    *,
    folds: int = 5,
    seed: int = 42,
    images: Images | None = None,
    groups: Sequence[str] | Mapping[str, str] | pd.Series | None = None,
    near_duplicates: str = "group",
    missing: Missing = None,
    check_columns: bool = True,
    standardize: str = "train",
    equal_units: int = EQUAL_UNITS,
    device: str = "auto",
) -> pd.DataFrame:
    """Scores every layer against every subject. For intervals and figures, see `compare`.

    Parameters
    ----------
    features
        {layer: array} or one array, with the images on the first axis.
    responses
        {subject: images × voxels}, as arrays or DataFrames, with repeats averaged. Rows pair with
        the features by stimulus id where both have ids, as the arrays from `activations` and a
        DataFrame's index do, and otherwise by position.
    metrics
        Names, or functions of your own. By default the paper's four.
    images
        A folder, files or an array, in the order of the rows of features that have no ids. Where
        the images are known and no `groups` are given, near duplicates stay in one fold.
    groups
        A label for each image: a list, or a Series or dict by id. A group stays in one fold.
    missing
        A response that means no data. A marker such as −999 is an error unless it is named here,
        or this is an empty list.
    check_columns
        Whether columns that look like no voxels, such as trial numbers, are an error.
    folds, seed, near_duplicates, standardize, equal_units, device
        As in the config.

    Returns
    -------
    A DataFrame with the columns layer, subject, metric and score.

    Examples
    --------
    >>> import numpy as np, striate
    >>> features = np.random.default_rng(0).normal(size=(30, 8))
    >>> striate.score(features, {"simulated": 2 * features}, metrics=["rsa"]).round(3)
          layer    subject metric  score
    0  features  simulated    rsa    1.0
    """
    layers = features if isinstance(features, Mapping) else {"features": features}
    chosen = chosen_metrics([metrics] if isinstance(metrics, str) or callable(metrics) else metrics)
    if not isinstance(responses, Mapping) or not responses:
        raise InputError("Give responses as {subject: images × voxels}, with one subject or more.")
    if not layers or not chosen:
        raise InputError("Give at least one layer and one metric.")
    if standardize not in ("train", "per_fold"):
        raise InputError(f"standardize is '{standardize}', but must be 'train' or 'per_fold'.")
    if equal_units < 1:
        raise InputError(f"equal_units is {equal_units}, but must be at least 1.")
    if near_duplicates not in ("group", "ignore"):
        raise InputError(
            f"near_duplicates is '{near_duplicates}', but must be 'group' or 'ignore'."
        )

    given = None
    if images is not None:
        with image_files(images) as files:
            given = KnownImages.read(files)
    paired_layers, paired, labels, known = paired_rows(layers, responses, groups, given)
    if check_columns:  # on the rows as given, in which a counter or a clock rises
        for name, x in layers.items():
            refuse_bookkeeping(f"Layer '{name}'", with_id_index(x))
        for subject, y in responses.items():
            require_voxels(subject, with_id_index(y))
    # Groups change no score but through the folds.
    if known is not None and any(metric.has_folds for metric in chosen.values()):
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
    scoring = Scoring(brain, chosen)
    return scoring.table(scoring.each_layer(matrices))[COLUMNS]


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
