"""report.html: one file that needs no network."""

import json
import re
from pathlib import Path

import pandas as pd

from striate.config.study import Study
from striate.io import tsv
from striate.io.files import read_record
from striate.metrics import METRICS
from striate.report.captions import captions
from striate.report.methods import methods
from striate.report.ranking import cautions, ranked
from striate.report.rendering import embedded, records, render


def page(study: Study, scale_study: str) -> str:
    """`scale_study` is that study's section, if it has run."""
    folder, reference = Path(study.results), study.config["reference"]
    provenance = read_record(folder / "provenance.json")
    summary, claims, data = (
        {roi: tsv.read(folder / roi / f"{name}.tsv") for roi in study.rois}
        for name in ("summary", "claims", "data")
    )
    rois = [
        {
            "name": roi,
            "claims": [records(rows) for _, rows in claims[roi].groupby("claim")],
            "leaderboard": records(ranked(summary[roi], reference)),
            "cautions": cautions(summary[roi]),
            "figures": embedded(folder / roi, captions(study, roi)),
            "data": records(data[roi]),
        }
        for roi in study.rois
    ]
    paragraph, references = methods(study, data, pd.concat(summary.values()), provenance)
    return render(
        "page.html",
        scale_study=scale_study,
        study=study,
        reference=reference,
        titles={name: metric.title for name, metric in METRICS.items()},
        rois=rois,
        figures=embedded(folder, captions(study)),
        methods=paragraph,
        references=references,
        provenance=provenance,
        config=without_secrets(json.dumps(provenance["config"], indent=2, ensure_ascii=False)),
    )


def without_secrets(text: str) -> str:
    """The page gets passed around, and an address may hold a password or a signed token."""
    return re.sub(r'(?i)(https?://)(?:[^/"]*@)?([^?"]*)[^"]*', r"\1\2", text)
