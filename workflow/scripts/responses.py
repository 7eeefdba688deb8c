from pathlib import Path

from striate.workflow.job import job, log, read_stimuli
from striate.config.study import Study
from striate.errors import collecting_notices
from striate.io.files import write_record, write_text
from striate.io.hdf5 import content_digest

with job(snakemake), collecting_notices() as notices:
    reader, path = Study(snakemake.config).dataset.open(), Path(snakemake.output[0])
    stimuli = list(read_stimuli(snakemake.input.stimuli))
    responses = reader.responses(snakemake.wildcards.subject, snakemake.wildcards.roi, stimuli)
    log.info("%d voxels kept, %d dropped", len(responses.voxels), responses.dropped)
    responses.save(path)
    write_text(snakemake.output.digest, content_digest(path, "responses"))
    write_record(snakemake.output.notices, {"notices": notices})
