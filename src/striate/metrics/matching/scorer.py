"""Pairwise matching: each unit to its best voxel, and each voxel to its best unit.

The outer rounds each leave out one fold, and give the scores. The inner rounds leave out two, and
so tell how good a layer is without either. For that, samples of the units and voxels will do.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import torch
from torch import Tensor

from striate.compute.devices import parallel_map
from striate.metrics.blocks import Layer, map_blocks
from striate.metrics.brain import Brain
from striate.metrics.matching.pairs import Found, Pairs
from striate.metrics.matching.sides import Side
from striate.metrics.result import HeldOut, Result, to_first_order

SUBSAMPLES = 5
SAMPLED_VOXELS = 512  # of all subjects together


class Scorer:
    def __init__(self, brain: Brain, metrics: Sequence[str]) -> None:
        self.brain, self.folds = brain, brain.test_folds
        count = len(self.folds)
        self.left_out: list[tuple[int, ...]] = [(fold,) for fold in range(count)]
        self.left_out += inner_rounds(count) if brain.fold_intervals else []
        self.outer, self.inner = slice(count), slice(count, None)
        self.training = np.array([~np.isin(range(count), folds) for folds in self.left_out])
        self.subjects = [self.side(padded(y)) for y in brain.responses.values()]
        self.sampled = []
        if self.left_out[self.inner]:
            each, random = math.ceil(SAMPLED_VOXELS / len(self.subjects)), self.random()
            sample = [random.permutation(y, axis=1)[:, :each] for y in brain.responses.values()]
            self.sampled = [self.side(padded(np.hstack(sample))).in_rounds(self.inner)]
        self.needs_subsamples = bool(self.sampled) or "match_voxels_equal" in metrics

    def __call__(self, layer: Layer) -> dict[str, Result]:
        subjects = [Pairs(voxels.in_rounds(self.outer)) for voxels in self.subjects]
        sampled = [Pairs(voxels, both_ways=False) for voxels in self.sampled]
        chosen = self.subsamples(layer.shape[1])

        def search(block: Tensor, first: int) -> tuple[list[Found], list[Tensor]]:
            units = self.side(block)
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
        return self.results(subjects, sampled, list(parallel_map(self.match, subsamples)))

    def results(
        self, subjects: list[Pairs], sampled: list[Pairs], few: list[list[Pairs]]
    ) -> dict[str, Result]:
        """`few` has each subject's pairs with each subsample of the units."""
        everyone = [pairs for subsample in few for pairs in subsample]
        matched = np.array([(x.choosers > 0).sum().item() for x in subjects]) / len(self.folds)
        counts = [y.shape[1] for y in self.brain.responses.values()]
        results = {
            "match_units": self.result(
                [pairs.of_units() for pairs in subjects],
                self.merits(everyone, [pairs.of_units() for pairs in everyone]),
                details={"voxels_matched": matched},
            ),
            "match_voxels": self.result(
                [pairs.of_voxels() for pairs in subjects],
                self.merits(sampled, [pairs.of_voxels() for pairs in sampled]),
                voxels={
                    name: x.each_voxel()[:count]
                    for name, x, count in zip(self.brain.subjects, subjects, counts, strict=True)
                },
            ),
        }
        if few:
            tests = [pairs.of_voxels() for pairs in everyone]
            own = [tests[subject :: len(subjects)] for subject in range(len(subjects))]
            means = [[np.mean(test, axis=0) for test in zip(*each, strict=True)] for each in own]
            results["match_voxels_equal"] = self.result(means, self.merits(everyone, tests))
        return results

    def result(self, subjects: list[list[np.ndarray]], merits: list[float], **more: Any) -> Result:
        """From each subject's tests, of which the outer rounds' come first."""
        tests = [np.array([own[f] for own in subjects]).T for f in range(len(self.folds))]
        held_out = [
            HeldOut(merits[f], to_first_order(test[0], test[1:] * self.widening(f), self.folds[f]))
            for f, test in enumerate(tests if self.brain.fold_intervals else [])
        ]
        return Result(np.mean([test[0] for test in tests], axis=0), held_out, **more)

    def widening(self, fold: int) -> float:
        """What the influence on a test correlation misses.

        An image draws the means and the slope towards itself. It also helps to choose the other
        folds' pairs, which at most doubles the variance. That shows between subjects, if any.
        """
        count = self.brain.fold_clusters[fold]
        return count / (count - 2) * (1 if len(self.subjects) > 1 else 2**0.5)

    def merits(self, searches: list[Pairs], tests: list[list[np.ndarray]]) -> list[float]:
        """For each fold, the mean r of the tests that neither trained nor tested on it."""
        seen: list[list[float]] = [[] for _ in self.folds]
        for pairs, own in zip(searches, tests, strict=True):
            for (k, tested), test in zip(pairs.tests, own, strict=True):
                for fold in set(np.flatnonzero(~pairs.voxels.training[k])) - {tested}:
                    seen[fold].append(test[0])
        return [float(np.mean(r)) if r else np.nan for r in seen]

    def subsamples(self, units: int) -> list[np.ndarray]:
        size, random = self.brain.equal_units, self.random()
        if not self.needs_subsamples:
            return []
        if units <= size:
            return [np.arange(units)]
        return [np.sort(random.choice(units, size, replace=False)) for _ in range(SUBSAMPLES)]

    def match(self, columns: Tensor) -> list[Pairs]:
        units, subjects = self.side(columns), list(map(Pairs, self.subjects))
        for pairs in subjects:
            pairs.add(pairs.find(units))
        return subjects

    def side(self, columns: Tensor | np.ndarray) -> Side:
        return Side(torch.as_tensor(columns, device=self.brain.device), self.folds, self.training)

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.brain.seed)


def padded(voxels: np.ndarray) -> np.ndarray:
    """With constant voxels, which are never matched, to fill the CPU's last vectors."""
    return np.pad(voxels, ((0, 0), (0, -voxels.shape[1] % 64)))


def inner_rounds(count: int) -> list[tuple[int, ...]]:
    """Each fold with each of its four nearest. Two folds would leave none to train on."""
    near = [(a, b) for a, b in combinations(range(count), 2) if min(b - a, count + a - b) <= 2]
    return [*near] if count > 2 else []
