"""Each voxel's score in each model's best layer."""

from collections.abc import Mapping, Sequence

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
