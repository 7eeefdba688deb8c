"""Runs matching for every subject, and gathers each metric's scores."""

from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from striate.compute.devices import parallel_map
from striate.metrics import Metric
from striate.metrics.blocks import LayerArray, map_blocks
from striate.metrics.brain import Brain
from striate.metrics.layer_scores import HeldOut, LayerScores, to_first_order
from striate.metrics.matching import validation
from striate.metrics.matching.candidates import Candidates, padded
from striate.metrics.matching.pairs import BlockPairs, MeanCorrelation, Pairs

SUBSAMPLES = 5
Tests = list[MeanCorrelation]  # of one `Pairs`. The outer rounds' come first, fold by fold.


class LayerPairs(NamedTuple):
    subjects: list[Pairs]  # all units with each subject, in the outer rounds
    sampled: list[Pairs]  # all units with a sample of voxels, in the inner rounds, if there are any
    subsampled: list[list[Pairs]]  # each subsample of the units with each subject, in all rounds


class Scorer:
    def __init__(self, brain: Brain, metrics: Mapping[str, Metric]) -> None:
        self.brain, self.metrics, self.folds = brain, metrics, brain.test_folds
        count = len(self.folds)
        inner = validation.inner_rounds(count) if brain.fold_intervals else []
        left_out = [*((fold,) for fold in range(count)), *inner]
        self.training = np.array([~np.isin(range(count), folds) for folds in left_out])
        self.outer, self.inner = slice(count), slice(count, None)
        self.subjects = [self.candidates(padded(y)) for y in brain.responses.values()]
        self.sampled = [self.candidates(padded(validation.sampled_voxels(brain)))] if inner else []
        self.needs_subsamples = bool(inner) or any(x.subsamples_units for x in metrics.values())

    def __call__(self, layer: LayerArray) -> dict[str, LayerScores]:
        pairs, results = self.match(layer), {}
        for name, metric in self.metrics.items():
            if metric.subsamples_units:
                results[name] = self.by_voxels_in_subsamples(pairs)
            elif metric.scores_voxels:
                results[name] = self.by_voxels(pairs)
            else:
                results[name] = self.by_units(pairs)
        return results

    def match(self, layer: LayerArray) -> LayerPairs:
        """One pass, which also picks out the subsamples' units."""
        subjects = [Pairs(voxels.in_rounds(self.outer)) for voxels in self.subjects]
        sampled = [Pairs(voxels.in_rounds(self.inner), both_ways=False) for voxels in self.sampled]
        chosen = self.subsamples(layer.shape[1]) if self.needs_subsamples else []

        def search(block: Tensor, first: int) -> tuple[list[BlockPairs], list[Tensor]]:
            units = self.candidates(block)
            found = [pairs.find(units.in_rounds(self.outer)) for pairs in subjects]
            found += [pairs.find(units.in_rounds(self.inner)) for pairs in sampled]
            here = [each[(first <= each) & (each < first + len(units))] - first for each in chosen]
            return found, [block[:, torch.as_tensor(each, device=block.device)] for each in here]

        parts = []
        for found, columns in map_blocks(search, layer, self.brain.device):
            for pairs, more in zip(subjects + sampled, found, strict=True):
                pairs.add(more)
            parts.append(columns)
        subsamples = [torch.cat(columns, dim=1) for columns in zip(*parts, strict=True)]
        return LayerPairs(subjects, sampled, list(parallel_map(self.match_subsample, subsamples)))

    def subsamples(self, units: int) -> list[np.ndarray]:
        """The units of each. A narrow layer is its own one subsample."""
        size, random = self.brain.equal_units, np.random.default_rng(self.brain.seed)
        if units <= size:
            return [np.arange(units)]
        return [np.sort(random.choice(units, size, replace=False)) for _ in range(SUBSAMPLES)]

    def match_subsample(self, columns: Tensor) -> list[Pairs]:
        units, subjects = self.candidates(columns), list(map(Pairs, self.subjects))
        for pairs in subjects:
            pairs.add(pairs.find(units))
        return subjects

    def by_units(self, pairs: LayerPairs) -> LayerScores:
        matched = np.array([(own.choosers > 0).sum().item() for own in pairs.subjects])
        return self.layer_scores(
            [own.of_units() for own in pairs.subjects],
            [own.of_units() for own in chain(*pairs.subsampled)],
            details={"voxels_matched": matched / len(self.folds)},
        )

    def by_voxels(self, pairs: LayerPairs) -> LayerScores:
        subjects = zip(self.brain.responses.items(), pairs.subjects, strict=True)
        return self.layer_scores(
            [own.of_voxels() for own in pairs.subjects],
            [own.of_voxels() for own in pairs.sampled],
            voxels={name: own.each_voxel()[: y.shape[1]] for (name, y), own in subjects},
        )

    def by_voxels_in_subsamples(self, pairs: LayerPairs) -> LayerScores:
        subsamples = [[own.of_voxels() for own in subjects] for subjects in pairs.subsampled]
        subjects = [averaged(own) for own in zip(*subsamples, strict=True)]
        return self.layer_scores(subjects, list(chain(*subsamples)))

    def layer_scores(self, subjects: list[Tests], inner: list[Tests], **more: Any) -> LayerScores:
        """The `subjects` give the scores, and the `inner` rounds the validation scores."""
        count = len(self.folds)
        r = np.array([[own[fold].r for own in subjects] for fold in range(count)])
        if not self.brain.fold_intervals:
            return LayerScores(r.mean(axis=0), **more)
        tests = ((test.untouched, test.r) for test in chain(*inner))
        held_out = []
        for fold, validation_score in enumerate(validation.validation_scores(tests, count)):
            influence = np.array([own[fold].influence for own in subjects]).T
            influence *= validation.widening(self.brain, fold)
            rescore = to_first_order(r[fold], influence, self.folds[fold])
            held_out.append(HeldOut(validation_score, rescore))
        return LayerScores(r.mean(axis=0), held_out, **more)

    def candidates(self, columns: Tensor | np.ndarray) -> Candidates:
        on_device = torch.as_tensor(columns, device=self.brain.device)
        return Candidates(on_device, self.folds, self.training)


def averaged(subsamples: tuple[Tests, ...]) -> Tests:
    """Each test's mean over one subject's subsamples."""
    means = []
    for same in zip(*subsamples, strict=True):
        r, influence = np.mean([x.r for x in same]), np.mean([x.influence for x in same], axis=0)
        means.append(MeanCorrelation(float(r), influence, same[0].untouched))
    return means
