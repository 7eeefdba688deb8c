from pathlib import Path

from striate.workflow.job import job
from striate.config.study import Study
from striate.extraction.networks import restore
from striate.figures.filters import filters
from striate.figures.style import save

with job(snakemake):
    study, fields = Study(snakemake.config), {}
    for path in map(Path, snakemake.input.weights):
        module = restore(study.recipe(path.stem), path).module
        note = snakemake.config["zoo"][path.stem].get("note")
        name = f"{path.stem} ({note})" if note else path.stem
        fields[name] = [field.numpy(force=True) for field in module.receptive_fields()]
    save(filters(fields), snakemake.output)
