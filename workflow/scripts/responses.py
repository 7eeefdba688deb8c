from pathlib import Path

from striate.workflow.job import job, log, read_stimuli
from striate.api.reading import read_responses
from striate.config.study import Study
from striate.errors import collecting_notices
from striate.io.files import write_record, write_text
from striate.io.hdf5 import content_digest

with job(snakemake), collecting_notices() as notices:
    study, path = Study(snakemake.config), Path(snakemake.output[0])
    subject, roi = snakemake.wildcards.subject, snakemake.wildcards.roi
    stimuli = list(read_stimuli(snakemake.input.stimuli))
    responses = read_responses(study, study.dataset.open(), subject, roi, stimuli)
    log.info("%d voxels kept, %d dropped", len(responses.voxels), responses.dropped)
    responses.save(path)
    write_text(snakemake.output.digest, content_digest(path, "responses"))
    write_record(snakemake.output.notices, {"notices": notices})
