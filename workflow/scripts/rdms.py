from pathlib import Path

from striate.workflow.job import job, read_stimuli
from striate.config.study import Study
from striate.datasets.rdms.stored import save_rdms
from striate.io.files import write_text
from striate.io.hdf5 import content_digest

with job(snakemake):
    reader, path = Study(snakemake.config).dataset.open(), Path(snakemake.output[0])
    stimuli = list(read_stimuli(snakemake.input.stimuli))
    save_rdms(path, stimuli, reader.rdms(snakemake.wildcards.roi, stimuli))
    write_text(snakemake.output.digest, content_digest(path, "rdms"))
