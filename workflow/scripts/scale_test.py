from striate.workflow.job import job
from striate.io import torch_files
from striate.io.files import write_record
from striate.studies.scale.evaluation import across_scales

with job(snakemake):
    test = torch_files.read(snakemake.input.digits)["test"]
    record = across_scales(snakemake.input.weights, test, snakemake.config["device"])
    write_record(snakemake.output[0], record)
