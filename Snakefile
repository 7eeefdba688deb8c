from snakemake.utils import min_version

min_version("9.17")


include: "workflow/rules/common.smk"
include: "workflow/rules/reruns.smk"
include: "workflow/rules/starts.smk"


rule all:
    default_target: True
    input:
        TABLES,
        PICTURES,
        MAPS,
        REPORT,


# The numbers alone, without waiting for the figures.
rule tables:
    input:
        TABLES,


# All that needs a network. After this target, the run needs none.
rule fetch:
    input:
        [scale.digits if study.trained_here(x) else PREPARED.format(model=x) for x in study.zoo],
        [BRAIN.format(roi=roi, subject=name) for roi in study.rois for name in study.subjects]
        if study.dataset.is_remote
        else DOWNLOADS,


include: "workflow/rules/brain.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/scores.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/scale.smk"


onstart:
    # A job on a cluster reads the config when it starts, by which time the files may be edited.
    os.environ.update({} if workflow.local_exec else unfinished.handed_on(config))


onsuccess:
    print_results()
    print_notes()
    scale.print_verdicts(since=STARTED)


onerror:
    report_the_finished_models()
    print_notes()
    print_errors()
