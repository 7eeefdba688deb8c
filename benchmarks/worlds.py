"""Simulated studies for benchmarks/calibration.py, which an earlier release can import too.

Each study draws new images and new subjects. Every layer sees causes that all share, and as many
of its own, through the same weights. The brain treats all layers alike on average, so every true
difference between two models is 0, except in the world `graded`.

The method was designed on `alike` and `varied`. The others were written once it was fixed.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

DEPTHS = (*[1] * 11, 2, 2, 4, 8)  # of the 15 models; the first is the reference
CAUSES, UNITS, VOXELS = 6, 40, 30
WEIGHTS = np.random.default_rng(0).normal(size=(2 * CAUSES, UNITS))


class Setting(NamedTuple):
    world: str
    subjects: int
    images: int
    groups: int = 0  # none

    @property
    def group(self):
        if not self.groups:
            return None
        group = np.arange(self.images) % self.groups
        if self.world == "unequal":  # half of the images crowd into the first groups
            half = self.images // 2
            group[half:] = self.groups * np.linspace(0, 1, self.images - half, endpoint=False) ** 3
        return group

    @property
    def labels(self):
        return list(map(str, self.group)) if self.groups else None


def simulate(setting, seed, depths=DEPTHS):
    """Each model's layers (images × units), and each subject's responses (images × voxels)."""
    random = np.random.default_rng([seed, *setting[1:], *setting.world.encode()])
    layers, subjects = WORLDS[setting.world](random, setting, sum(depths))
    layers = iter(layers)
    models = {f"m{m}": {str(i): next(layers) for i in range(n)} for m, n in enumerate(depths)}
    return models, {f"s{number}": y for number, y in enumerate(subjects)}


def causes_of(draw, setting, layers):
    """1 + layers × images × causes. The images of a group have half of the variance in common."""
    causes = draw(size=(1 + layers, setting.images, CAUSES))
    if setting.groups:
        causes = (causes + draw(size=causes.shape)[:, setting.group]) / 2**0.5
    return causes


def layers_of(causes):
    return [np.maximum(np.hstack([causes[0], own]) @ WEIGHTS, 0) for own in causes[1:]]


def impartial_signal(random, causes, gains=1):
    """For each layer, the same few voxels see the shared causes and that layer's own."""
    shared, own = random.normal(size=(2, causes.shape[2], -(-2 * VOXELS // (len(causes) - 1))))
    signal = np.hstack(causes[0] @ shared + np.reshape(gains, (-1, 1, 1)) * causes[1:] @ own)
    return signal / signal.std()


def alike(random, setting, layers):
    """No subject favours any layer, so the images bring most of the variance."""
    causes = causes_of(random.normal, setting, layers)
    signals = [impartial_signal(random, causes) for _ in range(setting.subjects)]
    return layers_of(causes), [x + 0.7 * random.normal(size=x.shape) for x in signals]


def varied(random, setting, layers):
    """Each subject has few voxels and favours some layers, so the subjects bring most of it."""
    causes, subjects = causes_of(random.normal, setting, layers), []
    for _ in range(setting.subjects):
        gains = np.array([1, *random.lognormal(0, 0.2, layers) * (2 / layers) ** 0.5])
        seen = np.hstack(gains[:, None, None] * causes)
        signal = seen @ random.normal(size=(seen.shape[1], VOXELS))
        subjects.append(signal / signal.std() + random.normal(size=signal.shape))
    return layers_of(causes), subjects


def heavy(random, setting, layers):
    """Causes and noise follow t with 3 degrees of freedom, so that a few images stand far out."""

    def draw(size):
        return random.standard_t(3, size) / 3**0.5

    causes = causes_of(draw, setting, layers)
    gains = random.lognormal(0, 0.1, (setting.subjects, layers))
    signals = [impartial_signal(random, causes, own) for own in gains]
    return layers_of(causes), [x + draw(x.shape) * draw((len(x), 1)) for x in signals]


def unequal(random, setting, layers):
    """Subjects differ in their noise, their number of voxels and their favourites. Groups differ
    in size.
    """
    causes, subjects = causes_of(random.normal, setting, layers), []
    for _ in range(setting.subjects):
        signal = impartial_signal(random, causes, random.lognormal(0, 0.3, layers))
        signal = random.permutation(signal, axis=1)[:, : random.integers(15, signal.shape[1])]
        subjects.append(signal + random.lognormal(0, 0.6) * random.normal(size=signal.shape))
    return layers_of(causes), subjects


@cache
def real_features():
    """Of crops of photographs: neighbouring units of a trained ResNet-18, which are sparse."""
    from recovery import candidates

    (units,) = candidates(700, {"resnet18": ["layer2"]}).values()
    units = units.reshape(-1, 128, 28, 28)[:, :, 14, 14]
    units = units[:, (units > 0).mean(axis=0) > 0.1][:, :UNITS]
    return units / units.std(axis=0)


def real(random, setting, layers):
    """The causes are real images' features, and are the layers' units themselves.

    A layer's own causes are those of another photograph, so that the layers stay equally good.
    """
    first, second = np.split(real_features(), 2, axis=1)

    def draw(size):
        rows = [random.choice(len(first), size[1], replace=False) for _ in range(size[0])]
        return np.array([first[rows[0]], *second[rows[1:]]])

    causes = causes_of(draw, setting, layers)
    signals = [
        impartial_signal(random, causes - causes.mean(axis=1, keepdims=True))
        for _ in range(setting.subjects)
    ]
    units = [np.hstack([causes[0], own]) for own in causes[1:]]
    return units, [x + random.normal(size=x.shape) for x in signals]


def unrelated(random, setting, layers):
    """The layers and the responses have the same groups, and nothing else in common."""
    return alike(random, setting, layers)[0], alike(random, setting, layers)[1]


def graded(random, setting, layers):
    """Each layer sees the shared causes less clearly than the one before it."""
    causes = causes_of(random.normal, setting, layers)
    signals = [impartial_signal(random, causes) for _ in range(setting.subjects)]
    blurs = np.linspace(0.25, 0.7, layers)
    seen = [(1 - x**2) ** 0.5 * causes[0] + x * random.normal(size=causes[0].shape) for x in blurs]
    units = [layers_of([shared, own])[0] for shared, own in zip(seen, causes[1:], strict=True)]
    return units, [x + 0.7 * random.normal(size=x.shape) for x in signals]


WORLDS = {x.__name__: x for x in (alike, varied, heavy, unequal, real, unrelated, graded)}
