from pathlib import Path

from striate.workflow.job import job
from striate.io import torch_files
from striate.studies.scale import mnist, presets

with job(snakemake):
    scale = snakemake.config["scale"]
    folder = presets.folder(scale, "mnist") or mnist.download(Path("resources/mnist"))
    torch_files.write(snakemake.output[0], mnist.splits(folder, presets.digit_counts(scale)))
