"""All that a study found in one ROI, as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from striate.config.study import Study
from striate.inference.beyond import beyond_table
from striate.inference.cautions import may_be_mispaired
from striate.inference.evidence import ModelScores
from striate.inference.grid_columns import with_settings
from striate.inference.shown import as_shown
from striate.inference.stored_gains import ModelGains
from striate.inference.summary import (
    comparisons_of,
    describe_models,
    pair_table,
    score_table,
    summary_table,
)
from striate.report.footnotes import MISPAIRED
from striate.report.ranking import ranking, wrapped
from striate.studies.mendki.claims import claims

TABLES = ("scores", "summary", "pairs", "beyond", "claims", "ceilings", "data")


@dataclass(frozen=True, eq=False)
class Findings:
    scores: pd.DataFrame
    summary: pd.DataFrame
    pairs: pd.DataFrame
    beyond: pd.DataFrame
    claims: pd.DataFrame
    ceilings: pd.DataFrame
    data: pd.DataFrame

    @classmethod
    def of(
        cls,
        study: Study,
        scored: Mapping[str, ModelScores],
        gains: Mapping[str, ModelGains],
        descriptions: Mapping[str, Mapping[str, Any]],
        ceilings: pd.DataFrame,
        data: pd.DataFrame,
    ) -> Self:
        """From the models' scores, gains and descriptions, the ceilings and the data's overview."""
        config, metrics = study.config, list(study.metrics)
        models = describe_models(config["zoo"], descriptions)
        comparisons = comparisons_of(scored, metrics, config["seed"], config["equivalence"])
        scores = score_table(scored, metrics, models, ceilings)
        summary = summary_table(scores, models, comparisons, study.reference, ceilings, data)
        pairs = pair_table(summary, comparisons, study.reference)
        with_controls = describe_models(study.zoo, descriptions)
        beyond = beyond_table(gains, study.controls, with_controls, config["seed"])
        judged = claims(comparisons, models, study.built_in_models("is_hmax"), **config["frontier"])
        scores = with_settings(scores, "layer", descriptions)
        summary = with_settings(summary, "best_layer", descriptions)
        failed = {"failed_models": ", ".join(study.failed)} if study.failed else {}
        of_models = scores, summary, pairs, beyond, judged
        tables = [table.assign(data=study.note, **failed) for table in of_models]
        tables += [table.assign(data=study.note) for table in (ceilings, data)]
        return cls(*tables)


def alarms(findings: Findings) -> list[str]:
    """What must be read before any number."""
    return [MISPAIRED] if may_be_mispaired(findings.summary, findings.ceilings) else []


def as_text(findings: Findings, study: Study, roi: str, notices: Sequence[str] = ()) -> str:
    """The ranking under its title, for a terminal."""
    shown = as_shown(findings.summary, study.reference, study.statistics)
    opening = [study.title(roi), *(f"Beware! {text}" for text in alarms(findings))]
    notes = [f"Note: {notice}" for notice in notices]
    table = ranking(shown, study.reference, study.dataset.unit_name)
    return "\n\n".join([*map(wrapped, opening), *notes, table])
