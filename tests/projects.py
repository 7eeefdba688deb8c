"""A small study in a folder of its own, run by real Snakemake."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import yaml
from PIL import Image

import striate
from striate.config import loading as settings
from striate.io import tsv

ROOT = Path(__file__).parents[1]
STIMULI = [f"im{number}" for number in range(1, 16)]
NETWORK = """
from torch import nn


def network(width=4):
    return nn.Sequential(nn.Conv2d(3, width, 5, 2), nn.ReLU(inplace=True), nn.AvgPool2d(3))
"""
NET = {"source": "python", "id": "net.py:network", "weights": "net.pt", "size": 24}


class Project:
    def __init__(self, folder, snakefile=ROOT / "Snakefile"):
        self.folder, self.snakefile = folder, snakefile
        self.env = {}
        self.config = {
            "dataset": "lab",
            "models": ["pixels", "net"],
            "reference": "pixels",
            "beyond": [],  # its jobs would only slow the tests that are not about it
            "metrics": ["rsa"],
            "datasets": {
                "lab": {
                    "kind": "folder",
                    "images": "stimuli",
                    "responses": "brain/{subject}_{roi}.csv",
                    "subjects": ["a", "b"],
                }
            },
            "zoo": {"pixels": {"size": 16}, "net": NET | {"year": 2020, "family": "CNN"}},
        }

    def fill(self):
        for name in ("stimuli", "brain"):
            (self.folder / name).mkdir(parents=True)
        for seed, stimulus in enumerate(STIMULI):
            self.draw(stimulus, seed)
        for seed, name in enumerate(f"{s}_{roi}" for s in "abc" for roi in ("V1", "V2")):
            self.record(name, seed)
        (self.folder / "net.py").write_text(NETWORK)
        self.train("net.pt", 0)
        return self

    def draw(self, stimulus, seed):
        pixels = np.random.default_rng(seed).integers(0, 256, (12, 12, 3), np.uint8)
        Image.fromarray(pixels).save(self.folder / "stimuli" / f"{stimulus}.png")

    def record(self, name, seed):
        values = np.random.default_rng(seed).normal(size=(len(STIMULI), 9)).round(4)
        table = pd.DataFrame(values, pd.Index(STIMULI, name="stimulus")).add_prefix("v")
        table.to_csv(self.folder / "brain" / f"{name}.csv")

    def train(self, name, seed):
        generator = torch.Generator().manual_seed(seed)
        shapes = {"0.weight": (4, 3, 5, 5), "0.bias": (4,)}
        state = {key: torch.randn(shape, generator=generator) for key, shape in shapes.items()}
        torch.save(state, self.folder / name)

    def save_features(self, name, seed):
        values = np.random.default_rng(seed).normal(size=(len(STIMULI), 7))
        np.savez(self.folder / f"{name}.npz", stimulus=STIMULI, layer=values)

    def pretend_a_gpu(self):
        """To the scheduler only. Torch still finds none."""
        (self.folder / "nvidia-smi").touch(mode=0o755)
        self.env["PATH"] = f"{self.folder}{os.pathsep}{os.environ['PATH']}"

    def command(self, *arguments, target="tables"):
        """Without the figures, which take most of a small run, unless the `target` is all."""
        targets = [] if arguments and not str(arguments[0]).startswith("-") else [target]
        return [
            *(sys.executable, "-m", "snakemake", *targets, "--snakefile", self.snakefile),
            *("--configfile", "study.yaml", "--cores", "2", *arguments),
        ]

    def save(self):
        (self.folder / "study.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))

    def run(self, *arguments, target="tables", fails=False, save=True, **options):
        """The jobs that ran, such as extract/net or score/V1/net/rsa."""
        if save:
            self.save()
        before = self.finished()
        result = subprocess.run(
            self.command(*arguments, target=target),
            cwd=self.folder,
            env=os.environ | self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )
        self.output = result.stdout
        assert bool(result.returncode) == fails, self.output
        return {job for job, time in self.finished().items() if before.get(job) != time}

    def finished(self):
        return {
            str(path.relative_to(logs)).removesuffix(".benchmark.tsv"): path.stat().st_mtime_ns
            for logs in self.folder.glob("re*/**/logs")
            for path in logs.rglob("*.benchmark.tsv")
        }

    @property
    def error(self):
        """What the run says last."""
        return self.output.partition("\nError: ")[2] or self.output.removeprefix("Error: ")

    def result(self, name, roi="V1"):
        return self.folder / "results" / self.config["dataset"] / roi / name

    def table(self, name, roi="V1"):
        return tsv.read(self.result(f"{name}.tsv", roi))

    def tables(self):
        rois = self.config.get("rois", ["V1"])
        names = (
            "scores.tsv",
            "summary.tsv",
            "beyond.tsv",
            "data.tsv",
            "claims.tsv",
            "ceilings.tsv",
        )
        return {(roi, name): self.result(name, roi).read_text() for roi in rois for name in names}

    def assert_scores_are_current(self):
        """Against the Python interface, which caches nothing. Call it from inside the folder."""
        config = settings.load(self.config)
        for roi in config["rois"]:
            responses = {
                subject: pd.read_csv(f"brain/{subject}_{roi}.csv", index_col=0).to_numpy("f4")
                for subject in config["datasets"]["lab"]["subjects"]
            }
            expected = {
                model: striate.score(
                    striate.activations(entry, "stimuli", crop=config["crop"]),
                    responses,
                    config["metrics"],
                    folds=config["folds"],
                    near_duplicates=config["near_duplicates"],
                ).set_index(["layer", "metric", "subject"])["score"]
                for model, entry in config["zoo"].items()
            }
            found = self.table("scores", roi).set_index(["model", "layer", "metric", "subject"])
            expected = pd.concat(expected, names=["model"]).sort_index()
            pd.testing.assert_series_equal(found["score"].sort_index(), expected, atol=1e-5)
