from pathlib import Path

from striate.workflow.job import job
from striate.config.study import Study
from striate.io import tsv
from striate.workflow.stored_ceilings import ceilings_of_files

with job(snakemake):
    study, mean_rdm = Study(snakemake.config), next(map(Path, snakemake.output.mean_rdm), None)
    responses, rdms = (list(map(Path, snakemake.input[name])) for name in ("responses", "rdms"))
    table = ceilings_of_files(responses, rdms, sorted(study.metrics), mean_rdm)
    tsv.write(snakemake.output.ceilings, table.assign(data=study.note))
