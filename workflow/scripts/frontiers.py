import pandas as pd

from striate.workflow.job import job
from striate.config.study import Study
from striate.figures.frontier import frontier
from striate.figures.style import calling_units, save
from striate.inference.shown import as_shown
from striate.io import tsv

with job(snakemake):
    study, config = Study(snakemake.config), snakemake.config
    tables = [
        as_shown(tsv.read(path), study.reference, study.statistics).assign(roi=roi)
        for roi, path in zip(study.rois, snakemake.input.summaries, strict=True)
    ]
    summary = pd.concat(tables, ignore_index=True)
    title = study.title(", ".join(study.rois))
    with calling_units(study.dataset.unit_name):
        figure = frontier(summary, reference=study.reference, title=title, **config["frontier"])
    save(figure, snakemake.output)
