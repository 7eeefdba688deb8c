from pathlib import Path

from striate.workflow.job import job
from striate.config.study import Study
from striate.extraction import store
from striate.io import tsv
from striate.io.files import read_record, write_record
from striate.workflow.stored_scores import score_file

with job(snakemake):
    study, family = Study(snakemake.config), snakemake.wildcards.family
    table = score_file(
        Path(snakemake.input.activations),
        *(list(map(Path, snakemake.input[name])) for name in ("responses", "rdms")),
        study.metrics_of(family),
        snakemake.config["device"],
        Path(snakemake.output.evidence),
        groups=read_record(snakemake.input.groups)["groups"],
        **study.settings(family),
    )
    tsv.write(snakemake.output.scores, table)
    # Beside the scores, so that it outlives the activations.
    extraction = store.record_of(Path(snakemake.input.activations))
    write_record(snakemake.output.extraction, extraction)
