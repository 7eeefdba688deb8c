"""What a reader of the ranking or the leaderboard must know. `shown` is from `as_shown`."""

from collections.abc import Iterator

import pandas as pd

from striate.errors import first_few
from striate.inference.shown import NOT_SIGNIFICANT, STARS, metrics_by

MISPAIRED = (
    "The responses and the images may be mispaired: the responses are reliable, and yet no model "
    "is above chance. Check that each response has the id of the image that was shown. Common "
    "slips are rows or trials in another order, names sorted as 1, 10, 2 in place of 1, 2, 10, and "
    "counting from 0 in place of 1. If the pairing is right, the data may be too few, or these "
    "models may not fit this region."
)


def footnotes(shown: pd.DataFrame, reference: str | None) -> list[str]:
    notes: list[str] = []
    if metrics_by(shown, "crossfit"):
        notes += on_cross_fitting(shown[shown["basis"] == "crossfit"], reference)
    if metrics_by(shown, "paper"):
        notes += on_the_papers_test(shown, reference)
    if metrics := metrics_by(shown, "stand-in"):
        notes.append(
            f"Not cross-fitted ({', '.join(metrics)}): there are too few images, groups or folds. "
            "The best layer's score flatters models with many layers. In the workflow, "
            "“striate check” says what would mend that."
        )
    if alone := shown["metric"][shown["subjects"] == 1].unique().tolist():
        left = "" if shown["subjects"].max() == 1 else f" is left for {first_few(alone)}"
        lacking = ", and there is no SEM and no t-test" if metrics_by(shown, "paper") else ""
        notes.append(f"One subject{left}: the results speak only for this subject{lacking}.")
    if reference in shown["model"][shown["score"].isna()].tolist():
        notes.append(f"Where {reference}'s score is missing, no model is compared with it.")
    return notes


def on_cross_fitting(shown: pd.DataFrame, reference: str | None) -> Iterator[str]:
    other = "other images" if shown["subjects"].max() == 1 else "other subjects and images"
    yield (
        "Score: cross-fitted. Each part of the images is scored in the layer that is best on the "
        "rest, so a lucky layer gains nothing. The best layer on all images can score higher."
        + (f" The 95% interval allows for {other}." if shown["low"].notna().any() else "")
    )
    if shown["verdict"].notna().any():
        yield (
            f"Difference: the score less {reference}'s. Its 95% interval is widened for the number "
            f"of models, and gives the verdict: above or below if it misses 0 ({STARS}). "
            f"Undecided means that these data cannot tell.{on_ties(shown, reference)}"
        )
    if shown["verdict_chance"].notna().any():
        yield (
            "The best, chance and the ceiling have tests of their own; the intervals shown do not "
            "decide them. Chance is the score with images and responses paired at random. If the "
            "images have groups, an RSA earns part of its score just by telling them apart, which "
            "the test against chance does not count. Where the ceiling has two bounds, as RSA's "
            "has, the test is against the lower."
        )


def on_the_papers_test(shown: pd.DataFrame, reference: str | None) -> Iterator[str]:
    yield "Score: the best layer's, as in the paper (statistics: paper)."
    if shown["verdict"].notna().any():
        yield (
            f"Difference: the score less {reference}'s. The verdict is that of a paired t-test "
            f"over subjects with Bonferroni's correction: {STARS}; {NOT_SIGNIFICANT}, no "
            "difference found. It speaks only for these images."
        )


def on_ties(shown: pd.DataFrame, reference: str | None) -> str:
    scores = shown[shown["model"] == reference].set_index("metric")["score"]
    share = (shown["margin"] / shown["metric"].map(scores).abs()).max()
    tie = f" A tie is a difference shown to be under {100 * share:.3g}% of {reference}'s score."
    return tie if share > 0 else ""


def cautions(shown: pd.DataFrame) -> list[str]:
    warnings = shown["warning"].astype("string").fillna("").str.split("; ")
    each = shown.assign(warning=warnings).explode("warning")
    models = each[each["warning"] != ""].groupby("warning", sort=False)["model"].unique()
    everyone = shown["model"].nunique()
    return [
        f"Beware: {text} ({first_few(names)})." if len(names) < everyone else f"Beware: {text}."
        for text, names in models.items()
    ]
