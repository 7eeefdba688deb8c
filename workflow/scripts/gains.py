from pathlib import Path

from striate.workflow.job import brain_files, job
from striate.api.folder import RoiFolder
from striate.api.gains import gains_of
from striate.config.study import Study
from striate.datasets.recordings import Recordings
from striate.inference import stored_gains
from striate.inference.gains import Gains
from striate.io.files import read_record
from striate.metrics.brain import Brain

with job(snakemake):
    study, model = Study(snakemake.config), snakemake.wildcards.model
    folder = RoiFolder(Path(snakemake.output[0]).parents[1], study)
    recordings = Recordings.load(*brain_files(snakemake.input, study.subjects))
    groups = read_record(snakemake.input.groups)["labels"]
    settings = study.scoring_settings(study.gain_metrics)
    brain = Brain.of(recordings, "cpu", groups=groups, intervals=True, **settings)
    names = [model, *study.controls_of(model)]
    evidence = {name: folder.evidence_of(name, study.gain_methods) for name in names}
    gains = gains_of(model, study, Gains(brain, study.gain_metrics), evidence, folder.matrices)
    stored_gains.save(Path(snakemake.output[0]), recordings.stimuli, gains)
