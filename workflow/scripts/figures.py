from pathlib import Path

from striate.workflow.job import files, job
from striate.figures.of_roi import draw
from striate.figures.style import save
from striate.workflow.study import Study

with job(snakemake):
    title = Study(snakemake.config).title(snakemake.wildcards.roi)
    folder = Path(snakemake.output[0]).parent
    for name in snakemake.params.captions:
        paths = [folder / f"{name}.{kind}" for kind in ("png", "pdf")]
        save(draw(name, files(snakemake.input), snakemake.config, title), paths)
