from striate.workflow.job import job
from striate.io import torch_files
from striate.studies.scale import letters, presets

with job(snakemake):
    stimuli = letters.stimuli(presets.folder(snakemake.config["scale"], "hangul"))
    torch_files.write(snakemake.output.letters, stimuli)
    letters.write_sheet(stimuli["images"]["5°"], snakemake.output.sheet)
