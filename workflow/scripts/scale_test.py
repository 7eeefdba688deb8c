from striate.workflow.job import job
from striate.io.files import write_record
from striate.studies.scale import stored
from striate.studies.scale.evaluation import across_scales

with job(snakemake):
    test = stored.read(snakemake.input.digits)["test"]
    record = across_scales(snakemake.input.weights, test, snakemake.config["device"])
    write_record(snakemake.output[0], record)
