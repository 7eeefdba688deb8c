from pathlib import Path

from striate.workflow.job import job
from striate.config.study import Study
from striate.extraction import store
from striate.io.files import read_record
from striate.metrics import stored_matrices

with job(snakemake), store.read(snakemake.input.layers) as activations:
    model, method = snakemake.wildcards.model, snakemake.wildcards.method
    groups = next((read_record(path)["labels"] for path in snakemake.input.groups), None)
    stored_matrices.write(
        Path(snakemake.output[0]),
        *(method, model, activations.stimuli, activations.layers, activations.record),
        groups=groups,
        **Study(snakemake.config).matrix_settings(model, method),
    )
