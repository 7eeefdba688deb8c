"""What a model adds to a control, and the control to it.

Each subject's set of test images is scored in the layers that cross-fitting chose for it, which
are those of the two models' own scores.

ridge       the test r of a ridge on both layers, less that of the control's alone
the RSAs    the partial Spearman correlation with the subject's RDM, given the control's
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from striate.compute.devices import full_precision, parallel_map
from striate.inference.evidence import Evidence
from striate.inference.stored_gains import Gain
from striate.inference.uncertainty import Sample, sample_of
from striate.metrics import Metric
from striate.metrics.brain import Brain
from striate.metrics.fold_terms import TestFold, over_folds
from striate.metrics.ridge import banded
from striate.metrics.ridge.kernels import kernels_of
from striate.metrics.ridge.scorer import Scorer
from striate.metrics.rsa.intervals import share_of_sets
from striate.metrics.rsa.partial import partial_correlation
from striate.metrics.rsa.rdm import matrices
from striate.metrics.rsa.scorer import subject_matrices
from striate.metrics.stored_matrices import Layer
from striate.metrics.terms import Bundling, Terms

# For each two layers that were chosen together, the numbers of each set and subject that did so.
Chosen = dict[tuple[str, str], list[tuple[int, int]]]


class Scored(NamedTuple):
    """A model under one metric."""

    layers: Mapping[str, Layer]
    evidence: Evidence


class Gains:
    """The subjects, prepared once for any number of models and controls."""

    def __init__(self, brain: Brain, metrics: Mapping[str, Metric]) -> None:
        self.brain, self.metrics = brain, metrics
        methods = {metric.method for metric in metrics.values()}
        self.ridge = Scorer(brain, {}) if "ridge" in methods else None
        self.rdms = list(subject_matrices(brain, "rdm").values()) if "rsa" in methods else []

    def __call__(self, metric: str, model: Scored, control: Scored) -> Gain | None:
        """None if either model could not be cross-fitted."""
        ours, theirs = model.evidence.crossfit, control.evidence.crossfit
        if ours is None or theirs is None:
            return None
        chosen: Chosen = defaultdict(list)
        for number, row in enumerate(model.evidence.chosen):
            for subject, layers in enumerate(
                zip(row, control.evidence.chosen[number], strict=True)
            ):
                chosen[layers].append((number, subject))
        with full_precision():
            if self.ridge and self.metrics[metric].method == "ridge":
                both, weight = joint_fit(self.ridge, model, control, chosen)
                gain, of_control = less(both, theirs), less(both, ours)
            else:
                kind, weight = self.metrics[metric].matrix, np.nan
                gain, of_control = self.partial_correlations(kind, model, control, chosen)
        # What is added depends on which layer was chosen to add it.
        gain, of_control = (
            gain._replace(choice=ours.choice),
            of_control._replace(choice=theirs.choice),
        )
        names, control_names = (", ".join(x.evidence.layers) for x in (model, control))
        return Gain(gain, of_control, model.evidence.clusters, weight, names, control_names)

    def partial_correlations(
        self, kind: str, model: Scored, control: Scored, chosen: Chosen
    ) -> list[Sample]:
        """Of the model given the control, and of the control given the model."""
        bundle, device = self.brain.bundle, self.brain.device
        bundling = Bundling(bundle, bundle, bundle.max() + 1)
        totals: list[dict[int, Terms]] = [{}, {}]
        for (ours, theirs), places in chosen.items():
            layers = model.layers[ours], control.layers[theirs]
            rdms = [matrices(layer, [kind], device)[kind] for layer in layers]
            for subject in {subject for _, subject in places}:
                sets = [number for number, own in places if own == subject]
                for total, (added, given) in zip(totals, [rdms, rdms[::-1]], strict=True):
                    rho, influence = partial_correlation(added, self.rdms[subject], given)
                    share = share_of_sets(Terms.of(rho, bundling.summed(influence)), sets)
                    total[subject] = total[subject].plus(share) if subject in total else share
        return [sample_of([x[key] for key in sorted(x)], np.bincount(bundle)) for x in totals]


def joint_fit(
    ridge: Scorer, model: Scored, control: Scored, chosen: Chosen
) -> tuple[Sample, float]:
    """The scores of a ridge on both, and the model's mean weight in it."""
    brain, weights = ridge.brain, []
    tested: dict[tuple[int, int], TestFold] = {}  # by subject and fold
    for (ours, theirs), places in chosen.items():
        kernels = kernels_of(model.layers[ours], brain), kernels_of(control.layers[theirs], brain)
        folds = sorted({fold for fold, _ in places})
        tasks = [(f, kernels[0][f], kernels[1][f], [s for g, s in places if g == f]) for f in folds]
        fits = parallel_map(lambda task: banded.fit_jointly(ridge, *task), tasks)
        for fold, subjects in zip(folds, fits, strict=True):
            tested |= {(subject, fold): fit.tested for subject, fit in subjects.items()}
            weights += [fit.weight for fit in subjects.values()]
    held_out = over_folds(brain, np.empty(0), lambda subject, fold: tested[subject, fold])
    shares = (held_out.share(subject, range(brain.folds)) for subject in range(len(ridge.subjects)))
    return sample_of([share.terms for share in shares], held_out.sizes), float(np.mean(weights))


def less(a: Sample, b: Sample) -> Sample:
    return Sample(a.scores - b.scores, a.images - b.images, a.pairs - b.pairs, np.zeros(0))
