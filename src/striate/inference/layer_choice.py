"""Which of a model's layers counts.

The best layer is picked on the scored images, and so scores too well. Cross-fitting scores each
set of test images in the layer that is best without it, and averages these scores. If every set
chooses the same layer, that is the layer's score.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from striate.compute.constancy import TOLERANCE
from striate.metrics.layer_scores import HeldOut, LayerScores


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
        self.chosen: list[NamedLayer] = []  # for each set of test images
        self.layers_differ = False  # one layer leaves nothing to choose, nor do copies of it

    def meet(self, name: str, scores: LayerScores) -> None:
        if not scores.known.size:
            return
        new = NamedLayer(name, scores)
        if self.best is None:
            self.best, self.chosen = new, [new for _ in scores.held_out]
        so_far = self.best.scores.known
        self.layers_differ |= bool(np.abs(scores.known - so_far).max() > TOLERANCE)
        self.best = (self.best, new)[best_layer([so_far, scores.known])]
        for index, (test, leader) in enumerate(zip(scores.held_out, self.held_out(), strict=True)):
            if test.validation_score > leader.validation_score + TOLERANCE:
                self.chosen[index] = new

    def held_out(self) -> list[HeldOut]:
        """Each set of test images, in the layer that it chose."""
        return [layer.scores.held_out[index] for index, layer in enumerate(self.chosen)]

    @property
    def can_cross_fit(self) -> bool:
        is_blind = any(np.isnan(test.validation_score) for test in self.held_out())
        return bool(self.chosen) and not (self.layers_differ and is_blind)

    @property
    def is_unanimous(self) -> bool:
        return len({layer.name for layer in self.chosen}) == 1

    def cross_fitted(self, counts: np.ndarray) -> np.ndarray:
        """The scores (1 + draws × subjects) for the `counts` of `bootstrap`: 1 + draws × images."""
        tests = self.held_out()
        draws = np.mean([test.rescore(counts) for test in tests], axis=0)
        # A score on a test set may be on another scale, so the draws give only the spread.
        if self.is_unanimous:
            draws += self.chosen[0].scores.known - draws[0]
        elif values := [test.pseudo_value() for test in tests if test.pseudo_value]:
            draws += np.mean(values, axis=0) - draws[0]
        return draws

    def on_all_images(self, counts: np.ndarray) -> np.ndarray | None:
        """The same without test sets, if all of them chose one layer and the metric allows it."""
        whole = self.chosen[0].scores.whole
        return whole(counts) if whole and self.is_unanimous else None
