"""What the prepared brain data of one ROI hold, a row for each subject."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from striate.datasets.rdms.stored import load_rdms
from striate.datasets.reliability import explainable
from striate.datasets.responses import Responses
from striate.metrics.folds import split


def overview(
    responses: Sequence[Path],
    rdms: Sequence[Path],
    folds: int | None,
    seed: int,
    groups: list[str] | None,
    grouped_by: str,
) -> pd.DataFrame:
    """`folds` is None if no metric needs any."""
    rows = [describe_responses(path, folds, seed, groups) for path in responses]
    table = pd.DataFrame(rows + [row for path in rdms for row in describe_rdms(path)])
    return table.assign(groups=groups and len(set(groups)), grouped_by=grouped_by)


def describe_responses(
    path: Path, folds: int | None, seed: int, groups: list[str] | None
) -> dict[str, Any]:
    data = Responses.load(path)
    images, ceilings = len(data.stimuli), explainable(data)
    return {
        "subject": path.stem,
        "images": images,
        "trials": len(data.trials),
        "voxels": len(data.voxels),
        "voxels_dropped": data.dropped,
        "median_ceiling": None if ceilings is None else 100 * np.median(ceilings),
        "smallest_test_fold": folds and min(map(len, split(images, folds, seed, groups))),
        "sha256": hashlib.sha256(data.responses.tobytes()).hexdigest(),
    }


def describe_rdms(path: Path) -> list[dict[str, Any]]:
    stimuli, rdms = load_rdms(path)
    return [
        {
            "subject": name,
            "images": len(stimuli),
            "sha256": hashlib.sha256(rdm.tobytes()).hexdigest(),
        }
        for name, rdm in rdms.items()
    ]
