from striate.workflow.job import job
from striate.config.study import Study
from striate.datasets.catalogue import fetch
from striate.io.files import write_record

with job(snakemake):
    write_record(snakemake.output[0], {"sha256": fetch(Study(snakemake.config).dataset.entry)})
