"""Ridge regression from a layer to each subject's voxels, and RSA on its predictions."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from striate.compute.constancy import is_constant
from striate.compute.devices import parallel_map
from striate.compute.products import WELL_CONDITIONED, inner_products, lower_gram, mirror
from striate.errors import InputError
from striate.metrics import LEAST_FOR_AN_RDM
from striate.metrics.blocks import Layer, map_blocks
from striate.metrics.brain import Brain
from striate.metrics.comparisons import built_in, tau_b
from striate.metrics.moments import Folded
from striate.metrics.result import HeldOut, Result, to_first_order, with_missing
from striate.metrics.ridge.kernel import ALPHAS, KernelRidge
from striate.metrics.rsa.matrices import Matrix
from striate.metrics.rsa.rdm import matrices
from striate.metrics.rsa.scorer import rescoring
from striate.metrics.test_sets import MOST_AT_ONCE


class Subject:
    """A subject's voxels, with the images sorted by test fold."""

    def __init__(self, responses: np.ndarray, folds: list[np.ndarray]) -> None:
        voxels = torch.tensor(responses, dtype=torch.float64)
        folded = Folded(voxels, folds, torch.float64)
        # A voxel that is constant in training gets a constant prediction, so its r is 0.
        self.tests = [folded.test(fold) * (folded.scale[fold] > 0) for fold in range(len(folds))]
        typical = voxels[:15].median(dim=0).values  # any level that an outlier cannot move
        self.responses = voxels[np.concatenate(folds)].sub_(typical)
        # One gain for all voxels changes no score, and keeps any unit within float32's range.
        self.responses /= self.responses.abs().max().item() or 1
        self.gram = mirror(lower_gram(self.responses))


class Fit(NamedTuple):
    """Of one subject in one fold."""

    alpha: float
    r: np.ndarray  # for each voxel
    merit: float = np.nan  # the mean r of the training images' predictions from the others
    influence: np.ndarray | None = None  # of each image on the mean r
    rdms: tuple[Matrix, Matrix] | None = None  # of the test images: predicted, and measured
    rdm_merit: float = np.nan


class Scorer:
    def __init__(self, brain: Brain, metrics: Sequence[str]) -> None:
        self.brain, self.folds = brain, brain.test_folds
        self.with_rsa = "rsa_ridge" in metrics
        self.subjects = list(
            parallel_map(partial(Subject, folds=self.folds), brain.responses.values())
        )
        fold_of_row = torch.repeat_interleave(torch.tensor([len(fold) for fold in self.folds]))
        self.training = [fold_of_row != fold for fold in range(len(self.folds))]
        self.cluster = brain.cluster[np.concatenate(self.folds)]
        if sum(brain.fold_clusters) - max(brain.fold_clusters) < 2:
            raise InputError(
                "Ridge chooses its α by leaving out one group of stimuli at a time, but a fold "
                "has only one group to train on. Use 3 groups and 3 folds or more, or leave out "
                "the metrics ridge and rsa_ridge."
            )

    def __call__(self, layer: Layer) -> dict[str, Result]:
        wide = layer.shape[1] > 2 * layer.shape[0]
        solvers = self.solvers(layer, torch.float32 if wide else torch.float64)
        if wide and min(solver.conditioning for solver in solvers) < WELL_CONDITIONED:
            solvers.clear()
            solvers = self.solvers(layer, torch.float64)
        fits = list(parallel_map(lambda fold: self.fit(solvers[fold], fold), range(len(solvers))))
        at_edge = np.isin([[fit.alpha for fit in fold] for fold in fits], ALPHAS[[0, -1]])
        details = {"alpha_at_edge": at_edge.mean(axis=0)}
        results = {"ridge": self.encoding(fits, details)}
        return results | ({"rsa_ridge": self.rsa(fits, details)} if self.with_rsa else {})

    def solvers(self, layer: Layer, dtype: torch.dtype) -> list[KernelRidge]:
        shape, device = (layer.shape[0],) * 2, self.brain.device
        kernels = [torch.zeros(shape, dtype=torch.float64, device=device) for _ in self.folds]
        for shares in map_blocks(partial(self.block_kernels, dtype=dtype), layer, device):
            for kernel in kernels:
                kernel += shares.pop(0)
        # The rest is small, and `eigh` on a GPU can fail on a kernel of low rank.
        folds = ((mirror(kernels.pop(0).cpu()), training) for training in self.training)
        return list(parallel_map(lambda fold: KernelRidge(*fold, self.cluster), folds))

    def block_kernels(self, block: Tensor, first: int, dtype: torch.dtype) -> list[Tensor]:
        """For each fold, the inner products of all images over these units, standardised."""
        units = Folded(block, self.folds, dtype)
        standardized = torch.empty_like(units.values)
        kernels = []
        for fold, test in enumerate(standardized.split(units.sizes)):
            root_n = (len(block) - len(test)) ** 0.5
            scale = units.scale[fold] * root_n
            torch.addcmul(-units.mean[fold] * scale, units.values, scale, out=standardized)
            if self.brain.standardize == "train":
                test.clamp_(-root_n, root_n)
                if len(self.folds) == 2:  # where the two shares are not shifted alike
                    test.copy_(units.test(fold, as_training=True).clamp_(-1, 1).mul_(root_n))
            else:
                test.copy_(units.test(fold) * len(test) ** 0.5)
            kernels.append(lower_gram(standardized))
        return kernels

    def fit(self, ridge: KernelRidge, fold: int) -> list[Fit]:
        alphas = ridge.best_alphas([subject.gram for subject in self.subjects])
        fits = {}
        for alpha in set(alphas):
            hat = ridge.hat(alpha)
            to_guesses = ridge.to_guesses(alpha) if self.brain.fold_intervals else None
            for index in np.flatnonzero(np.equal(alphas, alpha)).tolist():
                fits[index] = self.fit_subject(self.subjects[index], fold, alpha, hat, to_guesses)
        return [fits[index] for index in range(len(alphas))]

    def fit_subject(
        self, subject: Subject, fold: int, alpha: float, hat: Tensor, to_guesses: Tensor | None
    ) -> Fit:
        training, test = self.training[fold], subject.tests[fold]
        predicted = hat @ subject.responses
        unit, scale = normalized(predicted)
        r = (unit * test).sum(dim=0)
        fit = Fit(alpha, r.numpy())
        with_rsa = self.with_rsa and len(r) >= LEAST_FOR_AN_RDM
        if to_guesses is None and not with_rsa:
            return fit
        known = subject.responses[training]
        mean = known.mean(dim=0)
        known -= mean
        if with_rsa:
            fit = fit._replace(rdms=(rdm(predicted), rdm(subject.responses[~training] - mean)))
        if to_guesses is None:
            return fit

        guessed = inner_products(to_guesses, known.T.float())
        merit = (normalized(guessed)[0] * normalized(known.float())[0]).sum(dim=0).mean().item()
        # An image acts on r as a test image, or else through the fit, by its residual.
        influence = hat.new_empty(len(training))
        influence[~training] = (unit * test - r * (unit.square() + test.square()) / 2).mean(dim=1)
        slope = (test - r * unit).mul_(scale / len(r)).float()
        through_fit = inner_products(slope, (known - guessed).float()) * hat[:, training]
        influence[training] = through_fit.sum(dim=0)
        fit = fit._replace(merit=merit, influence=influence.numpy())
        if not with_rsa:
            return fit
        some = slice(None, None, 1 + len(known) // MOST_AT_ONCE)
        rdms = rdm(guessed[some]), rdm(known[some])
        return fit._replace(rdm_merit=tau_b.score(*rdms))

    def encoding(self, fits: list[list[Fit]], details: dict[str, np.ndarray]) -> Result:
        voxels = [np.mean([fit.r for fit in own], axis=0) for own in zip(*fits, strict=True)]
        held_out = []
        for fold in fits if self.brain.fold_intervals else []:
            scores = np.array([fit.r.mean() for fit in fold])
            influence = np.array([fit.influence for fit in fold]).T
            rescore = to_first_order(scores, influence, np.concatenate(self.folds))
            held_out.append(HeldOut(float(np.mean([fit.merit for fit in fold])), rescore))
        return Result(
            np.array([r.mean() for r in voxels]),
            held_out,
            None,
            details,
            dict(zip(self.brain.subjects, voxels, strict=True)),
        )

    def rsa(self, fits: list[list[Fit]], details: dict[str, np.ndarray]) -> Result:
        scores, held_out, has_rdm = [], [], self.brain.has_rdm
        if not any(has_rdm):
            return Result(with_missing([], has_rdm), details=details)
        for fold, images in zip(fits, self.folds, strict=True):
            predicted, measured = ([fit.rdms[i] for fit in fold if fit.rdms] for i in (0, 1))
            scores.append(list(map(tau_b.score, predicted, measured)))
            merit = float(np.mean([fit.rdm_merit for fit in fold if fit.rdms]))
            held_out.append(
                HeldOut(merit, rescoring(built_in("tau_b"), predicted, measured, images))
            )
        held_out = held_out if self.brain.fold_intervals else []
        return Result(with_missing(np.mean(scores, axis=0), has_rdm), held_out, details=details)


def normalized(columns: Tensor) -> tuple[Tensor, Tensor]:
    """With mean 0 and length 1, or all 0 if constant; and the factor that made them so."""
    constant = is_constant(columns.amin(dim=0), columns.amax(dim=0))
    centred = columns - columns.mean(dim=0)
    scale = centred.square().sum(dim=0).rsqrt().nan_to_num(posinf=0).masked_fill(constant, 0)
    return centred.mul_(scale), scale


def rdm(patterns: Tensor) -> Matrix:
    return matrices(patterns.numpy(), ["rdm"], patterns.device)["rdm"]
