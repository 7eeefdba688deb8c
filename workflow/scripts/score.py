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
from striate.metrics import MATRIX_MAKERS, stored_matrices
from striate.metrics.brain import Brain
from striate.metrics.scoring import Scoring

study, model, batch = Study(snakemake.config), snakemake.wildcards.model, snakemake.wildcards.batch
read = stored_matrices.read if study.method_of(batch) in MATRIX_MAKERS else store.read

with job(snakemake), read(snakemake.input.layers) as stored:
    metrics = study.metric_batches[batch]
    recordings = Recordings.load(*brain_files(snakemake.input, study.subjects))
    if recordings.stimuli != stored.stimuli:
        raise InputError(f"{snakemake.input.layers} has other stimuli than the data. {REMAKE}")
    groups = read_record(snakemake.input.groups)["labels"]
    device, settings = study.scoring_device(model, batch), study.scoring_settings(metrics)
    brain = Brain.of(recordings, device, groups=groups, intervals=True, **settings)
    scores = score_model(Scoring(brain, metrics), stored.layers, model, stored.stimuli)
    tsv.write(snakemake.output.scores, scores.table)
    evidence.save(Path(snakemake.output.evidence), stored.stimuli, scores.evidence)
    # Beside the scores, so that it outlives the activations.
    write_record(snakemake.output.extraction, stored.record)
