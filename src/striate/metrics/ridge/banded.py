"""Ridge regression from two layers at once, each with its own penalty (banded ridge).

The joint kernel is a weighted sum of the two layers' kernels. For each fold and subject, the weight
and α are those with the least leave-one-out squared error on the training images.
"""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor

from striate.metrics.fold_terms import TestFold
from striate.metrics.ridge import regression
from striate.metrics.ridge.scorer import Scorer
from striate.metrics.ridge.solver import KernelRidge

# The first layer's share of the joint kernel. Of equally good ones, the earliest wins.
WEIGHTS = (0, 1, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97)


class Choice(NamedTuple):
    error: float
    weight: float
    alpha: float
    solver: KernelRidge


class JointFit(NamedTuple):
    weight: float
    tested: TestFold


def coefficients(weight: float, first: float, second: float) -> tuple[float, float]:
    """Of two kernels with these traces, so that a wide layer weighs no more than a narrow one.

    The sum's trace lies between theirs. So the weights 1 and 0 give just one layer's kernel, on
    which each α does what it does for that layer alone.
    """
    first, second = first or 1, second or 1  # a constant layer's kernel is all zeros
    return weight * (second / first) ** (1 - weight), (1 - weight) * (first / second) ** weight


def fit_jointly(
    scorer: Scorer, fold: int, first: Tensor, second: Tensor, subjects: Sequence[int]
) -> dict[int, JointFit]:
    """From two layers' kernels of one fold, for each of these subjects."""
    grams = [scorer.subjects[subject].gram for subject in subjects]
    traces = [kernel.diagonal()[scorer.training[fold]].sum().item() for kernel in (first, second)]
    best: dict[int, Choice] = {}
    for weight in WEIGHTS:
        a, b = coefficients(weight, *traces)
        solver = scorer.solver(fold, a * first + b * second)
        for subject, (alpha, error) in zip(
            subjects, regression.best_alphas(solver, grams), strict=True
        ):
            if subject not in best or error < best[subject].error:
                best[subject] = Choice(error, weight, alpha, solver)
    fits = {}
    for subject, (_, weight, alpha, solver) in best.items():
        ((_, fit),) = regression.fit_subjects(solver, [scorer.subjects[subject].responses], [alpha])
        hat = solver.leave_one_out_hat(alpha)
        if tested := scorer.score_fit(fit, subject, fold, solver.training, hat).tested:
            fits[subject] = JointFit(weight, tested)
    return fits
