"""What is kept of each model's best layer: each voxel's score, and its RDM."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from striate.datasets.recordings import Recordings
from striate.datasets.voxel_maps import voxel_names
from striate.inference.evidence import Evidence


def voxel_scores(
    recordings: Recordings, evidence: Mapping[str, Mapping[str, Evidence]], metrics: Sequence[str]
) -> pd.DataFrame:
    """A row for each model, subject and voxel, and a column for each of the metrics.

    `evidence` is by model, then by metric.
    """
    tables = [
        pd.DataFrame({"model": model, "subject": subject, **voxel_names(responses)}).assign(
            **{metric: own[metric].voxels[subject] for metric in metrics}
        )
        for model, own in evidence.items()
        for subject, responses in recordings.responses.items()
    ]
    if not (tables and metrics):
        return pd.DataFrame(columns=["model", "subject"])
    return pd.concat(tables, ignore_index=True)


def rdms_of(evidence: Mapping[str, Mapping[str, Evidence]]) -> dict[str, np.ndarray]:
    """Of each model's best layer under `rsa`. `evidence` is by model, then by metric."""
    found = {model: own["rsa"].rdm for model, own in evidence.items() if "rsa" in own}
    return {model: rdm for model, rdm in found.items() if rdm is not None}
