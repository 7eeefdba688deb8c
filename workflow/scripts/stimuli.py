from striate.workflow.job import job, log
from striate.datasets import open_dataset
from striate.files import write_record, write_text
from striate.stimuli import checked_images, stimulus_groups
from striate.workflow.fingerprints import digest
from striate.workflow.study import Study

with job(snakemake):
    study, config = Study(snakemake.config), snakemake.config
    dataset = open_dataset(study.dataset)
    images = checked_images(dataset, study.rois)
    groups, grouped_by = stimulus_groups(
        dataset, images, study.rois[0], config["near_duplicates"], study.folds, config["seed"]
    )
    log.info("%d stimuli", len(images))
    write_record(snakemake.output.stimuli, {"images": images})
    write_record(snakemake.output.groups, {"groups": groups, "grouped_by": grouped_by})
    write_text(snakemake.output.ids, digest(list(images)))
    write_text(snakemake.output.images, digest([(x, images[x]["sha256"]) for x in images]))
