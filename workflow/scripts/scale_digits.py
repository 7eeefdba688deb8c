from pathlib import Path

from striate.workflow.job import job
from striate.studies.scale import mnist, presets, stored

with job(snakemake):
    scale = snakemake.config["scale"]
    folder = presets.folder(scale, "mnist") or mnist.download(Path("resources/mnist"))
    stored.write(snakemake.output[0], mnist.splits(folder, presets.digit_counts(scale)))
