"""report.html: one file that needs no network."""

import json
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from striate.config.study import Study
from striate.inference.best_layer import stars
from striate.inference.shown import as_shown
from striate.report.captions import captions
from striate.report.findings import Findings, alarms
from striate.report.footnotes import cautions, footnotes
from striate.report.methods import methods
from striate.report.ranking import as_printed
from striate.report.rendering import embedded, records, render


def page(
    study: Study,
    findings: Mapping[str, Findings],
    figures: Mapping[str | None, Mapping[str, bytes]],
    provenance: Mapping[str, Any],
    scale_study: str = "",
) -> str:
    """`findings` are by ROI. So are the `figures`' PNGs, with those of the whole study under None.

    `scale_study` is that study's section, if it has run.
    """
    rois = [
        {
            "name": roi,
            "claims": [records(rows) for _, rows in found.claims.groupby("claim")],
            "alarms": alarms(found),
            **leaderboard(found.summary, study),
            "beyond": records(found.beyond[found.beyond["series"].isna()]),
            "figures": embedded(figures[roi], captions(study, roi)),
            "data": records(found.data),
        }
        for roi, found in findings.items()
    ]
    data = {roi: found.data for roi, found in findings.items()}
    summary = pd.concat(found.summary for found in findings.values())
    paragraph, references = methods(study, data, summary, provenance)
    return render(
        "page.html",
        scale_study=scale_study,
        study=study,
        reference=study.reference,
        titles={name: study.reworded(metric.title) for name, metric in study.metrics.items()},
        rois=rois,
        figures=embedded(figures[None], captions(study)),
        methods=paragraph,
        references=references,
        provenance=provenance,
        config=without_secrets(json.dumps(provenance["config"], indent=2, ensure_ascii=False)),
    )


def leaderboard(summary: pd.DataFrame, study: Study) -> dict[str, Any]:
    shown = as_shown(summary, study.reference, study.statistics)
    rows = as_printed(shown, study.reference)
    rows = rows.assign(stars=rows["p"].map(stars), interval=rows["low"].where(rows["sem"].isna()))
    return {
        "leaderboard": records(rows),
        "filled": set(rows.dropna(axis="columns", how="all")),
        "footnotes": footnotes(rows, study.reference),
        "cautions": list(map(study.reworded, cautions(shown))),
    }


def without_secrets(text: str) -> str:
    """The page gets passed around, and an address may hold a password or a signed token."""
    return re.sub(r'(?i)(https?://)(?:[^/"]*@)?([^?"]*)[^"]*', r"\1\2", text)
