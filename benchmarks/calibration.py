"""How often the intervals cover, and how often they and the paper's t-test cry wolf.

    python benchmarks/calibration.py [--minutes 30] [--results calibration.tsv]
                                     [--setting SUBJECTS IMAGES GROUPS] [--worlds …] [--metrics …]
    python benchmarks/calibration.py --release FOLDER   # widths against release 0.2.0's
    python benchmarks/calibration.py --power            # differences found, against rsatoolbox

The studies are simulated by worlds.py, with 15 equally good models, so every significant difference
is an error. Each setting gets the same time under each method. A run adds to its `--results`.
"""

import argparse
import time
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import rivals
import torch
from worlds import DEPTHS, Setting, simulate

from striate.config.loading import DEFAULTS
from striate.inference.best_layer import ALPHA, summarize
from striate.inference.comparisons import Comparison
from striate.inference.model_scores import score_model
from striate.metrics import chosen_metrics
from striate.metrics.brain import Brain
from striate.metrics.scoring import Scoring

SETTING = ["subjects", "images", "groups"]
SETTINGS = [(s, *x) for s, x in product((4, 8, 20), [(80, 0), (80, 20), (500, 0), (500, 50)])]
WORLDS = ["heavy", "unequal", "real", "alike", "varied"]
COVERAGE, FAMILY_WISE = (0.93, 0.975), 0.065  # what is aimed at


def study(setting, seed, metrics, depths=DEPTHS):
    """A row for each metric and each model but the reference."""
    models, responses = simulate(setting, seed, depths)
    options = {"groups": setting.labels, "seed": seed, "device": torch.device("cpu")}
    scoring = Scoring(Brain(responses=responses, intervals=True, **options), metrics)
    found = {name: score_model(scoring, layers, name) for name, layers in models.items()}
    reference, *others = names = list(models)
    described = pd.DataFrame(
        {"model": names}, columns=["model", "year", "family", "note", "series", "step"]
    )
    papers = summarize(pd.concat(table for table, _ in found.values()), described, reference)
    tables = {}
    for metric in scoring.metrics:
        comparison = Comparison({name: x.evidence[metric] for name, x in found.items()}, seed, 0.1)
        own = comparison.own_table(names, pd.DataFrame())
        tables[metric] = (
            comparison.table(reference, others)
            .join(own)
            .assign(
                score=list(map(comparison.score, others)),
                layers=depths[1:],
                some_pair_differs=(comparison.pairs(names)["verdict"] == "above").any(),
            )
        )
    table = pd.concat(tables, names=["metric", "model"])
    table = table.join(papers.set_index(["metric", "model"])["p_bonferroni"]).reset_index()
    return table.assign(**setting._asdict(), seed=seed)


def rates(table, by):
    """One study's intervals are not independent, so sampling errors come from the studies."""
    rows = table.assign(
        coverage=(table["ci_low"] <= 0) & (table["ci_high"] >= 0),
        error=table["p_difference"] < ALPHA,
        paper=table["p_bonferroni"] < ALPHA,
        chance=table["verdict_chance"] == "above",
    )
    studies = rows.groupby(list(dict.fromkeys([*by, "metric", *SETTING, "seed"])))
    errors = studies[["error", "some_pair_differs", "paper", "chance"]].any()
    groups = errors.join(studies["coverage"].mean()).groupby(by)
    means, count = groups.mean(), groups.size()
    # Few studies show their spread poorly. Independent intervals would have the least.
    least = np.sqrt(ALPHA * (1 - ALPHA) / rows.groupby(by).size())
    found = {
        "studies": count,
        "coverage": means["coverage"],
        "coverage ±": np.fmax(groups["coverage"].sem(), least),
        "family-wise": means["error"],
        "of all pairs": means["some_pair_differs"],
        "errors ±": np.sqrt(ALPHA * (1 - ALPHA) / count),
        "the paper's": means["paper"],
        "above chance": means["chance"],
    }
    return pd.DataFrame(found)


def own_coverage(table):
    """Of each model's own score, whose truth is known only as the mean of n such studies.

    A study lies nearer to that mean than to the truth, by √((n − 1) / n).
    """
    cell = [table[key] for key in ["metric", "world", *SETTING]]
    n, mean = (
        table["seed"].groupby(cell).transform("nunique"),
        table["score"].groupby(cell).transform("mean"),
    )
    radius = (table["score_high"] - table["score"]) * np.sqrt((n - 1) / n)
    covered = ((table["score"] - mean).abs() <= radius)[n >= 3]
    by_study = covered.groupby([*cell, table["seed"]]).mean()
    return by_study.groupby("metric").agg(["size", "mean", "sem"])


def is_outside(found, errors):
    """Whether a rate misses its aim by more than so many of its standard errors."""
    beyond = np.maximum(COVERAGE[0] - found["coverage"], found["coverage"] - COVERAGE[1])
    worst = found[["family-wise", "of all pairs"]].max(axis=1)
    too_many = worst - FAMILY_WISE > errors * found["errors ±"]
    return (beyond > errors * found["coverage ±"]) | too_many


def run(path, minutes, settings, worlds, metrics):
    methods = {}
    for name, metric in chosen_metrics(metrics).items():
        methods.setdefault(metric.method, {})[name] = metric
    spent, done = dict.fromkeys(product(settings, methods), 0.0), Counter()
    if path.exists():
        earlier = pd.read_csv(path, sep="\t").drop_duplicates([*SETTING, "method", "seed"])
        for row in earlier.itertuples():
            if (cell := ((row.subjects, row.images, row.groups), row.method)) in spent:
                spent[cell] += row.seconds
                done[cell] += 1
    end = time.monotonic() + 60 * minutes
    while time.monotonic() < end:
        (sizes, method) = cell = min(spent, key=spent.get)
        world = worlds[(done[cell] + settings.index(sizes)) % len(worlds)]
        simulate(setting := Setting(world, *sizes), 0, (1,))  # its features are made only once
        start = time.process_time()
        table = study(setting, done[cell], methods[method])
        seconds = time.process_time() - start
        table = table.assign(method=method, seconds=seconds)
        table.to_csv(path, sep="\t", mode="a", header=not path.exists(), index=False)
        spent[cell] += seconds
        done[cell] += 1


def report(table):
    def show(title, found):
        print(f"\n{title}\n{found.to_string(float_format='{:.1%}'.format)}")

    pooled, each = rates(table, ["metric"]), rates(table, ["metric", *SETTING])
    show("Simulated studies, pooled", pooled.assign(missed=is_outside(pooled, 0)))
    show("By setting; missed by over 3 standard errors", each.assign(missed=is_outside(each, 3)))
    for column in ("world", "subjects", "images"):
        show(f"By {column}", rates(table, ["metric", column]))
    show("By the number of layers", rates(table, ["metric", "layers"]).iloc[:, :3])
    show("Coverage of a model's own score", own_coverage(table))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--results", type=Path, default="calibration.tsv")
    parser.add_argument("--setting", type=int, nargs=3, action="append")
    parser.add_argument("--worlds", nargs="+", default=WORLDS)
    parser.add_argument("--metrics", nargs="+", default=DEFAULTS["metrics"])
    parser.add_argument("--release", type=Path)
    parser.add_argument("--power", action="store_true")
    parser.add_argument("--studies", type=int, default=15, help="for --release and --power")
    options = parser.parse_args()
    torch.set_num_threads(1)
    if options.release:
        rivals.compare_widths(study, options.release, options.studies)
    elif options.power:
        rivals.compare_power(study, options.studies)
    else:
        settings = list(map(tuple, options.setting or SETTINGS))
        run(options.results, options.minutes, settings, options.worlds, options.metrics)
        report(pd.read_csv(options.results, sep="\t"))


if __name__ == "__main__":
    main()
