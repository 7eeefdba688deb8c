"""Which of a model's layers counts.

The best layer is picked on the scored images and subjects, and so scores too well. Cross-fitting
scores each subject's set of test images in the layer that is best for the other subjects on the
other images, and averages these scores. If all choose the same layer, that is the layer's score.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from striate.compute.constancy import TOLERANCE
from striate.metrics.layer_scores import HeldOut, LayerScores, Share
from striate.metrics.terms import shared_and_own

OUT_OF_REACH = 3  # standard errors behind the best layer, beyond which a layer is no contender


def best_layer(scores: ArrayLike) -> int:
    """The row of layers × subjects with the highest mean. Of equals, the shallowest wins."""
    return int(np.mean(np.asarray(scores), axis=1).argmax())


class NamedLayer(NamedTuple):
    name: str
    scores: LayerScores


class LayerChoice:
    """Meets a model's layers by depth, under one metric, and keeps only those that lead."""

    def __init__(self) -> None:
        self.best: NamedLayer | None = None  # on all images
        # For each layer that is no copy: its subjects' scores, then its validation scores.
        self.tables: list[np.ndarray] = []
        self.leaders: dict[str, HeldOut] = {}
        self.chosen: np.ndarray = np.empty((0, 0), object)  # the layer's name: sets × subjects
        self._record: np.ndarray = np.empty((0, 0))  # and its validation score

    def meet(self, name: str, scores: LayerScores) -> None:
        if not scores.known.size:
            return
        if self.best is None or best_layer([self.best.scores.known, scores.known]):
            self.best = NamedLayer(name, scores)
        if scores.held_out is None:
            return
        table = np.vstack([scores.known, scores.held_out.validation])
        if any(np.allclose(table, met, 0, TOLERANCE, equal_nan=True) for met in self.tables):
            return
        validation = of_the_others(scores.held_out.validation)
        if not self.tables:
            self.chosen, self._record = np.full(validation.shape, name, object), validation
        better = validation > self._record + TOLERANCE
        self.chosen[better], self._record[better] = name, validation[better]
        self.tables.append(table)
        met = self.leaders | {name: scores.held_out}
        self.leaders = {layer: met[layer] for layer in met if layer in self.chosen}

    @property
    def can_cross_fit(self) -> bool:
        """One layer leaves nothing to choose, and so needs no validation scores."""
        return len(self.tables) == 1 or (bool(self.tables) and not np.isnan(self.tables).any())

    def cross_fitted(self, subject: int) -> Share:
        """The sum of the sets' shares, each in the layer that it chose."""
        chosen = self.chosen[:, subject]
        first, *others = (
            held_out.share(subject, np.flatnonzero(chosen == layer).tolist())
            for layer, held_out in self.leaders.items()
            if layer in chosen
        )
        for other in others:
            first = first.plus(other)
        return first

    def deviations(self, parts: float) -> np.ndarray:
        """A vector whose sum of squares is the variance that choosing adds.

        A layer that is lucky on one set is chosen for the others, so the sets' scores covary. That
        grows with the variance between the layers that contend. A set has one in so many `parts`
        of the images. The vector goes layer by layer, so it cancels between copies of a model.
        """
        if len(self.tables) == 1:
            return np.zeros(0)
        tables = np.array(self.tables)
        behind = tables[best_layer(tables[:, 0])] - tables
        variance = np.square(np.hstack(errors(behind, parts))).sum(axis=1)
        contends = behind[:, 0].mean(axis=1) <= OUT_OF_REACH * np.sqrt(variance)
        of_subjects, of_images = errors(tables - tables[contends].mean(axis=0), parts)
        of_subjects *= added_by_choosing(tables.shape[2]) ** 0.5
        # Between layers that contend, most is the noise of pairs, which a jackknife counts twice.
        of_images *= (added_by_choosing(parts) / 2) ** 0.5
        weights = contends[:, None] / contends.sum() ** 0.5
        return (np.hstack([of_subjects, of_images]) * weights).ravel()


def of_the_others(scores: np.ndarray) -> np.ndarray:
    """Sets × subjects: the mean of the other subjects. One subject has only itself."""
    others = scores.shape[1] - 1
    return (scores.sum(axis=1, keepdims=True) - scores) / others if others else scores.copy()


def errors(tables: np.ndarray, parts: float) -> tuple[np.ndarray, np.ndarray]:
    """Layers × subjects and layers × sets. A row's squares sum to the variance of a layer's score
    over subjects, and to that over images which they share, by the jackknife over the sets.
    """
    scores, validation = tables[:, 0], tables[:, 1:].swapaxes(1, 2)
    subjects, sets = validation.shape[1:]
    of_subjects = scores - scores.mean(axis=1, keepdims=True)
    of_images = (validation - validation.mean(axis=2, keepdims=True)) * ((parts - 1) / sets) ** 0.5
    shared, own = shared_and_own(of_images).trace(axis1=1, axis2=2)
    scale = (shared / (shared + own)) ** 0.5 if shared > 0 else 0
    return of_subjects / max(subjects * (subjects - 1), 1) ** 0.5, scale * of_images.mean(axis=1)


def added_by_choosing(parts: float) -> float:
    """Of two equal layers with normal scores, each part takes the one that is better on the rest.

    The parts then covary, which adds this share of the variance between the layers.
    """
    return 2 / np.pi * (parts - 1) / (2 * parts - 3) ** 0.5 if parts >= 2 else 0.0
