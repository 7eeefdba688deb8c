from pathlib import Path

from striate.workflow.job import brain_files, job
from striate.config.study import Study
from striate.datasets.recordings import Recordings
from striate.errors import InputError
from striate.extraction import store
from striate.inference import evidence
from striate.inference.model_scores import score_model
from striate.io import tsv
from striate.io.files import REMAKE, read_record, write_record
from striate.metrics.brain import Brain
from striate.metrics.scoring import Scoring

with job(snakemake), store.read(snakemake.input.activations) as activations:
    study, model = Study(snakemake.config), snakemake.wildcards.model
    metrics = study.metric_batches[snakemake.wildcards.batch]
    recordings = Recordings.load(*brain_files(snakemake.input, study.subjects))
    if recordings.stimuli != activations.stimuli:
        raise InputError(f"{snakemake.input.activations} has other stimuli than the data. {REMAKE}")
    groups, settings = (
        read_record(snakemake.input.groups)["labels"],
        study.scoring_settings(metrics),
    )
    brain = Brain.of(recordings, study.config["device"], groups=groups, intervals=True, **settings)
    scores = score_model(Scoring(brain, metrics), activations.layers, model, activations.stimuli)
    tsv.write(snakemake.output.scores, scores.table)
    evidence.save(Path(snakemake.output.evidence), activations.stimuli, scores.evidence)
    # Beside the scores, so that it outlives the activations.
    write_record(snakemake.output.extraction, activations.record)
