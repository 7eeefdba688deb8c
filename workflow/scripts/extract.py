import os
from pathlib import Path

from striate.workflow.job import job, read_stimuli
from striate.extraction import extractor_for
from striate.extraction.disk import require_room
from striate.io.files import read_record, require_unchanged
from striate.io.provenance import versions
from striate.workflow.plan import Plan

os.environ["HF_HUB_OFFLINE"] = "1"  # before any import reads it: a node may have no network

with job(snakemake):
    study, images = Plan(snakemake.config), read_stimuli(snakemake.input.stimuli)
    require_room(study.activation_sizes(snakemake.wildcards.model, len(images)))
    recipe = study.recipe(snakemake.wildcards.model)
    model = extractor_for(recipe).restore(recipe, Path(snakemake.input.weights))
    model.require_unchanged(read_record(snakemake.input.identity))
    record = read_record(snakemake.input.description) | {"versions": versions()}
    settings = study.extraction_settings(snakemake.wildcards.model)
    model.extract(images, Path(snakemake.output.activations), record, **settings)
    for image in read_record(snakemake.input.stimuli)["images"].values():
        require_unchanged(image["path"], image["sha256"])
