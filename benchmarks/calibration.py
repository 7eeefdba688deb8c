"""How often the intervals cover, and how often they and the paper's t-test cry wolf.

    python benchmarks/calibration.py [--studies 400] [--subjects 8] [--images 100] [--groups 25]
                                     [--impartial]

Each study draws new images and new subjects. All layers of all models are equally good, by
symmetry, so every true difference is 0 and every significant one is an error.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import torch

from striate.inference.best_layer import ALPHA, summarize
from striate.inference.comparisons import Comparison
from striate.inference.model_scores import score_model
from striate.metrics import OF_THE_PAPER
from striate.metrics.brain import Brain
from striate.metrics.scoring import Scoring

DEPTHS = {"reference": 1, "shallow": 1, "middle": 4, "deep": 12}
CAUSES, UNITS, VOXELS = 6, 40, 30


def simulate(random, images, subjects, group=None, impartial=False):
    """Every layer sees causes that all share, and as many of its own. The brain sees them all.

    A layer's weights are the same as every other's. Subjects differ in how much they weight each
    layer's own causes. Images of one `group` have half of their causes' variance in common.
    An `impartial` subject favours no layer: each voxel sees one cause, and all layers count alike.
    """
    layers = sum(DEPTHS.values())
    causes = random.normal(size=(1 + layers, images, CAUSES))
    if group is not None:
        causes = (causes + random.normal(size=causes.shape)[:, group]) / 2**0.5
    shared, *own = causes
    weights = np.random.default_rng(0).normal(size=(2 * CAUSES, UNITS))
    views = iter(np.maximum(np.hstack([shared, causes]) @ weights, 0) for causes in own)
    models = {name: {str(i): next(views) for i in range(depth)} for name, depth in DEPTHS.items()}

    def subject():
        gains = [1, *random.lognormal(0, 0 if impartial else 0.2, layers) * (2 / layers) ** 0.5]
        causes = np.hstack([gain * each for gain, each in zip(gains, [shared, *own], strict=True)])
        signal = causes if impartial else causes @ random.normal(size=(causes.shape[1], VOXELS))
        return signal / signal.std() + random.normal(size=signal.shape)

    return models, {f"s{number}": subject() for number in range(subjects)}


def study(seed, images, subjects, metrics, draws, groups=None, impartial=False):
    torch.set_num_threads(1)
    group = np.arange(images) % groups if groups else None
    random = np.random.default_rng([1, seed])
    models, responses = simulate(random, images, subjects, group, impartial)
    brain = Brain(
        responses=responses,
        groups=list(map(str, group)) if groups else None,
        seed=seed,
        intervals=True,
        device=torch.device("cpu"),
    )
    scoring = Scoring(brain, metrics)
    found = {
        name: score_model(scoring, layers, name, draws=draws) for name, layers in models.items()
    }
    scores = pd.concat(table for table, _ in found.values())
    described = pd.DataFrame({"model": list(models)}).assign(
        **dict.fromkeys(["year", "family", "note", "series", "step"])
    )
    summary = summarize(scores, described, "reference").set_index(["metric", "model"])
    intervals = {
        metric: Comparison({name: x[metric] for name, (_, x) in found.items()}, seed, 0.1).table(
            "reference", list(DEPTHS)[1:]
        )
        for metric in scoring.metrics
    }
    table = pd.concat(intervals, names=["metric", "model"]).join(summary)
    # The mean of a model's layers owes nothing to a choice, and shares most of the study's luck.
    means = scores.groupby(["metric", "model"])["score"].mean()
    fair = means - means.xs("reference", level="model")
    return table.assign(study=seed, gain=table["difference"] - fair)


def rates(table):
    table = table.reset_index()
    table["covered"] = (table["ci_low"] <= 0) & (table["ci_high"] >= 0)
    coverage = table.pivot_table("covered", "metric", "model", sort=False).add_prefix("covers, ")
    least = table.groupby(["metric", "study"])[["p_difference", "p_bonferroni"]].min()
    errors = (least < ALPHA).groupby("metric").mean()
    return coverage.join(errors.set_axis(["family-wise error", "the paper's"], axis=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--subjects", type=int, default=8)
    parser.add_argument("--images", type=int, default=100)
    parser.add_argument("--groups", type=int)
    parser.add_argument("--impartial", action="store_true")
    parser.add_argument("--draws", type=int, default=250)
    parser.add_argument("--metrics", nargs="+", default=OF_THE_PAPER)
    parser.add_argument("--workers", type=int, default=2)
    options = vars(parser.parse_args())
    studies, workers = options.pop("studies"), options.pop("workers")
    with ProcessPoolExecutor(workers) as pool:
        table = pd.concat(pool.map(partial(study, **options), range(studies)))
    error = (ALPHA * (1 - ALPHA) / studies) ** 0.5
    print(f"{studies} simulated studies; a rate of 5% has a standard error of {error:.1%}")
    print(rates(table).to_string(float_format="{:.1%}".format))
    spread = table.groupby(["metric", "model"], sort=False)
    ratio = spread["se"].agg(lambda se: (se**2).mean() ** 0.5) / spread["difference"].std()
    print("\nThe estimated standard error, over the true one")
    print(ratio.unstack(sort=False).to_string(float_format="{:.2f}".format))
    gain = spread["gain"].agg(["mean", "sem"]).div(spread["difference"].std(), axis=0)
    print("\nWhat the choice of layers gains over the mean layer, in true standard errors")
    print(
        gain.apply("{0[mean]:+.2f} ± {0[sem]:.2f}".format, axis=1).unstack(sort=False).to_string()
    )


if __name__ == "__main__":
    main()
