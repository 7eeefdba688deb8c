"""Whether a metric will get intervals, which the numbers of images, groups and folds decide."""

from striate.metrics import Metric
from striate.metrics.test_sets import LEAST_FOR_SETS, LEAST_WITH_FOLDS, PARTS, test_sets


def why_no_intervals(
    metric: Metric, images: int, groups: list[str] | None, folds: int, seed: int
) -> str:
    """The cause and the mend, or nothing if the metric will get them."""
    count = images if groups is None else len(set(groups))
    yours = f"your {images} images" if groups is None else f"your {count} groups of images"
    if not metric.has_folds:
        if test_sets(images, groups, seed):
            return ""
        return f"{yours} are too few. They need {LEAST_FOR_SETS} images in {PARTS} groups or more."
    if count < LEAST_WITH_FOLDS:
        return f"{yours} are too few. They need {LEAST_WITH_FOLDS}."
    # Matching chooses its layers in rounds that leave out two folds.
    if metric.method == "matching" and folds < 3:
        return "choosing the layers needs 3 folds. Set `folds: 3`."
    return ""
