from striate.studies.scale.captions import captions as scale_captions

SCALE_CAPTIONS = scale_captions(config)
SCALE_TESTS = f"{scale.results}/models/{{model}}.test.json"
SCALE_TRAININGS = f"{scale.results}/models/{{model}}.training.json"
SCALE_SIMILARITIES = f"{scale.results}/models/similarities.json"
SCALE_TABLES = {
    name: f"{scale.results}/{name}.tsv"
    for name in ("accuracy", "bands", "curves", "hangul", "hangul_trials", "claims")
}
SCALE_FIGURES = [f"{scale.results}/{name}.png" for name in SCALE_CAPTIONS]
SCALE_SMALL_JOB = {"mem_mb": sizing.growing(2000), "runtime": sizing.growing(10)}
SCALE_LARGE_JOB = ON_DEVICE | {
    "gpu_jobs": gpu_jobs,
    "mem_mb": sizing.growing(scale.jobs["mem_mb"]),
    "runtime": sizing.growing(scale.jobs["minutes"]),
}


rule scale_study:
    input:
        SCALE_TABLES.values(),
        SCALE_FIGURES,
        SCALE_REPORT,


rule scale_digits:
    output:
        scale.digits,
    log:
        f"{scale.logs}/digits.log",
    benchmark:
        f"{scale.logs}/digits.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SCALE_SMALL_JOB,
    params:
        origin=lambda wildcards: scale.digits_origin(),
    script:
        "../scripts/scale_digits.py"


rule scale_letters:
    output:
        letters=scale.letters,
        sheet=f"{scale.results}/letters.png",
    log:
        f"{scale.logs}/letters.log",
    benchmark:
        f"{scale.logs}/letters.benchmark.tsv"
    priority: 2
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SCALE_SMALL_JOB,
    params:
        origin=lambda wildcards: scale.letters_origin(),
    script:
        "../scripts/scale_letters.py"


# Its checkpoint is no output, since Snakemake deletes those of an unfinished job.
rule scale_train:
    input:
        digits=scale.digits,
    output:
        weights=scale.weights,
        record=SCALE_TRAININGS,
    log:
        f"{scale.logs}/train/{{model}}.log",
    benchmark:
        f"{scale.logs}/train/{{model}}.benchmark.tsv"
    conda:
        ENVIRONMENT
    threads: scale.jobs["threads"]
    resources:
        **SCALE_LARGE_JOB,
    params:
        origin=lambda wildcards: scale.training_origin(wildcards.model),
    script:
        "../scripts/scale_train.py"


rule scale_test:
    input:
        digits=scale.digits,
        weights=scale.weights,
    output:
        SCALE_TESTS,
    log:
        f"{scale.logs}/test/{{model}}.log",
    benchmark:
        f"{scale.logs}/test/{{model}}.benchmark.tsv"
    conda:
        ENVIRONMENT
    threads: scale.jobs["threads"]
    resources:
        **SCALE_LARGE_JOB,
    params:
        origin=lambda wildcards: Origin(),
    script:
        "../scripts/scale_test.py"


rule scale_hangul:
    input:
        letters=scale.letters,
        weights=expand(scale.weights, model=scale.trainings),
    output:
        SCALE_SIMILARITIES,
    log:
        f"{scale.logs}/hangul.log",
    benchmark:
        f"{scale.logs}/hangul.benchmark.tsv"
    conda:
        ENVIRONMENT
    threads: scale.jobs["threads"]
    resources:
        **SCALE_LARGE_JOB,
    params:
        origin=lambda wildcards: Origin(list(scale.trainings)),
    script:
        "../scripts/scale_hangul.py"


rule scale_tables:
    input:
        tests=expand(SCALE_TESTS, model=scale.trainings),
        trainings=expand(SCALE_TRAININGS, model=scale.trainings),
        letters=SCALE_SIMILARITIES,
    output:
        **SCALE_TABLES,
    log:
        f"{scale.logs}/tables.log",
    benchmark:
        f"{scale.logs}/tables.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SCALE_SMALL_JOB,
    params:
        origin=lambda wildcards: scale.tables_origin(),
    script:
        "../scripts/scale_tables.py"


rule scale_figures:
    input:
        **SCALE_TABLES,
    output:
        [
            report(
                path,
                caption=f"../report/scale_{Path(path).stem}.rst",
                category="Scale study",
                labels={"figure": Path(path).stem},
            )
            for path in SCALE_FIGURES
        ],
        [path.removesuffix("png") + "pdf" for path in SCALE_FIGURES],
    log:
        f"{scale.logs}/figures.log",
    benchmark:
        f"{scale.logs}/figures.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SCALE_SMALL_JOB,
    params:
        origin=lambda wildcards: Origin(config["scale"]),
        captions=as_rst(SCALE_CAPTIONS),
    script:
        "../scripts/scale_figures.py"


rule scale_page:
    input:
        SCALE_TABLES["claims"],
        SCALE_FIGURES,
    output:
        SCALE_REPORT,
    log:
        f"{scale.logs}/page.log",
    benchmark:
        f"{scale.logs}/page.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SCALE_SMALL_JOB,
    params:
        origin=lambda wildcards: Origin([templates(), config["scale"]]),
    script:
        "../scripts/scale_page.py"
