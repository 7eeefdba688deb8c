from striate.workflow.job import job, log
from striate.api.reading import grouped_images
from striate.config.study import Study
from striate.errors import collecting_notices
from striate.io.digests import digest
from striate.io.files import write_record, write_text
from striate.metrics.groups import seeded_folds
from striate.metrics.test_sets import seeded_samples

with job(snakemake), collecting_notices() as notices:
    study, config = Study(snakemake.config), snakemake.config
    images, groups = grouped_images(study, study.dataset.open())
    log.info("%d stimuli", len(images))
    write_record(snakemake.output.stimuli, {"images": images})
    write_record(snakemake.output.groups, groups._asdict())
    write_record(snakemake.output.notices, {"notices": notices})
    write_text(snakemake.output.ids, digest(list(images)))
    write_text(snakemake.output.images, digest([(x, images[x]["sha256"]) for x in images]))
    # Another release of NumPy or scikit-learn may draw otherwise from the same seed.
    sample = len(images), groups.labels, config["seed"]
    write_text(snakemake.output.samples, digest(seeded_samples(*sample)))
    write_text(snakemake.output.folds, digest(seeded_folds(*sample, config["folds"])))
