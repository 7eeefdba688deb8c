"""What is kept of each model's best layer: each voxel's score and unit, and its RDM."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from striate.datasets.recordings import Recordings
from striate.datasets.voxel_maps import voxel_names
from striate.inference.evidence import Evidence
from striate.inference.matched_units import METRIC, Record, matched_units


def voxel_scores(
    recordings: Recordings,
    evidence: Mapping[str, Mapping[str, Evidence]],
    records: Mapping[str, Record],
    metrics: Sequence[str],
) -> pd.DataFrame:
    """A row for each model, subject and voxel. `evidence` is by model, then by metric."""
    tables = [
        pd.DataFrame({"model": model, "subject": subject, **voxel_names(responses)}).join(
            voxel_columns(own, subject, records[model], metrics)
        )
        for model, own in evidence.items()
        for subject, responses in recordings.responses.items()
    ]
    if not (tables and metrics):
        return pd.DataFrame(columns=["model", "subject"])
    return pd.concat(tables, ignore_index=True)


def voxel_columns(
    evidence: Mapping[str, Evidence], subject: str, record: Record, metrics: Sequence[str]
) -> pd.DataFrame:
    """One model's and subject's: each voxel's score under each metric, and what it matched."""
    scores = pd.DataFrame({metric: evidence[metric].voxels[subject] for metric in metrics})
    if METRIC not in metrics:
        return scores
    return scores.join(matched_units(evidence[METRIC], subject, record))


def rdms_of(evidence: Mapping[str, Mapping[str, Evidence]]) -> dict[str, np.ndarray]:
    """Of each model's best layer under `rsa`. `evidence` is by model, then by metric."""
    found = {model: own["rsa"].rdm for model, own in evidence.items() if "rsa" in own}
    return {model: rdm for model, rdm in found.items() if rdm is not None}
