from pathlib import Path

from striate.workflow.job import job, read_figures
from striate.api.folder import RoiFolder
from striate.config.study import Study
from striate.io.files import outdated, read_record, write_text
from striate.report import scale
from striate.report.captions import captions
from striate.report.page import page

with job(snakemake):
    study, folder = Study(snakemake.config), Path(snakemake.output[0]).parent
    findings = {roi: RoiFolder(folder / roi, study).findings() for roi in study.rois}
    figures = {roi: read_figures(folder / roi, captions(study, roi)) for roi in study.rois}
    figures[None] = read_figures(folder, captions(study))
    if (scale_report := Path(snakemake.params.scale_report)).exists():
        scale_study = scale.section(scale_report.read_text(encoding="utf-8"))
    else:
        scale_study = scale.OUTDATED if outdated(scale_report).exists() else ""
    provenance = read_record(folder / "provenance.json")
    write_text(snakemake.output[0], page(study, findings, figures, provenance, scale_study))
