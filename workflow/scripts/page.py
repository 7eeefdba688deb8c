from pathlib import Path

from striate.workflow.job import job
from striate.files import write_text
from striate.report.page import page
from striate.report.scale import section
from striate.workflow.study import Study

with job(snakemake):
    study = Study(snakemake.config)
    write_text(snakemake.output[0], page(study, section(Path(snakemake.params.scale_report))))
