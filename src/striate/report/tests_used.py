"""What the methods say of the intervals and tests. `scored` has no missing scores."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from striate.config.study import Study
from striate.io.wording import listed
from striate.metrics import metric_named
from striate.metrics.test_sets import LEAST_FOR_INFLUENCES

SHARED_TRAINING = "corrected for the folds' shared training images (Nadeau and Bengio 2003)"


def inference(
    study: Study,
    scored: pd.DataFrame,
    records: Mapping[str, Mapping[str, Any]],
    overview: pd.Series,
) -> Iterator[str]:
    reference, equivalence = study.config["reference"], study.config["equivalence"]

    def under(rows: pd.DataFrame) -> str:
        """Names the metrics, unless the rows have them all."""
        some = rows["metric"].nunique() < scored["metric"].nunique()
        return f" under {titles(rows)}" if some else ""

    def corrected(rows: pd.DataFrame, how: str) -> str:
        return f", corrected over the models by {how}" if rows["model"].nunique() > 1 else ""

    compared, bonferroni = scored.dropna(subset="difference"), "Bonferroni's rule"
    if len(compared):
        crossfit = any(len(records[x]["units"]) > 1 for x in {reference, *compared["model"]})
        how = ", scoring each set of test images in the layer that was best without it"
        how += " for the other subjects" if compared["subjects"].max() > 1 else ""
        yield f"Models were compared with {reference}{under(compared)}{how if crossfit else ''}."
        yield from standard_errors(study, compared, overview, crossfit)
        max_t = "the single-step max-t test (Hothorn et al. 2008)"
        yield f"Differences were judged by t-tests at 0.05{corrected(compared, max_t)}."
        if compared["p_equivalence"].notna().any():
            yield (
                f"Equivalence within {100 * equivalence:g}% of {reference}'s score was judged by "
                "two one-sided tests (Schuirmann 1987), as whether a difference's interval lay "
                "within that margin."
            )
    tested = scored.dropna(subset="p")
    if len(tested):
        yield (
            f"Stars{under(tested)} show paired t-tests of best-layer scores against {reference} "
            f"over subjects{corrected(tested, bonferroni)}."
        )


def standard_errors(
    study: Study, compared: pd.DataFrame, overview: pd.Series, crossfit: bool
) -> Iterator[str]:
    has_groups = pd.notna(overview.get("groups"))
    drawn = "whole groups of images" if has_groups else "images"
    for several, rows in compared.groupby(compared["subjects"] > 1):
        which = f" under {titles(rows)}" if len(rows) < len(compared) else ""
        sampled = (
            f"subjects and {drawn} as crossed random factors" if several else f"{drawn} as random"
        )
        choice = ", and allowed for the choice of layers" if crossfit else ""
        yield (
            f"Standard errors{which} treated {sampled}, counting each pair of images once as in a "
            f"U-statistic{choice}."
        )
    with_folds = compared[[study.metrics[name].has_folds for name in compared["metric"]]]
    clusters = overview.get("groups" if has_groups else "images", math.inf)
    if len(with_folds) and clusters < LEAST_FOR_INFLUENCES * study.config["folds"]:
        yield (
            f"Under {titles(with_folds)}, the variance over images came from the folds' scores, "
            f"{SHARED_TRAINING}."
        )
    elif len(unfitted := with_folds[with_folds["metric"] != "ridge"]):
        yield f"Under {titles(unfitted)}, the variance over test images was {SHARED_TRAINING}."


def titles(rows: pd.DataFrame) -> str:
    return listed(f"“{metric_named(name).title}”" for name in rows["metric"])
