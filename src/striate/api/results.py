"""What a comparison of models found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from striate.config.study import Study
from striate.errors import InputError, first_few, suggest
from striate.inference.shown import as_shown
from striate.io.files import write_text
from striate.report.captions import NEEDED_FOR, captions, figures
from striate.report.findings import Findings, alarms, as_text
from striate.report.page import page
from striate.report.ranking import ranking_cells
from striate.report.rendering import render

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Results(Findings):
    """The scores, verdicts and figures of some models in one brain region.

    `striate.compare` and `striate.load` return one. Printed, or as the last line of a notebook's
    cell, it shows the ranking. The tables are DataFrames with the columns of the workflow's files.

    Attributes
    ----------
    summary
        A row for each model and metric: its best layer, its scores, the noise ceiling, and its
        difference from the reference with an interval and a verdict. The ranking and the figures
        show `score_crossfit`, or with `statistics="paper"` the best layer's `score`.
    pairs
        A row for each metric and every two models: their difference, with intervals and a verdict.
    beyond
        A row for each model, control and metric: what each of the two adds to the other.
    scores
        A row for each model, layer, metric and subject.
    voxels
        A row for each model, subject and voxel: its score in the best layer, under `ridge` and
        `match_voxels`. The columns `matched_*` say which unit it matched, and where that lies.
    ceilings
        The noise ceiling of each metric and subject.
    data
        For each subject, the numbers of images, trials and voxels, and their reliability.
    claims
        The verdicts on the claims of Mendki, Srivastava and Soni.
    provenance
        The settings, versions and checksums that the results came from.

    Examples
    --------
    >>> import numpy as np, striate
    >>> random = np.random.default_rng(0)
    >>> features = random.normal(size=(40, 20))  # images × units
    >>> responses = {"sub-01": features + random.normal(size=(40, 20))}  # simulated voxels
    >>> results = striate.compare({"mine": features}, responses, metrics=["rsa"], reference=None)
    >>> results.summary[["model", "metric", "best_layer"]].values.tolist()
    [['mine', 'rsa', 'features']]
    >>> results.figures
    ['frontier', 'bars', 'depth', 'rdms']
    """

    voxels: pd.DataFrame
    provenance: Mapping[str, Any]
    study: Study  # with this one ROI
    mean_rdm: np.ndarray | None
    model_rdms: Mapping[str, np.ndarray]

    @property
    def roi(self) -> str:
        return self.study.rois[0]

    @property
    def notices(self) -> list[str]:
        """What the run warned of, such as voxels or images that were left out."""
        return list(self.provenance.get("notices", []))

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return figures(self.study)

    def plot(
        self,
        figure: str = "bars",
        *,
        models: str | Sequence[str] | None = None,
        metrics: str | Sequence[str] | None = None,
    ) -> "Figure":
        """Draws one of the workflow's figures.

        Parameters
        ----------
        figure
            One of `results.figures`, such as "bars", "frontier", "depth" or "rdms".
        models, metrics
            The ones to show; by default all. Verdicts stay corrected for all models.

        Returns
        -------
        A matplotlib Figure. Save it with its `savefig`.

        Examples
        --------
        >>> import numpy as np, striate
        >>> a, b, voxels = np.random.default_rng(0).normal(size=(3, 40, 20))  # simulated
        >>> results = striate.compare({"a": a, "b": b}, {"sub-01": voxels}, reference="a")
        >>> results.plot("bars", metrics=["ridge"]).savefig("bars.pdf")
        """
        from striate.figures.drawing import Drawing  # matplotlib is slow to import

        shown_models = chosen("model", models, self.study.models)
        shown_metrics = chosen("metric", metrics, list(self.study.metrics))
        shown = self.study.narrowed(shown_models, shown_metrics)
        if figure not in NEEDED_FOR:
            raise InputError(f"There is no figure '{figure}'. {suggest(figure, self.figures)}")
        if figure not in figures(shown):
            raise InputError(f"The figure '{figure}' needs {NEEDED_FOR[figure]}.")
        if figure == "filters":
            return filters_of(shown)

        def rows(table: pd.DataFrame) -> pd.DataFrame:
            table = table[table["model"].isin(shown_models)]
            return pd.concat(table[table["metric"] == metric] for metric in shown_metrics)

        title = self.study.title(self.roi)
        if len(shown_models) < len(self.study.models):
            title += f", {len(shown_models)} of the {len(self.study.models)} models compared"
        return Drawing(
            title=title,
            reference=self.study.reference,
            frontier=self.study.config["frontier"],
            unit_name=self.study.dataset.unit_name,
            summary=rows(self._shown()),
            scores=rows(self.scores),
            beyond=rows(self.beyond),
            voxels=self.voxels,
            degrees=self.study.dataset.degrees,
            mean_rdm=self.mean_rdm,
            model_rdms=self.model_rdms,
        ).figure(figure)

    def report(self, path: str | Path = "report.html") -> Path:
        """Writes the report: one page with the verdicts, all figures and a methods paragraph.

        Parameters
        ----------
        path
            The file to write, which needs no internet to be read.

        Returns
        -------
        That path.

        Examples
        --------
        >>> import numpy as np, striate
        >>> features, voxels = np.random.default_rng(0).normal(size=(2, 40, 20))  # simulated
        >>> results = striate.compare({"mine": features}, {"sub-01": voxels}, metrics=["ridge"])
        >>> results.report("report.html").name
        'report.html'
        """
        from striate.figures.style import encoded

        path = Path(path).expanduser()
        if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
            raise InputError(
                f"The report is a web page. Name a file such as report.html, not {path}."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        pngs = {
            roi: {name: encoded(self.plot(name)) for name in captions(self.study, roi)}
            for roi in (self.roi, None)
        }
        write_text(path, page(self.study, {self.roi: self}, pngs, self.provenance))
        return path

    def _shown(self) -> pd.DataFrame:
        return as_shown(self.summary, self.study.reference, self.study.statistics)

    def __repr__(self) -> str:
        return as_text(self, self.study, self.roi, self.notices)

    def _repr_html_(self) -> str:
        tables, notes = ranking_cells(self._shown(), self.study.reference)
        return render(
            "ranking.html",
            title=self.study.title(self.roi),
            alarms=alarms(self),
            notices=self.notices,
            tables=tables,
            notes=map(self.study.reworded, notes),
        )


def chosen(noun: str, names: str | Sequence[str] | None, known: list[str]) -> list[str]:
    names = known if names is None else [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in known:
            raise InputError(f"The results have no {noun} '{name}'. {suggest(name, known)}")
    if not names:
        raise InputError(f"Choose at least one {noun} of {first_few(known)}.")
    return list(dict.fromkeys(names))


def filters_of(study: Study) -> "Figure":
    """Results hold no weights, so the models are built again."""
    from striate.extraction.networks import Extractor
    from striate.figures.filters import filters

    models = study.built_in_models("shows_filters")
    return filters({study.label(x): Extractor.obtain(study.recipe(x)).filters() for x in models})
