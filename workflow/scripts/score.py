from pathlib import Path

from striate.workflow.job import job
from striate import activation_file, tsv
from striate.files import read_record, write_record
from striate.stored_scores import score_file
from striate.workflow.study import Study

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
    extraction = activation_file.record_of(Path(snakemake.input.activations))
    write_record(snakemake.output.extraction, extraction)
