"""Drawing any of one ROI's figures by its name."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from striate.figures.accuracy import accuracy
from striate.figures.agreement import agreement
from striate.figures.bars import bars
from striate.figures.beyond import beyond
from striate.figures.depth import depth
from striate.figures.frontier import frontier
from striate.figures.grid import grid
from striate.figures.positions import positions
from striate.figures.rdms import rdms
from striate.figures.series import series
from striate.figures.style import calling_units


@dataclass(frozen=True, kw_only=True)
class Drawing:
    title: str
    reference: str | None
    frontier: Mapping[str, int]  # the config's `top` and `window`
    unit_name: str
    summary: pd.DataFrame  # from `as_shown`, as every figure takes it
    scores: pd.DataFrame
    beyond: pd.DataFrame = field(default_factory=pd.DataFrame)
    voxels: pd.DataFrame = field(default_factory=pd.DataFrame)  # their scores and matched units
    degrees: float | None = None  # that an image spans
    mean_rdm: np.ndarray | None = None  # the subjects'
    model_rdms: Mapping[str, np.ndarray] = field(default_factory=dict)

    def figure(self, name: str) -> Figure:
        with calling_units(self.unit_name):
            return self._draw(name)

    def _draw(self, name: str) -> Figure:
        summary, reference, title = self.summary, self.reference, self.title
        if name == "frontier":
            return frontier(summary, reference=reference, title=title, **self.frontier)
        if name == "beyond":
            return beyond(self.beyond, title=title)
        if name == "grid":
            return grid(summary, self.scores, reference=reference, title=title)
        if name == "depth":
            return depth(summary, self.scores, reference=reference, title=title)
        if name == "positions":
            return positions(
                summary, self.voxels, degrees=self.degrees, reference=reference, title=title
            )
        if name == "rdms" and self.mean_rdm is not None:
            return rdms(summary, self.mean_rdm, self.model_rdms, reference=reference, title=title)
        of_summary = {"bars": bars, "series": series, "accuracy": accuracy, "agreement": agreement}
        return of_summary[name](summary, reference=reference, title=title)
