"""Brain data as Python users give them, paired with any features that they give."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from striate.api.arrays import UNCHECKED, as_matrix, is_rdm, refuse_bookkeeping, require_voxels
from striate.api.known_images import ImageFiles, KnownImages
from striate.api.paired_rows import Reordered, ids_of, paired_rows, with_id_index
from striate.api.reading import grouped_images, read_recordings
from striate.config.study import Study
from striate.datasets.missing import Missing, with_nan
from striate.datasets.recordings import Recordings
from striate.datasets.responses import Responses, average_repeats, log_dropped, refuse_copies
from striate.datasets.stimuli import require_count
from striate.errors import InputError
from striate.io.files import sha256
from striate.metrics.groups import Groups, group_images


@dataclass(frozen=True)
class PairedData:
    """The rows of all of these follow the recordings' stimuli."""

    recordings: Recordings
    groups: Groups
    images: dict[str, dict[str, str]]  # each one's path and checksum, if they are known
    layers: dict[str, Any]  # the features that were given as arrays


def from_dataset(
    study: Study, folder: Path, layers: Mapping[str, Any], check_columns: bool
) -> PairedData:
    """`folder` is for data that must be simulated first."""
    reader, (roi,) = study.dataset.open_anywhere(folder), study.rois
    images, groups = grouped_images(study, reader)
    stimuli = list(images)
    recordings = read_recordings(study, reader, roi, stimuli)
    if not layers:
        return PairedData(recordings, groups, images, {})
    numbers = pd.Series(range(len(stimuli)), pd.Index(stimuli, name="stimulus"))
    paired, rows, _, _ = paired_rows(layers, {study.name: numbers}, None, None)
    matrices, order = checked_layers(layers, paired, check_columns), np.argsort(rows[study.name])
    if list(order) != sorted(order):
        matrices = {name: Reordered(x, list(order)) for name, x in matrices.items()}
    return PairedData(recordings, groups, images, matrices)


def from_arrays(
    study: Study,
    layers: Mapping[str, Any],
    responses: Mapping[str, Any],
    files: ImageFiles | None,
    groups: Any,
    missing: Missing,
    check_columns: bool,
) -> PairedData:
    """A frame that repeats an id holds single trials."""
    trials = {str(subject): with_id_index(values) for subject, values in responses.items()}
    for subject, values in trials.items():
        if np.ndim(values) == 0:
            raise InputError(
                f"Subject '{subject}' is {values!r}, and no array. For files, give a data set's "
                'entry in place of the subjects: {"kind": "folder", "images": …, "responses": …}.'
            )
        if np.ndim(values) not in (1, 2):
            raise InputError(
                f"Subject '{subject}' has the shape {np.shape(values)}. Give images × voxels or, "
                "with repeats, a DataFrame of trials × voxels with the images' ids as its index."
            )
        if check_columns:
            require_voxels(subject, values)
    known = None if files is None else KnownImages.read(files)
    rows = {subject: rows_to_pair(values) for subject, values in trials.items()}
    paired, rows, labels, known = paired_rows(layers, rows, groups, known, strict=True)
    first = next(iter(rows.values()))
    numbered = [str(row + 1) for row in range(len(first))]
    stimuli = known.stimuli if known else ids_of(first) or numbered
    require_count(len(stimuli))
    if len(set(stimuli)) < len(stimuli):
        raise InputError(
            "Some images are listed several times. Give each image, and each row of features, "
            "once; only the responses may repeat an id."
        )
    subjects = {
        subject: averaged(subject, values, rows[subject], stimuli, missing)
        for subject, values in trials.items()
    }
    refuse_copies((f"Subject '{subject}'", own.responses) for subject, own in subjects.items())
    for subject, own in subjects.items():
        log_dropped(own, subject, study.rois[0])
    signatures = known.signatures if known else None
    path_of = dict(zip(files.stimuli, files.paths, strict=True)) if files else {}
    return PairedData(
        Recordings(stimuli, subjects),
        group_images(stimuli, signatures, labels, **study.grouping_settings()),
        {x: {"path": str(path_of[x]), "sha256": sha256(path_of[x])} for x in stimuli if files},
        checked_layers(layers, paired, check_columns),
    )


def rows_to_pair(trials: Any) -> Any:
    """For each image of the trials, its first trial's row. With ids if the trials have them."""
    if ids_of(trials) is None:
        return np.arange(len(trials))
    rows = pd.Series(range(len(trials)), trials.index)
    return rows[~rows.index.duplicated()]


def averaged(
    subject: str, trials: Any, first_rows: Any, stimuli: list[str], missing: Missing
) -> Responses:
    """`first_rows` has, for each of the stimuli, the row of its first trial."""
    values = np.asarray(as_matrix(subject, trials), dtype=np.float64)
    values = with_nan(values, missing, f"Subject '{subject}'", "pass `missing={}`")
    shown = ids_of(trials) or [str(row) for row in range(len(values))]
    found = average_repeats(values, shown, [shown[row] for row in first_rows])
    if not found.responses.size:
        raise InputError(f"Subject '{subject}' has no usable voxel: {found.why_dropped}.")
    return replace(found, stimuli=stimuli)


def checked_layers(
    given: Mapping[str, Any], paired: Mapping[str, Any], check_columns: bool
) -> dict[str, Any]:
    for name, values in given.items() if check_columns else ():
        refuse_bookkeeping(f"Layer '{name}'", with_id_index(values))
        if is_rdm(as_matrix(name, with_id_index(values))):
            raise InputError(
                f"Layer '{name}' is square and symmetric, as an RDM is. Give its activations, "
                f"images × units. {UNCHECKED}"
            )
    return {name: as_matrix(name, values) for name, values in paired.items()}
