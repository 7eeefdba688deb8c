from pathlib import Path

from striate.workflow.job import brain_files, job
from striate.config.study import Study
from striate.datasets.rdms.stored import save_rdms
from striate.datasets.recordings import Recordings
from striate.io import tsv
from striate.io.files import read_record
from striate.metrics.ceilings import noise_ceilings
from striate.metrics.test_sets import shown

with job(snakemake):
    study = Study(snakemake.config)
    recordings = Recordings.load(*brain_files(snakemake.input, study.subjects))
    groups = read_record(snakemake.input.groups)["labels"]
    table, mean_rdm = noise_ceilings(recordings, study.metrics, groups)
    tsv.write(snakemake.output.ceilings, table.assign(data=study.note))
    stimuli = recordings.stimuli[shown(len(recordings.stimuli))]
    for path in snakemake.output.mean_rdm:
        save_rdms(Path(path), stimuli, {"mean": mean_rdm})
