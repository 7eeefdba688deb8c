from pathlib import Path

from striate.workflow.job import job
from striate import tsv
from striate.files import read_record
from striate.overview import overview
from striate.workflow.study import Study

with job(snakemake):
    responses, rdms = (list(map(Path, snakemake.input[name])) for name in ("responses", "rdms"))
    study, groups = Study(snakemake.config), read_record(snakemake.input.groups)
    table = overview(responses, rdms, study.folds, snakemake.config["seed"], **groups)
    tsv.write(snakemake.output[0], table.assign(data=study.note))
