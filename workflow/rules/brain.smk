rule simulate:
    output:
        directory(DEMO_ROOT),
    log:
        "resources/logs/simulate.log",
    benchmark:
        "resources/logs/simulate.benchmark.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **ON_CPU,
        mem_mb=sizing.growing(2000),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: Origin(),
    script:
        "../scripts/simulate.py"


# The files are no outputs, which Snakemake would delete. So every run looks whether they are whole.
rule download:
    output:
        DOWNLOADED,
    log:
        f"{LOGS}/download.log",
    benchmark:
        f"{LOGS}/download.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(500),
        runtime=sizing.growing(120),
    params:
        origin=lambda wildcards: Origin(study.dataset.entry.get("files"), volatile=True),
    script:
        "../scripts/download.py"


# Checks all brain data and images. Later jobs each follow one digest, so that a new subject, say,
# does not concern the models.
rule stimuli:
    input:
        FETCHED,
    output:
        stimuli=STIMULI,
        ids=IDS,
        images=IMAGES,
        groups=GROUPS,
        samples=SAMPLES,
        folds=FOLDS,
        notices=NOTICES,
    log:
        f"{LOGS}/stimuli.log",
    benchmark:
        f"{LOGS}/stimuli.benchmark.tsv"
    localrule: study.dataset.is_remote
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **ON_CPU,
        mem_mb=sizing.growing(2000, lambda input: study.reading_memory()),
        runtime=sizing.growing(60),
    params:
        origin=lambda wildcards: origins.stimuli(STIMULI),
    script:
        "../scripts/stimuli.py"


rule responses:
    input:
        ids=IDS,
        stimuli=ancient(STIMULI),
        fetched=FETCHED,
    output:
        BRAIN,
        digest=BRAIN_DIGEST,
        notices=BRAIN_NOTICES,
    log:
        f"{LOGS}/responses/{{roi}}/{{subject}}.log",
    benchmark:
        f"{LOGS}/responses/{{roi}}/{{subject}}.benchmark.tsv"
    localrule: study.dataset.is_remote
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **ON_CPU,
        mem_mb=sizing.growing(2000, lambda input: study.reading_memory()),
        runtime=sizing.growing(60),
    params:
        origin=lambda wildcards: origins.responses(wildcards.subject, wildcards.roi),
    script:
        "../scripts/responses.py"


rule rdms:
    input:
        ids=IDS,
        stimuli=ancient(STIMULI),
        fetched=FETCHED,
    output:
        RDMS,
        digest=RDMS_DIGEST,
    log:
        f"{LOGS}/rdms/{{roi}}.log",
    benchmark:
        f"{LOGS}/rdms/{{roi}}.benchmark.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **ON_CPU,
        mem_mb=sizing.growing(2000, lambda input: study.reading_memory()),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: origins.responses(None, wildcards.roi),
    script:
        "../scripts/rdms.py"


rule overview:
    input:
        unpack(brain),
        groups=GROUPS,
    output:
        f"{ROI}/data.tsv",
    log:
        f"{LOGS}/overview/{{roi}}.log",
    benchmark:
        f"{LOGS}/overview/{{roi}}.benchmark.tsv"
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(1000, lambda input: 6 * sizing.megabytes(input)),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: Origin([study.subjects, study.folds, config["seed"], study.note]),
    script:
        "../scripts/overview.py"


# Prints what was understood of the data, before any model sees an image.
rule check:
    input:
        data=expand(f"{ROI}/data.tsv", roi=study.rois),
        groups=GROUPS,
        notices=[NOTICES, *brain_notices()],
    output:
        CHECK,
    log:
        f"{LOGS}/check.log",
    benchmark:
        f"{LOGS}/check.benchmark.tsv"
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(1000),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: origins.check(),
    script:
        "../scripts/check.py"
