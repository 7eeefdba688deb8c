from pathlib import Path

from striate.workflow.job import job
from striate.config.study import Study
from striate.inference.overview import overview
from striate.io import tsv
from striate.io.files import read_record

with job(snakemake):
    responses, rdms = (list(map(Path, snakemake.input[name])) for name in ("responses", "rdms"))
    study, groups = Study(snakemake.config), read_record(snakemake.input.groups)
    table = overview(responses, rdms, study.folds, snakemake.config["seed"], **groups)
    tsv.write(snakemake.output[0], table.assign(data=study.note))
