from pathlib import Path

from striate.workflow.job import job
from striate.api.folder import RoiFolder
from striate.config.study import Study
from striate.datasets.voxel_maps import write_maps
from striate.inference.best_layer_details import voxel_columns
from striate.inference.matched_units import MAPPED
from striate.io.files import atomic

with job(snakemake), atomic(snakemake.output[0]) as maps:
    study = Study(snakemake.config)
    folder = RoiFolder(Path(snakemake.input.summary).parent, study)
    notes = folder.table("summary").groupby("model")["note"].first().fillna("")
    records, mapped = folder.extractions(), [*study.voxel_metrics, *MAPPED]
    for subject, responses in folder.recordings().responses.items():
        for model, evidence in folder.evidence.items():
            table = voxel_columns(evidence, subject, records[model], study.voxel_metrics)
            labels = {"note": notes[model], "data": study.note}
            write_maps(maps / model, subject, responses, table, mapped, **labels)
