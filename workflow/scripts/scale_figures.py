from pathlib import Path

from striate.workflow.job import job
from striate.figures.style import save
from striate.io import tsv
from striate.studies.scale.figures import draw

with job(snakemake):
    tables = {name: tsv.read(path) for name, path in snakemake.input.items()}
    for name in snakemake.params.captions:
        paths = [Path(snakemake.output[0]).with_name(f"{name}.{kind}") for kind in ("png", "pdf")]
        save(draw(name, tables, snakemake.config), paths)
