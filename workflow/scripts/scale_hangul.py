from pathlib import Path

from striate.workflow.job import job
from striate.io import torch_files
from striate.io.files import write_record
from striate.studies.scale.evaluation import on_letters, similarities
from striate.studies.scale.presets import CONTROL

with job(snakemake):
    letters, device = torch_files.read(snakemake.input.letters), snakemake.config["device"]
    r = {Path(x).stem: on_letters(x, letters["images"], device) for x in snakemake.input.weights}
    r[CONTROL] = similarities(lambda pixels: pixels, letters["images"])
    write_record(snakemake.output[0], {"pairs": letters["pairs"], "r": r})
