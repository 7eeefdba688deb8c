from striate.workflow.job import job, read_notices
from striate.config.study import Study
from striate.errors import collecting_notices
from striate.extraction import warn_of_caveat
from striate.io import tsv
from striate.io.files import read_record, write_record
from striate.report.provenance import provenance

with job(snakemake):
    study, inputs = Study(snakemake.config), snakemake.input
    data = dict(zip(study.rois, map(tsv.read, inputs.data), strict=True))
    # A model's files may have got new comments since its activations were made.
    files = zip(study.zoo, inputs.extractions, inputs.descriptions, strict=True)
    models = {model: read_record(then) | read_record(now) for model, then, now in files}
    with collecting_notices() as caveats:
        for model, description in models.items():
            warn_of_caveat(model, description)
    notices = [*read_notices(inputs.notices), *caveats]
    record = provenance(study, models, data, read_record(inputs.stimuli)["images"], notices)
    write_record(snakemake.output[0], record)
