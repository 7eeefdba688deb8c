from pathlib import Path

from striate.workflow.job import job
from striate.api.folder import RoiFolder
from striate.io import tsv
from striate.io.files import read_record, write_record, write_text
from striate.report.findings import Findings, as_text
from striate.workflow.plan import Plan

with job(snakemake):
    study = Plan(snakemake.config)
    folder = RoiFolder(Path(snakemake.output.summary).parent, study)
    described = dict(zip(study.zoo, map(read_record, snakemake.input.descriptions), strict=True))
    ceilings, data = folder.table("ceilings"), folder.table("data")
    findings = Findings.of(study, folder.model_scores(), folder.gains(), described, ceilings, data)
    for name in ("scores", "summary", "pairs", "beyond", "claims"):
        tsv.write(snakemake.output[name], getattr(findings, name))
    write_record(snakemake.output.settings, study.summary_settings())
    write_text(snakemake.output.ranking, as_text(findings, study, snakemake.wildcards.roi) + "\n")
