from pathlib import Path

from striate.workflow.job import job, read_stimuli
from striate.datasets import open_dataset
from striate.datasets.stored_rdms import save_rdms
from striate.files import write_text
from striate.storage import content_digest
from striate.workflow.study import Study

with job(snakemake):
    dataset = open_dataset(Study(snakemake.config).dataset)
    stimuli = list(read_stimuli(snakemake.input.stimuli))
    save_rdms(Path(snakemake.output[0]), stimuli, dataset.read(snakemake.wildcards.roi, stimuli))
    write_text(snakemake.output.digest, content_digest(Path(snakemake.output[0]), "rdms"))
