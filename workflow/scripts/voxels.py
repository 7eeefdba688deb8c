from pathlib import Path

from striate.workflow.job import job
from striate.config.study import Study
from striate.datasets.responses import Responses
from striate.inference import evidence
from striate.io import tsv
from striate.io.files import atomic
from striate.workflow.voxel_maps import write_maps

with job(snakemake), atomic(snakemake.output[0]) as folder:
    study = Study(snakemake.config)
    found = evidence.by_metric(map(Path, snakemake.input.evidence))
    notes = tsv.read(snakemake.input.summary).groupby("model")["note"].first().fillna("")
    for index, path in enumerate(map(Path, snakemake.input.responses)):
        subject = Responses.load(path)
        for model, note in notes.items():
            scores = {name: found[name][model].voxels[index] for name in study.voxel_metrics}
            write_maps(folder / model, path.stem, subject, scores, note=note, data=study.note)
