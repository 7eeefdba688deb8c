"""Scoring a file of activations against the files of one ROI."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from striate.errors import InputError
from striate.extraction import store
from striate.inference import evidence
from striate.inference.model_scores import score_model
from striate.io import hdf5
from striate.io.files import REMAKE
from striate.metrics.scoring import Scoring
from striate.workflow.stored_brain import load_brain

FIRST = ["model", "layer", "metric", "subject", "score"]


def score_file(
    activations: Path,
    responses: Sequence[Path],
    rdms: Sequence[Path],
    metrics: Sequence[str],
    device: str,
    evidence_file: Path | None = None,
    **settings: Any,
) -> pd.DataFrame:
    brain, rows = load_brain(responses, rdms, device, intervals=bool(evidence_file), **settings)
    with hdf5.read(activations, "activations") as file:
        stimuli = hdf5.strings(file["stimulus"])
        for path, own in rows.items():
            if own != stimuli:
                raise InputError(f"{path} has other stimuli than {activations}. {REMAKE}")
        layers, model = store.layers_of(file), activations.stem
        table, found = score_model(Scoring(brain, metrics), layers, model, stimuli)
    if evidence_file:
        evidence.save(evidence_file, stimuli, found)
    return table.assign(model=model)[[*FIRST, *table.columns.difference(FIRST)]]
