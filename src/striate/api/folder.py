"""Reading what the workflow stored for one ROI."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from striate.config.study import Study
from striate.datasets.rdms.stored import load_rdms
from striate.datasets.recordings import Recordings
from striate.inference import evidence
from striate.inference.evidence import Evidence, ModelScores
from striate.inference.summary import no_pairs
from striate.io import tsv
from striate.report.findings import TABLES, Findings


@dataclass(frozen=True)
class RoiFolder:
    path: Path  # such as results/nsd/V1
    study: Study

    def table(self, name: str) -> pd.DataFrame:
        path = self.path / f"{name}.tsv"
        if name == "pairs" and not path.exists() and "among_best" not in self.table("summary"):
            return no_pairs()  # of a release that compared no pairs
        return tsv.read(path)

    def findings(self) -> Findings:
        return Findings(*map(self.table, TABLES))

    def recordings(self) -> Recordings:
        if not self.study.dataset.has_voxels:
            return Recordings.load({}, self.path / "rdms.h5")
        return Recordings.load({x: self.path / f"responses/{x}.h5" for x in self.study.subjects})

    def mean_rdm(self) -> np.ndarray | None:
        if "rsa" not in self.study.metrics:
            return None
        return load_rdms(self.path / "mean_rdm.h5")[1]["mean"]

    @cached_property
    def evidence(self) -> dict[str, dict[str, Evidence]]:
        """By model, then by metric."""
        return {
            model: {
                metric: found
                for path in self.score_files(model, ".h5")
                for metric, found in evidence.load(path, self.study.subjects).items()
            }
            for model in self.study.models
        }

    def model_scores(self) -> dict[str, ModelScores]:
        return {
            model: ModelScores(pd.concat(map(tsv.read, self.score_files(model, ".tsv"))), found)
            for model, found in self.evidence.items()
        }

    def score_files(self, model: str, suffix: str) -> list[Path]:
        return [self.path / "scores" / model / f"{x}{suffix}" for x in self.study.metric_batches]
