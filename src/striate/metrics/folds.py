"""Which images are tested together."""

from collections.abc import Sequence

import numpy as np

from striate.errors import InputError

LEAST_PER_FOLD = 2  # a correlation needs two images
MOST_FOLDS = 20


def split(
    images: int, count: int = 5, seed: int = 42, groups: Sequence[str] | None = None
) -> list[np.ndarray]:
    """The rows of each test fold. Images of one group share a fold."""
    from sklearn.model_selection import GroupKFold, KFold  # slow to import, and RSA has no folds

    if not 2 <= count <= MOST_FOLDS:
        raise InputError(f"folds is {count}, but must lie between 2 and {MOST_FOLDS}.")
    mend = "Use fewer folds, more stimuli, or only the metric rsa."
    too_few = f"{images} stimuli do not give {count} folds of {LEAST_PER_FOLD} or more. {mend}"
    if images < count:
        raise InputError(too_few)
    if groups is not None and len(set(groups)) < count:
        raise InputError(f"{len(set(groups))} groups of stimuli cannot fill {count} folds. {mend}")
    splitter = (KFold if groups is None else GroupKFold)(count, shuffle=True, random_state=seed)
    folds = [test for _, test in splitter.split(np.empty(images), groups=groups)]
    if min(map(len, folds)) < LEAST_PER_FOLD:
        raise InputError(too_few)
    return folds
