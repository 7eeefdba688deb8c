"""What one ROI's brain data hold: a row for each subject."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd

from striate.datasets.recordings import Recordings
from striate.datasets.reliability import explainable
from striate.datasets.responses import Responses
from striate.metrics.folds import split
from striate.metrics.groups import Groups


def overview(recordings: Recordings, groups: Groups, folds: int | None, seed: int) -> pd.DataFrame:
    """`folds` is None if no metric needs any."""
    images = len(recordings.stimuli)
    smallest = min(map(len, split(images, folds, seed, groups.labels))) if folds else None
    rows = [
        {"subject": subject, "images": images, **describe(own), "smallest_test_fold": smallest}
        | {"sha256": checksum(own.responses)}
        for subject, own in recordings.responses.items()
    ]
    rows += [
        {"subject": subject, "images": images, "sha256": checksum(rdm)}
        for subject, rdm in recordings.rdms.items()
    ]
    count = None if groups.labels is None else len(set(groups.labels))
    return pd.DataFrame(rows).assign(groups=count, grouped_by=groups.origin, **repeats(recordings))


def describe(responses: Responses) -> dict[str, Any]:
    ceilings = explainable(responses)
    return {
        "trials": len(responses.trials),
        "voxels": len(responses.voxels),
        "voxels_dropped": responses.dropped,
        "median_ceiling": None if ceilings is None else 100 * np.median(ceilings),
    }


def repeats(recordings: Recordings) -> dict[str, list[float]]:
    """Each subject's valid trials of one voxel and image, on average. RDMs have none."""
    subjects = recordings.responses.values()
    means = [(~np.isnan(own.trials)).sum() / own.responses.size for own in subjects]
    return {"repeats": means} if means else {}


def checksum(matrix: np.ndarray) -> str:
    return hashlib.sha256(matrix.tobytes()).hexdigest()
