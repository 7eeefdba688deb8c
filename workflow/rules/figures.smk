rule figures:
    input:
        summary=f"{ROI}/summary.tsv",
        scores=f"{ROI}/scores.tsv",
        beyond=f"{ROI}/beyond.tsv",
        settings=f"{ROI}/settings.json",
        mean_rdm=MEAN_RDM,
        evidence=of_all_models(EVIDENCE),
        extractions=of_all_models(EXTRACTION),
    output:
        [figure_files(ROI, name) for name in FIGURES],
    log:
        f"{LOGS}/figures/{{roi}}.log",
    benchmark:
        f"{LOGS}/figures/{{roi}}.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(2500),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: Origin([captions(study, wildcards.roi), study.dataset.degrees]),
        captions=lambda wildcards: as_rst(captions(study, wildcards.roi)),
        may_write=[f"{ROI}/{name}.{kind}" for name in OF_A_ROI for kind in ("png", "pdf")],
    script:
        "../scripts/figures.py"


rule frontiers:
    input:
        summaries=expand(f"{ROI}/summary.tsv", roi=study.rois),
        settings=expand(f"{ROI}/settings.json", roi=study.rois),
    output:
        figure_files(RESULTS, "frontiers"),
    log:
        f"{LOGS}/frontiers.log",
    benchmark:
        f"{LOGS}/frontiers.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(2500),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: Origin(captions(study)),
        captions=lambda wildcards: as_rst(captions(study)),
    script:
        "../scripts/frontiers.py"


rule filters:
    input:
        weights=ancient(expand(PREPARED, model=study.built_in_models("shows_filters"))),
        identities=expand(IDENTITY, model=study.built_in_models("shows_filters")),
    output:
        figure_files(RESULTS, "filters"),
    log:
        f"{LOGS}/filters.log",
    benchmark:
        f"{LOGS}/filters.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(2500),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: origins.filters(),
        captions=lambda wildcards: as_rst(captions(study)),
    script:
        "../scripts/filters.py"


# The scale study joins the page once it has run, but the page never starts it.
rule page:
    input:
        TABLES,
        PICTURES,
        lambda wildcards: ancient(
            [SCALE_REPORT] if "scale_study" in workflow.dag_settings.targets else []
        ),
    output:
        REPORT,
    log:
        f"{LOGS}/page.log",
    benchmark:
        f"{LOGS}/page.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(1500),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: Origin([templates(), captions(study)], optional=[SCALE_REPORT]),
        scale_report=SCALE_REPORT,
    script:
        "../scripts/page.py"
