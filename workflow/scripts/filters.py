from pathlib import Path

from striate.workflow.job import job
from striate.config.study import Study
from striate.extraction.networks import Extractor
from striate.figures.filters import filters
from striate.figures.style import save

with job(snakemake):
    study = Study(snakemake.config)
    weights = zip(study.built_in_models("shows_filters"), snakemake.input.weights, strict=True)
    fields = {
        study.label(model): Extractor.restore(study.recipe(model), Path(path)).filters()
        for model, path in weights
    }
    save(filters(fields), snakemake.output)
