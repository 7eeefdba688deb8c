from dataclasses import asdict

from striate.workflow.job import job
from striate.config.study import Study
from striate.io import provenance, tsv
from striate.io.files import read_record, write_record

with job(snakemake):
    study = Study(snakemake.config)
    data = zip(study.rois, map(tsv.read, snakemake.input.data), strict=True)
    extractions, descriptions = (
        map(read_record, snakemake.input[name]) for name in ("extractions", "descriptions")
    )
    # A model's files may have moved, or got new comments, since its activations were made.
    models = {
        model: extraction | description | {"recipe": asdict(study.recipe(model))}
        for model, extraction, description in zip(
            study.models, extractions, descriptions, strict=True
        )
    }
    record = {
        "config": snakemake.config,
        "versions": provenance.versions(),
        "models": models,
        "matrices": {roi: table.set_index("subject")["sha256"].to_dict() for roi, table in data},
        "response_files": provenance.checksums(study.response_files()),
        "images": read_record(snakemake.input.stimuli)["images"],
    }
    write_record(snakemake.output[0], record)
