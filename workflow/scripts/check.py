from striate.workflow.job import job, read_notices
from striate.config.study import Study
from striate.io import tsv
from striate.io.files import read_record, write_text
from striate.metrics.groups import Groups
from striate.report.check import understood

with job(snakemake):
    study, inputs = Study(snakemake.config), snakemake.input
    data = dict(zip(study.rois, map(tsv.read, inputs.data), strict=True))
    groups = Groups(**read_record(inputs.groups))
    text = understood(study, data, groups, read_notices(inputs.notices))
    write_text(snakemake.output[0], f"{text}\n")
    print(f"\n{text}\n", flush=True)
