"""For calibration.py: the same simulated studies, judged by release 0.2.0 and by rsatoolbox."""

import os
import subprocess
import sys
from io import StringIO
from unittest import mock

import numpy as np
import pandas as pd
from scipy import stats
from worlds import Setting, simulate

FOR_WIDTHS, METRICS = Setting("alike", 8, 80), ["rsa", "ridge"]
FOR_POWER, DEPTHS_FOR_POWER = Setting("graded", 8, 60), (1, 1, 1, 1)
DRAWS = 250  # of their bootstraps


def compare_widths(study, release, studies):
    """The release runs this file in a process of its own."""
    printed = subprocess.run(
        [sys.executable, __file__, str(studies)],
        env=os.environ | {"PYTHONPATH": str(release / "src")},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    theirs = pd.read_csv(StringIO(printed.stdout))
    ours = pd.concat(study(FOR_WIDTHS, seed, METRICS) for seed in range(studies))
    now, then = (
        (x["family_high"] - x["family_low"]).groupby([x["metric"], x["seed"]]).mean()
        for x in (ours.reset_index(), theirs)
    )
    print(f"Family-wise intervals over the release's, in {studies} simulated studies: {FOR_WIDTHS}")
    print(
        (now / then).groupby("metric").agg(["mean", "sem"]).to_string(float_format="{:.1%}".format)
    )


def by_the_release(seed):
    import torch
    from striate.scoring import Scoring

    from striate.inference import Comparison
    from striate.metrics.brain import Brain

    torch.set_num_threads(1)
    models, responses = simulate(FOR_WIDTHS, seed)
    brain = Brain(responses=responses, seed=seed, intervals=True, device=torch.device("cpu"))
    scoring, (reference, *others) = Scoring(brain, METRICS, DRAWS), models
    found = {name: scoring(layers)[1] for name, layers in models.items()}
    for metric in METRICS:
        comparison = Comparison({name: each[metric] for name, each in found.items()}, seed, 0.1)
        yield comparison.table(reference, others).assign(metric=metric, seed=seed)


def compare_power(study, studies):
    """Every model is truly below the reference."""
    tables = []
    for seed in range(studies):
        ours, p = study(FOR_POWER, seed, ["rsa"], DEPTHS_FOR_POWER), by_rsatoolbox(seed)
        found = {
            ("each at 5%", "Striate"): ours["ci_high"] < 0,
            ("each at 5%", "rsatoolbox"): p < 0.05,
            ("family-wise", "Striate"): ours["verdict"] == "below",
            ("family-wise", "rsatoolbox"): p * len(p) < 0.05,
        }
        tables.append(pd.DataFrame(found).mean())
    shares = pd.DataFrame(tables)
    for level in ("each at 5%", "family-wise"):
        shares[level, "lead"] = shares[level, "Striate"] - shares[level, "rsatoolbox"]
    print(f"True differences found in {studies} simulated studies: {FOR_POWER}")
    print(shares.agg(["mean", "sem"]).T.sort_index().to_string(float_format="{:.1%}".format))


def by_rsatoolbox(seed):
    """The two-sided p of each model that scores below the reference, and 1 for the others."""
    from rsatoolbox.inference import eval_dual_bootstrap, evaluate
    from rsatoolbox.model import ModelFixed
    from rsatoolbox.rdm import RDMs

    models, responses = simulate(FOR_POWER, seed, DEPTHS_FOR_POWER)
    data = RDMs(np.array([1 - np.corrcoef(y) for y in responses.values()]))
    fixed = [ModelFixed(name, RDMs(1 - np.corrcoef(x["0"])[None])) for name, x in models.items()]
    np.random.seed(seed)  # noqa: NPY002
    with mock.patch.object(evaluate, "boot_noise_ceiling", return_value=(0, 0)):  # slow, and unused
        result = eval_dual_bootstrap(fixed, data, "kendall", N=DRAWS)
    reference, *others = result.get_means()
    t = (reference - np.array(others)) / np.sqrt(result.diff_var[: len(others)])
    return np.minimum(2 * stats.t.sf(t, result.dof), 1)


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]))
    pd.concat(table for seed in seeds for table in by_the_release(seed)).to_csv(sys.stdout)
