from striate.workflow.job import job
from striate.config.study import Study
from striate.io import tsv
from striate.studies.mendki.replication import replication

with job(snakemake):
    scores = next(
        (tsv.read(path).query("model == 'alexnet'") for path in snakemake.input.scores), None
    )
    table = replication(tsv.read(snakemake.input.data), scores, snakemake.config)
    tsv.write(snakemake.output[0], table.assign(data=Study(snakemake.config).note))
