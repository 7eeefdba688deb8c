from striate.workflow.job import job
from striate.io import tsv
from striate.io.files import read_record
from striate.studies.scale import presets, tables
from striate.studies.scale.claims import Tables, claims

with job(snakemake):
    scale, letters = snakemake.config["scale"], read_record(snakemake.input.letters)
    keys = presets.trainings(scale)
    tests, trainings = (
        dict(zip(keys.values(), map(read_record, paths), strict=True))
        for paths in (snakemake.input.tests, snakemake.input.trainings)
    )
    r = {keys.get(name, (name, scale["seed"])): each for name, each in letters["r"].items()}
    stimuli = presets.letters_note(scale)
    made = {
        "accuracy": tables.accuracy(tests),
        "bands": tables.bands(tests),
        "curves": tables.curves(trainings),
        "hangul": tables.hangul(r).assign(stimuli=stimuli),
        "hangul_trials": tables.trials(r, letters["pairs"]).assign(stimuli=stimuli),
    }
    made["claims"] = claims(Tables(made["accuracy"], made["bands"], made["hangul_trials"]))
    for name, table in made.items():
        tsv.write(snakemake.output[name], table.assign(note=presets.note(scale)))
