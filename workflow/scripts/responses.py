from pathlib import Path

from striate.workflow.job import job, log, read_stimuli
from striate.config.study import Study
from striate.datasets import open_dataset
from striate.io.files import write_text
from striate.io.hdf5 import content_digest

with job(snakemake):
    dataset = open_dataset(Study(snakemake.config).dataset)
    stimuli = list(read_stimuli(snakemake.input.stimuli))
    responses = dataset.responses(snakemake.wildcards.subject, snakemake.wildcards.roi, stimuli)
    log.info("%d voxels kept, %d dropped", len(responses.voxels), responses.dropped)
    responses.save(Path(snakemake.output[0]))
    write_text(snakemake.output.digest, content_digest(Path(snakemake.output[0]), "responses"))
