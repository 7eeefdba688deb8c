from striate.workflow.job import job, log
from striate.config.study import Study
from striate.datasets import open_dataset
from striate.datasets.stimuli import checked_images
from striate.inference.bootstrap import seeded_samples
from striate.io.digests import digest
from striate.io.files import write_record, write_text
from striate.metrics.groups import seeded_folds, stimulus_groups

with job(snakemake):
    study, config = Study(snakemake.config), snakemake.config
    dataset = open_dataset(study.dataset)
    images = checked_images(dataset, study.rois)
    settings = {name: config[name] for name in ("near_duplicates", "folds", "seed")}
    groups, grouped_by = stimulus_groups(
        dataset, images, study.rois[0], **settings, needs_folds=bool(study.folds)
    )
    log.info("%d stimuli", len(images))
    write_record(snakemake.output.stimuli, {"images": images})
    write_record(snakemake.output.groups, {"groups": groups, "grouped_by": grouped_by})
    write_text(snakemake.output.ids, digest(list(images)))
    write_text(snakemake.output.images, digest([(x, images[x]["sha256"]) for x in images]))
    # Another release of NumPy or scikit-learn may draw otherwise from the same seed.
    sample = len(images), groups, config["seed"]
    write_text(snakemake.output.samples, digest(seeded_samples(*sample)))
    write_text(snakemake.output.folds, digest(seeded_folds(*sample, config["folds"])))
