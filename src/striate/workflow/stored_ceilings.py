"""The noise ceilings and the mean RDM of one ROI's files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from striate.datasets.rdms.stored import save_rdms
from striate.datasets.reliability import ceiling
from striate.datasets.responses import Responses
from striate.metrics import METRICS, ceilings
from striate.metrics.rsa.scorer import subject_matrices
from striate.metrics.test_sets import shown
from striate.workflow.stored_brain import load_brain


def ceilings_of_files(
    responses: Sequence[Path], rdms: Sequence[Path], metrics: Sequence[str], mean_rdm: Path | None
) -> pd.DataFrame:
    """A row for each metric that has a ceiling, and each subject."""
    tables = [pd.DataFrame(columns=ceilings.COLUMNS)]
    if not all(METRICS[name].needs_voxels for name in metrics):
        brain, rows = load_brain(responses, rdms, "cpu")
        subjects = subject_matrices(brain, "rdm")
        tables.append(ceilings.of_rdms(subjects, {x: METRICS[x] for x in metrics}))
        if mean_rdm:
            some = shown(brain.images)
            stimuli = next(iter(rows.values()))[some]
            squares = [rdm.square[some, some] for rdm in subjects.values()]
            mean = np.mean(squares, axis=0) if squares else np.full((len(stimuli),) * 2, np.nan)
            save_rdms(mean_rdm, stimuli, {"mean": mean})
    if "ridge" in metrics:
        tables.append(ceilings.of_voxels({x.stem: ceiling(Responses.load(x)) for x in responses}))
    return pd.concat([table for table in tables if len(table)] or tables)
