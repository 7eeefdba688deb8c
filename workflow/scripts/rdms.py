from pathlib import Path

from striate.workflow.job import job, read_stimuli
from striate.config.study import Study
from striate.datasets import open_dataset
from striate.datasets.rdms.stored import save_rdms
from striate.io.files import write_text
from striate.io.hdf5 import content_digest

with job(snakemake):
    dataset = open_dataset(Study(snakemake.config).dataset)
    stimuli = list(read_stimuli(snakemake.input.stimuli))
    save_rdms(Path(snakemake.output[0]), stimuli, dataset.read(snakemake.wildcards.roi, stimuli))
    write_text(snakemake.output.digest, content_digest(Path(snakemake.output[0]), "rdms"))
