from pathlib import Path

from striate.workflow.job import files, job
from striate.config.study import Study
from striate.figures.style import save
from striate.workflow.of_roi import draw

with job(snakemake):
    title = Study(snakemake.config).title(snakemake.wildcards.roi)
    folder = Path(snakemake.output[0]).parent
    for name in snakemake.params.captions:
        paths = [folder / f"{name}.{kind}" for kind in ("png", "pdf")]
        save(draw(name, files(snakemake.input), snakemake.config, title), paths)
