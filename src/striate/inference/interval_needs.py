"""Whether a metric will get intervals, which the numbers of images, groups and folds decide."""

from contextlib import suppress

from striate.errors import InputError
from striate.metrics import Metric
from striate.metrics.folds import split
from striate.metrics.test_sets import LEAST_FOR_SETS, LEAST_PER_FOLD, PARTS, clusters, test_sets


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

    def per_fold(folds: int) -> int:
        with suppress(InputError):
            tests = split(images, folds, seed, groups)
            return min(len(set(clusters(images, groups)[test])) for test in tests)
        return 0

    # Matching chooses its layers in rounds that leave out two folds.
    fewest = 3 if metric.method == "matching" else 2
    if folds < fewest:
        cause = f"choosing the layers needs {fewest} folds."
    elif per_fold(folds) < LEAST_PER_FOLD:
        cause = f"{yours} give {per_fold(folds)} in a test fold, and {LEAST_PER_FOLD} are needed."
    else:
        return ""
    enough = [k for k in range(fewest, max(folds, fewest) + 1) if per_fold(k) >= LEAST_PER_FOLD]
    if enough:
        return f"{cause} Set `folds: {max(enough)}`."
    return f"{cause} No setting mends that with fewer than {fewest * LEAST_PER_FOLD}."
