from pathlib import Path

from striate.workflow.job import job
from striate.api.folder import RoiFolder
from striate.config.study import Study
from striate.figures.drawing import Drawing
from striate.figures.style import save
from striate.inference.best_layer_details import rdms_of
from striate.inference.matched_units import of_all_voxels
from striate.inference.shown import as_shown

with job(snakemake):
    study = Study(snakemake.config)
    folder = RoiFolder(Path(snakemake.input.summary).parent, study)
    drawing = Drawing(
        title=study.title(snakemake.wildcards.roi),
        reference=study.reference,
        frontier=study.config["frontier"],
        unit_name=study.dataset.unit_name,
        summary=as_shown(folder.table("summary"), study.reference, study.statistics),
        scores=folder.table("scores"),
        beyond=folder.table("beyond"),
        voxels=of_all_voxels(folder.evidence, folder.extractions()),
        degrees=study.dataset.degrees,
        mean_rdm=folder.mean_rdm(),
        model_rdms=rdms_of(folder.evidence),
    )
    for name in snakemake.params.captions:
        save(drawing.figure(name), [folder.path / f"{name}.{kind}" for kind in ("png", "pdf")])
