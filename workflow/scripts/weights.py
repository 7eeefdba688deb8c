from pathlib import Path

from striate.workflow.job import job
from striate.config.study import Study
from striate.extraction import extractor_for, warn_of_caveat
from striate.io.files import read_record, write_record

with job(snakemake):
    recipe = Study(snakemake.config).recipe(snakemake.wildcards.model)
    model = extractor_for(recipe).obtain(recipe)
    last = Path(f"{snakemake.output.identity}.last")  # a copy, since Snakemake deletes outputs
    identity = model.identify(read_record(last) if last.exists() else None)
    model.save(Path(snakemake.output.weights))
    description = model.describe(identity)
    warn_of_caveat(snakemake.wildcards.model, description)
    write_record(snakemake.output.description, description)
    for path in (last, snakemake.output.identity):
        write_record(path, identity)
