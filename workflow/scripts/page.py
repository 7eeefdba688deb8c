from pathlib import Path

from striate.workflow.job import job
from striate.config.study import Study
from striate.io.files import write_text
from striate.report.page import page
from striate.report.scale import section

with job(snakemake):
    study = Study(snakemake.config)
    write_text(snakemake.output[0], page(study, section(Path(snakemake.params.scale_report))))
