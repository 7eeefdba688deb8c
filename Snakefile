from snakemake.utils import min_version

min_version("9.17")


include: "workflow/rules/common.smk"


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
        [scale.digits if study.trained_here(x) else PREPARED.format(model=x) for x in study.models],
        [BRAIN.format(roi=roi, subject=name) for roi in study.rois for name in study.subjects]
        if study.is_remote
        else [],


include: "workflow/rules/brain.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/scores.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/scale.smk"


onsuccess:
    print_results()
    scale.print_verdicts(since=STARTED)


onerror:
    print_errors()
