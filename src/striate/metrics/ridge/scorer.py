"""Runs ridge regression for every fold and subject, and gathers each metric's scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor

from striate.compute.devices import parallel_map
from striate.compute.products import lower_gram, mirror
from striate.errors import InputError
from striate.metrics import Metric
from striate.metrics.brain import Brain
from striate.metrics.comparisons import tau_b
from striate.metrics.fold_moments import FoldMoments
from striate.metrics.fold_terms import TestFold, effective_images, over_folds
from striate.metrics.layer_scores import LayerScores, with_missing
from striate.metrics.ridge import regression, validation
from striate.metrics.ridge.kernels import kernels_of, training_masks
from striate.metrics.ridge.regression import ALPHAS, Fit
from striate.metrics.ridge.solver import KernelRidge
from striate.metrics.rsa.matrices import Matrix
from striate.metrics.stored_matrices import Layer
from striate.metrics.terms import Bundling


class Subject:
    """A subject's responses (images × voxels), with the images sorted by test fold."""

    def __init__(self, responses: np.ndarray, folds: list[np.ndarray]) -> None:
        voxels = torch.tensor(responses, dtype=torch.float64)
        moments = FoldMoments(voxels, folds, torch.float64)
        # Each fold's test images, normalised. A voxel that is constant in training gets a constant
        # prediction, so its r is 0.
        self.tests = [moments.test(fold) * (moments.scale[fold] > 0) for fold in range(len(folds))]
        typical = voxels[:15].median(dim=0).values  # any level that an outlier cannot move
        self.responses = voxels[np.concatenate(folds)].sub_(typical)
        # One gain for all voxels changes no score, and keeps any unit within float32's range.
        self.responses /= self.responses.abs().max().item() or 1
        self.gram = mirror(lower_gram(self.responses))


@dataclass
class FoldScores:
    """Of one subject in one fold. The later fields are filled only where they are needed."""

    alpha: float
    r: np.ndarray  # for each voxel
    rdms: tuple[Matrix, Matrix] | None = None  # of the test images: predicted, and measured
    tested: TestFold | None = None  # of the mean r
    validation_r: float = np.nan
    validation_tau: float = np.nan


class Scorer:
    def __init__(self, brain: Brain, metrics: Mapping[str, Metric]) -> None:
        self.brain, self.metrics, self.folds = brain, metrics, brain.test_folds
        if sum(brain.fold_clusters) - max(brain.fold_clusters) < 2:
            raise InputError(
                "Ridge chooses its α by leaving out one group of stimuli at a time, but a fold "
                "has only one group to train on. Use 3 groups and 3 folds or more, or leave out "
                "the metrics ridge and rsa_ridge."
            )
        self.training = training_masks(self.folds)
        prepare = partial(Subject, folds=self.folds)
        self.subjects = list(parallel_map(prepare, brain.responses.values()))
        with_rsa = any(metric.compares_rdms for metric in metrics.values())
        self.needs_rdms = [with_rsa and has_rdm for has_rdm in brain.has_rdm]
        self.bundlings = [
            Bundling(
                brain.bundle[test], brain.bundle[np.concatenate(others)], brain.bundle.max() + 1
            )
            for fold, test in enumerate(self.folds)
            for others in [self.folds[:fold] + self.folds[fold + 1 :]]
        ]

    def __call__(self, layer: Layer) -> dict[str, LayerScores]:
        kernels = dict(enumerate(kernels_of(layer, self.brain)))
        folds = list(
            parallel_map(lambda fold: self.score_fold(fold, kernels.pop(fold)), [*kernels])
        )
        alphas = np.array([[own.alpha for own in fold] for fold in folds])
        details = {
            "alpha_at_edge": np.isin(alphas, ALPHAS[[0, -1]]).mean(axis=0),
            "alpha_at_top": (alphas == ALPHAS[-1]).mean(axis=0),
        }
        return {
            name: (self.by_rdms if metric.compares_rdms else self.by_voxels)(folds, details)
            for name, metric in self.metrics.items()
        }

    def solver(self, fold: int, kernel: Tensor) -> KernelRidge:
        cluster = self.brain.cluster[np.concatenate(self.folds)]
        return KernelRidge(kernel, self.training[fold], cluster)

    def score_fold(self, fold: int, kernel: Tensor) -> list[FoldScores]:
        """For each subject."""
        solver = self.solver(fold, kernel)
        del kernel  # with many images it is large
        grams = [subject.gram for subject in self.subjects]
        alphas = [alpha for alpha, _ in regression.best_alphas(solver, grams)]
        responses = [subject.responses for subject in self.subjects]
        leave_one_out_hat = lru_cache(maxsize=1)(solver.leave_one_out_hat)  # the fits come α by α
        scores = {}
        for index, fit in regression.fit_subjects(solver, responses, alphas):
            hat = leave_one_out_hat(fit.alpha) if self.brain.fold_intervals else None
            scores[index] = self.score_fit(fit, index, fold, solver.training, hat)
        return [scores[index] for index in range(len(alphas))]

    def score_fit(
        self, fit: Fit, index: int, fold: int, training: Tensor, leave_one_out_hat: Tensor | None
    ) -> FoldScores:
        subject = self.subjects[index]
        predicted, measured = regression.normalized(fit.predicted), subject.tests[fold]
        r = regression.correlations(predicted.values, measured)
        scores = FoldScores(fit.alpha, r.numpy())
        if self.needs_rdms[index]:
            scores.rdms = regression.rdms_of_test_images(fit, subject.responses, training)
        if leave_one_out_hat is None:
            return scores

        left_out = validation.leave_one_out(leave_one_out_hat, subject.responses, training)
        scores.validation_r = validation.mean_correlation(left_out)
        influence, pairs = validation.influences(
            r, predicted, measured, fit.hat, left_out, training
        )
        images = None
        if self.brain.groups is not None:
            both = torch.hstack([predicted.values, measured]).numpy()
            images = effective_images(both, self.brain.cluster[self.folds[fold]])
        by_bundles = self.bundlings[fold].summed(pairs)
        scores.tested = TestFold(r.mean().item(), influence, by_bundles, images)
        if self.needs_rdms[index]:
            scores.validation_tau = validation.rdm_similarity(left_out)
        return scores

    def by_voxels(
        self, folds: list[list[FoldScores]], details: dict[str, np.ndarray]
    ) -> LayerScores:
        """The mean r over voxels and folds, from folds × subjects."""
        voxels = {
            subject: np.mean([fold[index].r for fold in folds], axis=0)
            for index, subject in enumerate(self.brain.subjects)
        }
        held_out = None
        if self.brain.fold_intervals:
            judged = np.array([[own.validation_r for own in fold] for fold in folds])
            tested = [[own.tested for own in fold if own.tested] for fold in folds]
            held_out = over_folds(self.brain, judged, lambda subject, fold: tested[fold][subject])
        means = np.array([r.mean() for r in voxels.values()])
        return LayerScores(means, held_out, details=details, voxels=voxels)

    def by_rdms(self, folds: list[list[FoldScores]], details: dict[str, np.ndarray]) -> LayerScores:
        """The mean τ-b over folds, from folds × subjects."""
        if not any(self.needs_rdms):
            return LayerScores(with_missing([], self.needs_rdms), details=details)
        rdms = [[own.rdms for own in fold if own.rdms] for fold in folds]
        scores = [[tau_b.score(*pair) for pair in fold] for fold in rdms]
        means = with_missing(np.mean(scores, axis=0), self.needs_rdms)
        if not self.brain.fold_intervals:
            return LayerScores(means, details=details)

        def on_all_pairs(subject: int, fold: int) -> TestFold:
            return compared(*rdms[fold][subject])

        def between_groups(subject: int, fold: int) -> TestFold:
            cluster = self.brain.cluster[self.folds[fold]]
            return compared(*(rdm.between(cluster) for rdm in rdms[fold][subject]))

        judged = np.array([[own.validation_tau for own in fold if own.rdms] for fold in folds])
        between = None if self.brain.groups is None else between_groups
        return LayerScores(means, over_folds(self.brain, judged, on_all_pairs, between), details)


def compared(predicted: Matrix, measured: Matrix) -> TestFold:
    """Of the RDMs of a fold's test images. An image acts through its row and its column."""
    entries = tau_b.influence(predicted, measured)
    return TestFold(tau_b.score(predicted, measured), entries.sum(axis=0) + entries.sum(axis=1))
