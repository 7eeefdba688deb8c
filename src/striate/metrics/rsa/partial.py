"""The partial Spearman correlation of a layer's RDM with a subject's, given a control's."""

import numpy as np

from striate.metrics.comparisons import spearman
from striate.metrics.rsa.matrices import Matrix

# If the control leaves less than this of an RDM's variance, what is left is rounding.
NOTHING_LEFT = 1e-9


def partial_correlation(
    layer: Matrix, subject: Matrix, control: Matrix
) -> tuple[float, np.ndarray]:
    """Its value, and its derivative by each entry's weight: images × images."""
    pairs = (layer, subject), (layer, control), (subject, control)
    direct, of_layer, of_subject = (spearman.score(*pair) for pair in pairs)
    left_of_layer, left_of_subject = 1 - of_layer**2, 1 - of_subject**2
    if min(left_of_layer, left_of_subject) < NOTHING_LEFT:
        return 0.0, np.zeros_like(layer.square)
    scale = (left_of_layer * left_of_subject) ** -0.5
    rho = (direct - of_layer * of_subject) * scale
    slopes = (  # of rho, by each of the three correlations
        scale,
        rho * of_layer / left_of_layer - of_subject * scale,
        rho * of_subject / left_of_subject - of_layer * scale,
    )
    influences = (spearman.influence(*pair) for pair in pairs)
    return rho, np.sum([x * each for x, each in zip(slopes, influences, strict=True)], axis=0)
