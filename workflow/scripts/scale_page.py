from pathlib import Path

from striate.workflow.job import job, read_figures
from striate.io import tsv
from striate.io.files import write_text
from striate.report.scale import page
from striate.studies.scale.captions import captions

with job(snakemake):
    path, config = Path(snakemake.output[0]), snakemake.config
    figures = read_figures(path.parent, captions(config))
    write_text(path, page(tsv.read(path.with_name("claims.tsv")), figures, config))
