"""HMAX against its direct `conv2d` form, on photographs of 224 px.

    python benchmarks/hmax.py [--images 32] [--repeats 2] [--device cuda]

The direct form runs at each batch size that could be its best; the quickest counts.
Both forms give the whole `c2` and the `s2` layer. Striate's time for `c1` includes the `s1` layer.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from timing import best_time

from striate.compute.devices import full_precision
from striate.io.photographs import FOR_LEARNING, FOR_THE_DEMO, crops
from striate.models.hmax.serre import PROTOTYPES_IN_S2_LAYER, Hmax
from striate.models.hmax.stages import S2_SIDE

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import literal_hmax as literal

BATCH_SIZES = (1, 4, 32)


def photographs(names, count):
    pixels = torch.from_numpy(np.stack(crops(names, count, 224)))
    return pixels.permute(0, 3, 1, 2).contiguous() / 255


def flat(bands):
    return torch.cat([band.flatten(1) for band in bands], dim=1)


def direct_c1(images, batch_size):
    batches = literal.grey(images).split(batch_size)
    return torch.cat([flat(literal.c1_serre(literal.s1_serre(batch))) for batch in batches])


def direct_c2(c1, dictionary, batch_size):
    def c2(bands, prototypes):
        s2 = literal.s2_serre(bands, prototypes.patches)
        for maps in s2:
            torch.nn.functional.adaptive_avg_pool2d(maps[:, :PROTOTYPES_IN_S2_LAYER], S2_SIDE)
        return literal.c2_least(s2)

    batches = zip(*(band.split(batch_size) for band in c1), strict=True)
    return torch.cat([flat(c2(bands, each) for each in dictionary) for bands in batches])


def race(name, ours, direct, repeats):
    seconds, result = best_time(ours, repeats)
    print(f"{name}\n  {'striate':24}{len(result) / seconds:7.1f} images/s")
    times = []
    for batch_size in BATCH_SIZES:
        theirs, expected = best_time(partial(direct, batch_size), repeats)
        times.append(theirs)
        label, difference = f"direct, batches of {batch_size}", (result - expected).abs().max()
        speeds = f"{len(result) / theirs:7.1f} images/s{theirs / seconds:6.1f}×"
        print(f"  {label:24}{speeds}  differs by {difference:.0e}")
    print(f"  {min(times) / seconds:.2g}× as fast as the quickest")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=32)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    images, repeats = photographs(FOR_THE_DEMO, arguments.images), arguments.repeats
    model = Hmax()
    model.learn(photographs(FOR_LEARNING, 12))
    model, images = model.to(arguments.device), images.to(arguments.device)
    c1 = model.run_to_c1(images)
    threads = torch.get_num_threads()
    print(f"{len(images)} images, 8 × 400 prototypes, {threads} threads, on {images.device}")
    race("c1", lambda: flat(model.run_to_c1(images)), partial(direct_c1, images), repeats)
    direct = partial(direct_c2, c1, model.dictionary)
    race("S2 with C2", lambda: model.run_from_c1(c1), direct, repeats)
    seconds, _ = best_time(partial(model, images), repeats)
    print(f"whole model\n  {'striate':24}{len(images) / seconds:7.1f} images/s")


if __name__ == "__main__":
    with torch.no_grad(), full_precision():
        main()
