"""CHMAX's 17-level inference against a plain loop over whole levels, in float32.

    python benchmarks/chmax.py [--repeats 2] [--device cuda]

Each form runs at each batch size that could be its best; the quickest counts. The weights are
random, which does not change the arithmetic.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import torch
from timing import best_time

from striate.compute.devices import full_precision
from striate.models.chmax.network import Chmax
from striate.studies.scale.presets import PRESETS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import literal_chmax as literal

BATCH_SIZES = {"cpu": (4, 32), "paper": (1, 2)}
GPU_BATCH_SIZES = (48, 192)


def in_batches(function, images, batch_size):
    return torch.cat([function(batch) for batch in images.split(batch_size)])


def quickest(function, images, batch_sizes, repeats):
    runs = [best_time(partial(in_batches, function, images, size), repeats) for size in batch_sizes]
    return min(runs, key=lambda run: run[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    repeats, device = options.repeats, options.device
    torch.manual_seed(0)
    print(f"{torch.get_num_threads()} threads, on {device}; ms per image")
    print("| preset | Striate | plain loop | ratio | largest difference |\n|---|---|---|---|---|")
    for preset, sizes in BATCH_SIZES.items():
        sizes = sizes if device == "cpu" else GPU_BATCH_SIZES
        model = Chmax(**PRESETS[preset]["chmax"]["network"]).to(device).eval()
        images = torch.rand(max(sizes), 1, *[PRESETS[preset]["canvas"]] * 2).to(device)
        fast, found = quickest(model.bands, images, sizes, repeats)
        plain, expected = quickest(partial(literal.bands, model), images, sizes, repeats)
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
        times = " | ".join(f"{1000 * seconds / len(images):.3g}" for seconds in (fast, plain))
        print(
            f"| `{preset}` | {times} | {plain / fast:.1f}× | {(found - expected).abs().max():.0e} |"
        )


if __name__ == "__main__":
    with torch.no_grad(), full_precision():
        main()
