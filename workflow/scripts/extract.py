import os
from importlib import import_module
from pathlib import Path

from striate.workflow.job import job, read_stimuli
from striate.config.study import Study
from striate.extraction.disk import require_room
from striate.io.files import read_record, require_unchanged
from striate.io.provenance import versions

os.environ["HF_HUB_OFFLINE"] = "1"  # before any import reads it: a node may have no network

with job(snakemake):
    config, model = snakemake.config, snakemake.wildcards.model
    study, stimuli = Study(config), read_stimuli(snakemake.input.stimuli)
    require_room(study.activation_sizes(model, len(stimuli)))
    import_module(f"striate.{study.extractor(model)}").extract(
        study.recipe(model),
        Path(snakemake.input.weights),
        stimuli,
        Path(snakemake.output.activations),
        read_record(snakemake.input.description) | {"versions": versions()},
        identity=read_record(snakemake.input.identity),
        degrees=study.dataset.get("degrees"),
        **{name: config[name] for name in ("crop", "device", "batch_size")},
    )
    for image in read_record(snakemake.input.stimuli)["images"].values():
        require_unchanged(image["path"], image["sha256"])
