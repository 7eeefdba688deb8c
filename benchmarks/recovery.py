"""Whether each metric finds the layer that a simulated cohort was made from.

    python benchmarks/recovery.py

A voxel copies one of that layer's units, or sums 50 of them with random signs. Three repeats add
noise, so that about 35% of the averaged variance is signal, as in NSD's V1.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import striate
from striate.datasets.reliability import ceiling
from striate.datasets.responses import average_repeats, usable_voxels, zscore
from striate.io.photographs import FOR_THE_DEMO, crops
from striate.metrics import OF_THE_PAPER, ceilings, chosen_metrics
from striate.metrics.rsa.matrices import Matrix

LAYERS = {
    "pixels": ["pixels"],
    "hmax": ["c1_0", "c1_3", "c1_7"],
    "resnet18": ["maxpool", "layer2", "layer3", "layer4"],
    "deit_tiny": ["blocks.0", "blocks.5", "blocks.11"],
}
TRUTHS = ("hmax c1_3", "resnet18 layer3", "deit_tiny blocks.5")
SUBJECTS, VOXELS, REPEATS, SIGNAL = 6, 200, 3, 0.35


def candidates(images, layers=LAYERS):
    with tempfile.TemporaryDirectory() as folder:
        for number, image in enumerate(crops(FOR_THE_DEMO, images, 224)):
            image.save(Path(folder, f"{number}.png"), compress_level=1)
        return {
            f"{model} {layer}": values
            for model, names in layers.items()
            for layer, values in striate.activations(model, folder, names).items()
        }


def subject(layer, pooled, random):
    """Its responses, and their signal."""
    units = random.choice(np.flatnonzero(usable_voxels(layer)), (VOXELS, pooled))
    signs = random.choice([-1, 1], units.shape) if pooled > 1 else 1
    signal = zscore((layer[:, units] * signs).sum(axis=2))
    trials = np.tile(signal, (REPEATS, 1))
    trials += random.normal(0, (REPEATS * (1 / SIGNAL - 1)) ** 0.5, trials.shape)
    ids = list(map(str, range(len(layer))))
    return average_repeats(trials, ids * REPEATS, ids), signal


def recover(layers, truth, pooled, metrics=OF_THE_PAPER):
    """A row for each metric. `attainable` is the mean r of the voxels with their true signal."""
    random = np.random.default_rng(0)
    cohort = {str(s): subject(layers[truth], pooled, random) for s in range(SUBJECTS)}
    responses = {name: data.responses for name, (data, _) in cohort.items()}
    scores = striate.score(layers, responses, metrics).pivot_table("score", "metric", "layer")
    rdms = {name: Matrix(1 - np.corrcoef(y)) for name, y in responses.items()}
    reliable = {name: ceiling(data) for name, (data, _) in cohort.items()}
    bounds = pd.concat(
        [ceilings.of_rdms(rdms, chosen_metrics(["rsa"])), ceilings.of_voxels(reliable)]
    )
    attainable = np.mean([zscore(data.responses) * signal for data, signal in cohort.values()])
    table = {
        "winner": scores.idxmax(axis=1),
        "true layer": scores[truth],
        "best other": scores.drop(columns=truth).max(axis=1),
        "attainable": pd.Series(attainable, [x for x in metrics if x != "rsa"]),
    }
    return pd.DataFrame(table).join(bounds.groupby("metric")[["lower", "upper"]].mean())


def main():
    layers = candidates(200)
    for pooled in (1, 50):
        for truth in TRUTHS:
            print(f"\nSimulated from {truth}, {pooled} unit(s) to a voxel")
            table = recover(layers, truth, pooled, [*OF_THE_PAPER, "match_soft"])
            print(table.to_string(float_format="{:.3f}".format, na_rep=""))


if __name__ == "__main__":
    main()
