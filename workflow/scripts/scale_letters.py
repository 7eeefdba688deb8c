from striate.workflow.job import job
from striate.studies.scale import letters, presets, stored

with job(snakemake):
    stimuli = letters.stimuli(presets.folder(snakemake.config["scale"], "hangul"))
    stored.write(snakemake.output.letters, stimuli)
    letters.write_sheet(stimuli["images"]["5°"], snakemake.output.sheet)
