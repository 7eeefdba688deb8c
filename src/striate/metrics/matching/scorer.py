"""Runs matching for every subject, and gathers each metric's scores."""

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from striate.compute.devices import parallel_map
from striate.metrics import Metric
from striate.metrics.blocks import LayerArray, map_blocks
from striate.metrics.brain import Brain
from striate.metrics.fold_terms import TestFold, over_folds
from striate.metrics.layer_scores import LayerScores
from striate.metrics.matching import validation
from striate.metrics.matching.candidates import Candidates, padded
from striate.metrics.matching.pairs import BlockPairs, MeanCorrelation, Pairs
from striate.metrics.matching.soft import soft_matches
from striate.metrics.matching.soft_limit import refuse_too_many_pairs

SUBSAMPLES = 5
MOST_PLANS_AT_ONCE = 4  # or else soft matching's memory would grow with the cores
Tests = list[MeanCorrelation]  # of one `Pairs`. The outer rounds' come first, fold by fold.


class LayerPairs(NamedTuple):
    subjects: list[Pairs]  # all units with each subject, in the outer rounds
    sampled: list[Pairs]  # all units with a sample of voxels, in the inner rounds, if there are any
    subsamples: list[Candidates]  # of the units
    subsampled: list[list[Pairs]]  # each of those with each subject, in all rounds


class Scorer:
    def __init__(self, brain: Brain, metrics: Mapping[str, Metric]) -> None:
        self.brain, self.metrics, self.folds = brain, metrics, brain.test_folds
        voxels = max(y.shape[1] for y in brain.responses.values())
        refuse_too_many_pairs(metrics, brain.equal_units, voxels)
        count = len(self.folds)
        inner = validation.inner_rounds(count) if brain.fold_intervals else []
        left_out = [*((fold,) for fold in range(count)), *inner]
        self.training = np.array([~np.isin(range(count), folds) for folds in left_out])
        self.outer, self.inner = slice(count), slice(count, None)
        self.subjects = [self.candidates(padded(y)) for y in brain.responses.values()]
        samples = validation.sampled_voxels(brain) if inner else []
        self.sampled = [self.candidates(padded(np.hstack(samples)))] if inner else []
        self.sample_ends = np.cumsum([sample.shape[1] for sample in samples], dtype=int)
        self.needs_subsamples = bool(inner) or any(x.subsamples_units for x in metrics.values())
        self.needs_all_units = not all(x.subsamples_units for x in metrics.values())

    def __call__(self, layer: LayerArray) -> dict[str, LayerScores]:
        pairs, results = self.match(layer), {}
        for name, metric in self.metrics.items():
            if metric.is_soft:
                results[name] = self.over_subsamples(pairs, self.softly(pairs.subsamples))
            elif metric.subsamples_units:
                tests = [[own.of_voxels() for own in subjects] for subjects in pairs.subsampled]
                results[name] = self.over_subsamples(pairs, tests)
            elif metric.scores_voxels:
                results[name] = self.by_voxels(pairs)
            else:
                results[name] = self.by_units(pairs)
        return results

    def match(self, layer: LayerArray) -> LayerPairs:
        """One pass, which also picks out the subsamples' units."""
        subjects, sampled = [], []
        if self.needs_all_units:
            subjects = [Pairs(voxels.in_rounds(self.outer)) for voxels in self.subjects]
            sampled = [Pairs(x.in_rounds(self.inner), both_ways=False) for x in self.sampled]
        chosen = self.subsamples(layer.shape[1]) if self.needs_subsamples else []

        def search(block: Tensor, first: int) -> tuple[int, list[BlockPairs], list[Tensor]]:
            found, end = [], first + block.shape[1]
            if self.needs_all_units:
                units = self.candidates(block)
                found += [pairs.find(units.in_rounds(self.outer)) for pairs in subjects]
                found += [pairs.find(units.in_rounds(self.inner)) for pairs in sampled]
            here = [each[(first <= each) & (each < end)] - first for each in chosen]
            return first, found, [block[:, torch.as_tensor(x, device=block.device)] for x in here]

        parts = []
        for first, found, columns in map_blocks(search, layer, self.brain.device):
            for pairs, more in zip(subjects + sampled, found, strict=True):
                pairs.add(more, first)
            parts.append(columns)
        whole = [torch.cat(columns, dim=1) for columns in zip(*parts, strict=True)]
        subsamples = list(parallel_map(self.candidates, whole))
        subsampled = list(parallel_map(self.match_subsample, subsamples))
        return LayerPairs(subjects, sampled, subsamples, subsampled)

    def subsamples(self, units: int) -> list[np.ndarray]:
        """The units of each. A narrow layer is its own one subsample."""
        size, random = self.brain.equal_units, np.random.default_rng(self.brain.seed)
        if units <= size:
            return [np.arange(units)]
        return [np.sort(random.choice(units, size, replace=False)) for _ in range(SUBSAMPLES)]

    def match_subsample(self, units: Candidates) -> list[Pairs]:
        subjects = list(map(Pairs, self.subjects))
        for pairs in subjects:
            pairs.add(pairs.find(units))
        return subjects

    def softly(self, subsamples: list[Candidates]) -> list[list[Tests]]:
        """Each subsample with each subject. POT lets other threads run while it solves."""
        both = product(subsamples, self.subjects)
        tests = list(parallel_map(lambda each: soft_matches(*each), both, MOST_PLANS_AT_ONCE))
        count = len(self.subjects)
        return [tests[first : first + count] for first in range(0, len(tests), count)]

    def by_units(self, pairs: LayerPairs) -> LayerScores:
        matched = np.array([(own.choosers > 0).sum().item() for own in pairs.subjects])
        subsamples = [[own.of_units() for own in subjects] for subjects in pairs.subsampled]
        return self.layer_scores(
            [own.of_units() for own in pairs.subjects],
            self.validated_in_subsamples(pairs, subsamples),
            details={"voxels_matched": matched / len(self.folds)},
        )

    def by_voxels(self, pairs: LayerPairs) -> LayerScores:
        judged = None
        for sample in pairs.sampled:
            voxels = np.split(sample.each_voxel(), self.sample_ends, axis=1)[
                :-1
            ]  # less the padding
            r = np.transpose([own.mean(axis=1) for own in voxels])
            judged = validation.validation_scores(r, sample.untouched, len(self.folds))
        each, matched = {}, {}
        for (name, y), own in zip(self.brain.responses.items(), pairs.subjects, strict=True):
            each[name] = own.each_voxel().mean(axis=0)[: y.shape[1]]
            matched[name] = own.matched_units(y.shape[1])
        tests = [own.of_voxels() for own in pairs.subjects]
        return self.layer_scores(tests, judged, voxels=each, matched=matched)

    def over_subsamples(self, pairs: LayerPairs, subsamples: list[list[Tests]]) -> LayerScores:
        subjects = [averaged(own) for own in zip(*subsamples, strict=True)]
        return self.layer_scores(subjects, self.validated_in_subsamples(pairs, subsamples))

    def validated_in_subsamples(
        self, pairs: LayerPairs, subsamples: list[list[Tests]]
    ) -> np.ndarray | None:
        if not subsamples:
            return None
        r = np.mean([[[test.r for test in own] for own in each] for each in subsamples], axis=0)
        return validation.validation_scores(r.T, pairs.subsampled[0][0].untouched, len(self.folds))

    def layer_scores(
        self, subjects: list[Tests], judged: np.ndarray | None, **more: Any
    ) -> LayerScores:
        """`judged` are the validation scores (folds × subjects), if there are any."""
        r = np.array([[own[fold].r for own in subjects] for fold in range(len(self.folds))])
        if not self.brain.fold_intervals:
            return LayerScores(r.mean(axis=0), **more)
        judged = np.full(r.shape, np.nan) if judged is None else judged
        held_out = over_folds(self.brain, judged, lambda own, fold: TestFold(*subjects[own][fold]))
        return LayerScores(r.mean(axis=0), held_out, **more)

    def candidates(self, columns: Tensor | np.ndarray) -> Candidates:
        on_device = torch.as_tensor(columns, device=self.brain.device)
        return Candidates(on_device, self.folds, self.training)


def averaged(subsamples: tuple[Tests, ...]) -> Tests:
    """Each test's mean over one subject's subsamples."""
    means = []
    for same in zip(*subsamples, strict=True):
        r, influence = np.mean([x.r for x in same]), np.mean([x.influence for x in same], axis=0)
        means.append(MeanCorrelation(float(r), influence))
    return means
