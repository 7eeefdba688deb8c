from pathlib import Path

from striate.workflow.job import job
from striate.io.files import write_text
from striate.report.scale import page

with job(snakemake):
    path = Path(snakemake.output[0])
    write_text(path, page(path.parent, snakemake.config))
