"""ResNet-50, every block and all four metrics, from image files to scores.tsv at NSD's size.

    python benchmarks/workflow.py [--cores 2] [--device cuda] [--untrained]

The images are crops of photographs and the voxels are noise. It needs 15 GB of temporary files.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import yaml
from metrics import VOXELS
from timing import best_time
from torch.utils.flop_counter import FlopCounterMode

from striate.api.activations import checked_entry
from striate.compute.devices import full_precision
from striate.compute.products import inner_products
from striate.extraction import networks
from striate.io.files import read_record
from striate.io.photographs import FOR_THE_DEMO, crops
from striate.models import loading
from striate.models.recipe import Recipe
from striate.project import ROOT

IMAGES, FOLDS = 515, 5
MODEL = "resnet50"
# timm would start every residual branch at 0, and a block would then only copy the one before.
UNTRAINED = {"pretrained": False, "args": {"zero_init_last": False}}


def write_study(folder, device, changes):
    (folder / "images").mkdir()
    stimuli = {}
    for number, image in enumerate(crops(FOR_THE_DEMO, IMAGES, 425)):
        stimuli[f"im{number}"] = folder / f"images/im{number}.png"
        image.save(stimuli[f"im{number}"], compress_level=1)
    for subject, voxels in enumerate(VOXELS):
        noise = np.random.default_rng(subject).standard_normal((IMAGES, voxels), np.float32)
        np.save(folder / f"{subject}.npy", noise)
    data = {"kind": "folder", "images": "images", "responses": "{subject}.npy", "note": "noise"}
    data |= {"subjects": list(range(len(VOXELS))), "stimuli": list(stimuli)}
    config = {"dataset": "bench", "datasets": {"bench": data}, "device": device}
    config |= {"models": [MODEL], "zoo": {MODEL: changes}, "reference": None, "beyond": []}
    config |= {"metrics": ["rsa", "match_units", "match_voxels", "ridge"]}
    (folder / "striate.yaml").write_text(yaml.safe_dump(config))
    return stimuli


def product_rates(device):
    """FLOP/s in float32, by the library of torch's `@` and by the one that Striate calls."""
    a = torch.randn(4096, 4096, device=device)
    ways = {
        "torch's @": lambda: (a @ a.T)[0, 0].item(),
        "best": lambda: inner_products(a, a)[0, 0].item(),
    }
    with full_precision():
        rates = {name: 2 * len(a) ** 3 / best_time(way, 5)[0] for name, way in ways.items()}
    return rates | {"best": max(rates.values())}


def bare_forward(module, device):
    """FLOP for an image, and images/s at the best batch size."""
    rates = []
    with torch.no_grad(), full_precision():
        with FlopCounterMode(display=False) as counter:
            module(torch.randn(1, 3, 224, 224))
        for size in (4, 8, 32):
            images = torch.randn(size, 3, 224, 224, device=device)
            forward = partial(lambda x: module.to(device)(x).sum().item(), images)
            rates.append(size / best_time(forward, 4)[0])
    return counter.get_total_flops(), max(rates)


def extraction_rate(folder, stimuli, changes, device):
    """Images/s with decoding and HDF5 writes, and with loading the model."""
    recipe = Recipe.of(checked_entry({"like": MODEL, **changes}))
    weights, path = folder / f"resources/weights/{MODEL}.pt", folder / "again.h5"
    settings = {"crop": "none", "degrees": None, "device": device, "batch_size": 32}

    def extract():
        networks.Extractor.restore(recipe, weights).extract(stimuli, path, {}, **settings)

    return IMAGES / best_time(extract, 1)[0]


def write_rate(path, size):
    """Bytes/s of plain writes, which is as fast as a file of activations could be stored."""
    block = np.random.default_rng(0).bytes(2**26)
    with path.open("wb", buffering=0) as file:
        seconds, _ = best_time(lambda: [file.write(block) for _ in range(size // len(block))], 1)
    path.unlink()
    return size / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--untrained", action="store_true", help="needs no download")
    options = parser.parse_args()
    changes = UNTRAINED if options.untrained else {}
    torch.set_num_threads(options.cores)
    model, _ = loading.obtain(Recipe.of(checked_entry({"like": MODEL, **changes})))
    flop, bare = bare_forward(model.module, options.device)
    rates = product_rates(options.device)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stimuli = write_study(folder, options.device, changes)
        command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
        command += ["--cores", str(options.cores), "results/bench/V1/scores.tsv", "--quiet"]
        run = partial(subprocess.run, command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        seconds, _ = best_time(run, 1)

        units = sum(read_record(folder / f"resources/weights/{MODEL}.json")["units"].values())
        matching, one_triangle = 2 * IMAGES * units * sum(VOXELS), IMAGES**2 * units
        necessary = IMAGES * flop + matching + (1 + FOLDS) * one_triangle
        print(f"{units:,} units, {necessary / 1e12:.1f} TFLOP in {seconds:.0f} s")
        for way, rate in rates.items():
            print(f"  {necessary / seconds / rate:.0%} of {rate / 1e9:.0f} GFLOP/s ({way})")
        for path in sorted(folder.rglob("*.benchmark.tsv")):
            job = pd.read_csv(path, sep="\t").iloc[0]
            label = str(path).partition("logs/")[2].removesuffix(".benchmark.tsv")
            print(f"  {label:32}{job['s']:7.1f} s{job['max_rss']:7.0f} MB")

        (folder / f"results/bench/activations/{MODEL}.h5").unlink()
        print(f"bare forward pass: {bare:.1f} images/s")
        for label, layers in {"the last stage": ["layer4", "fc"], "every block": None}.items():
            rate = extraction_rate(folder, stimuli, changes | {"layers": layers}, options.device)
            print(f"  extracting {label}: {rate:.1f} images/s, {rate / bare:.0%}")
        (folder / "again.h5").unlink()
        rate = write_rate(folder / "plain", 4 * IMAGES * units)
        print(f"  plain writes of as many bytes: {rate / 4 / units:.1f} images/s")


if __name__ == "__main__":
    main()
