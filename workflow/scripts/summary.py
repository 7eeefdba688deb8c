from striate.workflow.job import files, job
from striate.config.study import HMAX_VARIANTS, Study
from striate.io import tsv
from striate.io.files import read_record, write_record, write_text
from striate.report.ranking import ranking
from striate.workflow.summaries import tables

with job(snakemake):
    study, config = Study(snakemake.config), snakemake.config
    records = dict(zip(study.models, map(read_record, snakemake.input.descriptions), strict=True))
    variants = study.built_from(*HMAX_VARIANTS)
    made = tables(files(snakemake.input), records, study.metrics, variants, config)
    failed = {"failed_models": ", ".join(study.failed)} if study.failed else {}
    for name, table in made.items():
        tsv.write(snakemake.output[name], table.assign(data=study.note, **failed))
    write_record(snakemake.output.settings, study.summary_settings())
    text = ranking(made["summary"], config["reference"])
    write_text(snakemake.output.ranking, f"{study.title(snakemake.wildcards.roi)}\n\n{text}\n")
