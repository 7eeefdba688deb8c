from striate.workflow.job import brain_files, job
from striate.config.study import Study
from striate.datasets.recordings import Recordings
from striate.inference.overview import overview
from striate.io import tsv
from striate.io.files import read_record
from striate.metrics.groups import Groups

with job(snakemake):
    study, groups = Study(snakemake.config), Groups(**read_record(snakemake.input.groups))
    recordings = Recordings.load(*brain_files(snakemake.input, study.subjects))
    table = overview(recordings, groups, study.folds, study.config["seed"])
    tsv.write(snakemake.output[0], table.assign(data=study.note))
