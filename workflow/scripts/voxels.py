from pathlib import Path

from striate.workflow.job import job
from striate.api.folder import RoiFolder
from striate.config.study import Study
from striate.datasets.voxel_maps import write_maps
from striate.io.files import atomic

with job(snakemake), atomic(snakemake.output[0]) as maps:
    study = Study(snakemake.config)
    folder = RoiFolder(Path(snakemake.input.summary).parent, study)
    notes = folder.table("summary").groupby("model")["note"].first().fillna("")
    for subject, responses in folder.recordings().responses.items():
        for model, evidence in folder.evidence.items():
            scores = {name: evidence[name].voxels[subject] for name in study.voxel_metrics}
            write_maps(maps / model, subject, responses, scores, note=notes[model], data=study.note)
