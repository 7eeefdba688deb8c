"""A user's own metric: `function(layer, subject) -> float`, of two matrices of images × images.

Nothing is known about the function, so it is tried on small simulated matrices. That finds most
mistakes before a long job, and tells whether pairs of images can be left out of it.
"""

import inspect
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from striate.compute.constancy import is_constant
from striate.errors import InputError
from striate.metrics import Metric
from striate.metrics.comparisons import Comparator
from striate.metrics.rsa.matrices import Matrix
from striate.project import PACKAGE

PROBE_SHAPE = (40, 12)  # images × units
ARGUMENTS = (
    "It gets the layer's and the subject's matrix of images × images, for any number of images. "
    "Each has the arrays `.pairs` (the entries above the diagonal), `.square` and `.centred`."
)
ONE_AT_A_TIME = threading.RLock()  # subjects are scored in threads, which a function may not bear


def try_metric(name: str, metric: Metric) -> list[float]:
    """Its scores on seeded probes, or an InputError that says what to change."""
    return OwnMetric(name, metric).probe_scores


class OwnMetric:
    """A user's function, loaded, tried and guarded."""

    def __init__(self, name: str, metric: Metric) -> None:
        self.name, self.matrix = name, metric.matrix
        self.function = self._loaded(metric.comparison)
        self.constant_scores_zero = False
        self.subject, *self.layers = (matrix_of(x, metric.matrix) for x in probe_patterns())
        self._check_arguments()
        self.probe_scores = [self.score(layer, self.subject) for layer in self.layers]
        self._check_probe_scores()
        same, *_, unrelated = self.probe_scores
        near = 0.2 * (same - unrelated)
        # As for the built-in metrics, unless 0 would be a good score, as of a negated distance.
        self.constant_scores_zero = unrelated > -near

    def comparator(self) -> Comparator:
        only_pairs = self.matrix != "gram" and self._needs_only_pairs()
        return Comparator(self.score, reads_only_pairs=only_pairs)

    def score(self, layer: Matrix, subject: Matrix) -> float:
        """The function gets copies, so that what it writes into them reaches no other score."""
        has_constant = any(is_constant(x.min(), x.max()) for x in (layer.pairs, subject.pairs))
        if has_constant and self.constant_scores_zero and self.matrix != "gram":
            return 0.0  # or the function would correlate the rounding
        try:
            return self._finite(self._call(layer.copy(), subject.copy()))
        except InputError as error:
            if has_constant and self.constant_scores_zero:
                return 0.0
            which = ", one of which is constant" if has_constant else ""
            given = f"It was given two matrices of {len(layer.square)} images{which}."
            raise InputError(f"{error} {given}") from error.__cause__

    def _needs_only_pairs(self) -> bool:
        """Whether neither the pairs' order nor their number matters, as for a correlation.

        Only then can it be tested against chance without the pairs within groups.
        """
        layer, pairs = self.layers[1], len(self.subject.pairs)
        twice = np.random.default_rng(0).permutation(2 * pairs) % pairs
        try:
            bare = (SimpleNamespace(pairs=each.pairs[twice]) for each in (layer, self.subject))
            return bool(np.isclose(self._finite(self._call(*bare)), self.probe_scores[1], 0.01, 0))
        except InputError:
            return False

    def _loaded(self, place: str | Callable[..., float]) -> Callable[..., Any]:
        if callable(place):
            return place
        from striate.io.users_code import load_function  # needs more than the numerical libraries

        try:
            return load_function(place)
        except InputError as error:
            raise self._error(f"cannot be loaded. {error}") from None
        except (Exception, SystemExit) as error:
            raise self._error(
                f"cannot be loaded from {place} ({described(error)}). Mend that file, or install "
                "what it imports."
            ) from error

    def _check_arguments(self) -> None:
        try:
            inspect.signature(self.function).bind("layer", "subject")
        except TypeError as error:
            raise self._error(
                f"must take two arguments, as in `def {self.name}(layer, subject)` ({error}). "
                "Give any further ones a default."
            ) from None
        except ValueError:  # compiled functions may not tell their signature
            pass
        try:
            self._call(self.layers[0].copy(), self.subject.copy())
        except InputError as error:
            try:
                self._call(*probe_patterns()[:2])
            except InputError:
                raise InputError(f"{error} {ARGUMENTS}") from error.__cause__
            raise self._error(
                f"seems to expect plain arrays, such as images × units. {ARGUMENTS} For a score of "
                "the patterns X and Y, set `matrix: gram`: `.centred` is then X Xᵀ and Y Yᵀ."
            ) from error.__cause__

    def _check_probe_scores(self) -> None:
        again = [self.score(layer, self.subject) for layer in self.layers]
        if not np.allclose(again, self.probe_scores, rtol=1e-9, atol=0):
            raise self._error(
                "gives another score when it is called again on the same matrices. Seed any random "
                "numbers inside it, as with `np.random.default_rng(0)`, and keep no state."
            )
        same, *_, unrelated = self.probe_scores
        if same < unrelated:
            raise self._error(
                f"seems to be a distance: a subject scores {same:.3g} against itself, and "
                f"{unrelated:.3g} against an unrelated layer. Higher must mean more alike, so "
                "return the negative, or 1 minus it."
            )

    def _call(self, layer: object, subject: object) -> Any:
        try:
            with ONE_AT_A_TIME, np.errstate(invalid="ignore", divide="ignore"):
                return self.function(layer, subject)
        except Exception as error:
            raise self._error(f"fails ({described(error)}).") from error

    def _finite(self, value: Any) -> float:
        """One finite number. Arrays and tensors of one element count."""
        is_single = hasattr(value, "item") and np.prod(value.shape) == 1
        number = value.item() if is_single else value
        if isinstance(number, int | float) and not isinstance(number, bool):
            if not np.isfinite(number):
                raise self._error(f"returns {number}. Make it return a finite number.")
            return float(number)
        what = f"an array of shape {tuple(value.shape)}" if hasattr(value, "shape") else repr(value)
        raise self._error(
            f"must return one number, but returns {what:.100}. Of np.corrcoef, return `[0, 1]`; "
            "of a test in scipy.stats, `.statistic`."
        )

    def _error(self, text: str) -> InputError:
        return InputError(f"The metric '{self.name}' {text}")


def probe_patterns() -> list[np.ndarray]:
    """Images × units: a subject, then layers that range from the same to unrelated."""
    subject, *others = np.random.default_rng(0).normal(size=(5, *PROBE_SHAPE))
    shares = (1, 0.8, 0.5, 0)
    layers = [w * subject + (1 - w) * other for w, other in zip(shares, others, strict=True)]
    return [subject, *layers]


def matrix_of(patterns: np.ndarray, kind: str) -> Matrix:
    if kind == "gram":
        centred = patterns - patterns.mean(axis=0)
        return Matrix(centred @ centred.T)
    distances = np.triu(1 - np.corrcoef(patterns), 1)
    return Matrix(distances + distances.T)


def described(error: BaseException) -> str:
    """With the line that raised it, in the first file that is not Striate's."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not Path(frame.filename).is_relative_to(PACKAGE)]
    where = f", in line {theirs[0].lineno} of {theirs[0].filename}" if theirs else ""
    return f"{type(error).__name__}: {error}{where}"
