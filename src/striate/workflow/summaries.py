"""From the files of one ROI's score jobs to its tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from striate.inference import evidence
from striate.inference import summary as results
from striate.inference.best_layer import summarize
from striate.inference.comparisons import Comparison
from striate.io import tsv
from striate.studies.mendki.claims import claims


def tables(
    files: Mapping[str, Sequence[str]],
    records: Mapping[str, Mapping[str, Any]],
    metrics: Sequence[str],
    hmax_variants: Sequence[str],
    config: Mapping[str, Any],
) -> dict[str, pd.DataFrame]:
    """`files` lists the `scores` and `evidence` of all models, and the `ceilings` and `data`."""
    models, reference = results.describe_models(config["zoo"], records), config["reference"]
    scores = results.gather({path: tsv.read(path) for path in files["scores"]}, records, metrics)
    ceilings, data = (tsv.read(*files[name]) for name in ("ceilings", "data"))
    comparisons = {
        metric: Comparison(found, config["seed"], config["equivalence"])
        for metric, found in evidence.by_metric(map(Path, files["evidence"])).items()
    }
    summary = results.with_controls(summarize(scores, models, reference), scores, ceilings, data)
    summary = results.with_intervals(summary, comparisons, reference)
    described = models.set_index("model")
    scores.insert(5, "note", scores["model"].map(described["note"]))
    return {
        "scores": scores.assign(normalized=results.normalized_scores(scores, ceilings)),
        "summary": summary.join(described["top1"], on="model"),
        "claims": claims(comparisons, models, hmax_variants, **config["frontier"]),
    }
