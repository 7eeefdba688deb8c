"""What the scale study's networks take to train and to test, a batch at a time.

    python benchmarks/scale.py [--preset paper] [--device cuda] [--steps 20]

The digits are noise and the weights random, which does not change the arithmetic. The totals
multiply these times by the preset's numbers of batches.
"""

import argparse
from functools import partial

import torch
from timing import best_time

from striate.compute.devices import full_precision
from striate.config import loading
from striate.studies.scale import presets
from striate.studies.scale.architectures import batches, build
from striate.studies.scale.training import Descent

RUNS = ("chmax", "enn", "vgg16_0.5-8", "resnet50_0.5-8", "hmax", "hmax_pyramid")


def noise(count):
    return torch.randint(256, (count, 28, 28), dtype=torch.uint8), torch.arange(count) % 10


def measure(setup, device, steps):
    """Seconds for a step of training, and for a batch in validation and in the test."""
    network = build(setup).to(device)
    count = max(steps // 5, 1)
    digits = {"train": noise(50_000), "validation": noise(count * setup.batch_size)}
    images = partial(batches, digits["validation"][0], setup.scales, setup, device)

    @torch.no_grad()
    def test():
        return list(map(network.eval(), images()))

    if (
        setup.architecture in presets.IMPRINTED
    ):  # takes no steps, and sees its digits as in the test
        network.imprint(next(images()))
        batch = best_time(test, 2)[0] / count
        return batch, batch, batch
    descent = Descent(network, setup, digits, device)
    step = best_time(lambda: list(map(descent.step, range(steps))), 2)[0] / steps
    validation = best_time(partial(descent.check, steps, 0), 2)[0] / count
    return step, validation, best_time(test, 2)[0] / count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="cpu", choices=presets.PRESETS)
    parser.add_argument("--device", type=torch.device, default="cpu")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--models", nargs="+", default=RUNS, choices=presets.MODELS)
    options = parser.parse_args()
    scale = loading.load({"scale": {"preset": options.preset}})["scale"]
    digits, on_gpu = presets.digit_counts(scale), options.device.type == "cuda"
    print(f"{'':16}{'ms for a batch':>27}{'minutes in all':>27}")
    print(f"{'':16}" + f"{'training':>10}{'validation':>11}{'test':>6}" * 2)
    for run in options.models:
        setup = presets.setup(scale, run)
        if on_gpu:
            torch.cuda.reset_peak_memory_stats()
        step, validation, test = measure(setup, options.device, options.steps)
        checks = setup.checks if setup.steps else 1
        totals = (
            step * (setup.steps or setup.images / setup.batch_size),
            validation * checks * digits["validation"] / setup.batch_size,
            test * len(presets.SCALES) * digits["test"] / setup.batch_size,
        )
        row = "{:10.1f}{:11.1f}{:6.1f}".format
        line = run.ljust(16) + row(1000 * step, 1000 * validation, 1000 * test)
        line += row(*(seconds / 60 for seconds in totals))
        if on_gpu:
            line += f"{torch.cuda.max_memory_allocated() / 1e9:7.1f} GB on the GPU"
        print(line, flush=True)


if __name__ == "__main__":
    with full_precision():
        main()
