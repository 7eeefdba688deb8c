from striate.workflow.job import job
from striate.datasets.demo.cohort import simulate
from striate.io.files import atomic

with job(snakemake), atomic(snakemake.output[0]) as partial:
    simulate(partial)
