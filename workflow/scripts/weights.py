from importlib import import_module
from pathlib import Path

from striate.workflow.job import job, log
from striate.config.study import Study
from striate.io.files import read_record, write_record

with job(snakemake):
    study, model = Study(snakemake.config), snakemake.wildcards.model
    extractor = import_module(f"striate.{study.extractor(model)}")
    last = Path(f"{snakemake.output.identity}.last")  # a copy, since Snakemake deletes outputs
    description, identity = extractor.prepare(
        study.recipe(model),
        Path(snakemake.output.weights),
        read_record(last) if last.exists() else None,
    )
    if description["note"]:
        log.warning(
            "'%s' has %s. If it should not, give it `weights:`.", model, description["note"]
        )
    write_record(snakemake.output.description, description)
    for path in (last, snakemake.output.identity):
        write_record(path, identity)
