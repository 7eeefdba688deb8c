"""What `beyond` finds where the truth is known.

    python benchmarks/beyond.py [--studies 60]

Two independent sources drive the simulated voxels. The control sees the first of them.
"""

import argparse

import numpy as np
import pandas as pd
import torch

import striate

SUBJECTS, IMAGES, CAUSES, UNITS, VOXELS = 6, 80, 8, 30, 30
TUNING, MIXING = np.random.default_rng(0).normal(size=(2, CAUSES, UNITS))


def study(seed):
    random = np.random.default_rng([1, seed])
    first, second, third = random.normal(size=(3, IMAGES, CAUSES))
    control = first @ TUNING
    mixture = control @ MIXING.T @ MIXING
    models = {
        "control": control,
        "second_source": {"true": second @ TUNING, "unrelated": third @ TUNING},
        "noisy_mixture": mixture / mixture.std() + 0.5 * random.normal(size=mixture.shape),
        "unrelated": {"one": third @ TUNING, "other": random.normal(size=(IMAGES, UNITS))},
    }
    responses = {}
    for subject in range(SUBJECTS):
        signal = np.hstack([first, second]) @ random.normal(size=(2 * CAUSES, VOXELS))
        responses[f"s{subject}"] = signal / signal.std() + random.normal(size=signal.shape)
    settings = {"reference": None, "beyond": ["control"], "metrics": ["rsa", "ridge"], "seed": seed}
    return striate.compare(models, responses, note="simulated", **settings).beyond


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=60)
    torch.set_num_threads(1)
    table = pd.concat(map(study, range(parser.parse_args().studies)), ignore_index=True)
    cell = [table["metric"], table["model"]]
    truth = table["gain"].groupby(cell).transform("mean")  # as near as these studies can tell
    found = {
        "gain": table["gain"],
        "above": table["verdict"] == "above",
        "covered": truth.between(table["ci_low"], table["ci_high"]),
    }
    print(f"Means of simulated studies of {SUBJECTS} subjects and {IMAGES} images")
    print(pd.DataFrame(found).groupby(cell).mean().round(3).to_string())


if __name__ == "__main__":
    main()
