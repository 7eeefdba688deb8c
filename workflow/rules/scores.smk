# Before further extraction, so that activations that are not kept can go.
rule score:
    input:
        unpack(brain),
        activations=ACTIVATIONS,
        groups=GROUPS,
        samples=SAMPLES,
        folds=lambda wildcards: [FOLDS] if "folds" in study.settings(wildcards.family) else [],
        stimuli=ancient(STIMULI),
    output:
        scores=MODEL_SCORES,
        evidence=EVIDENCE,
        extraction=EXTRACTION,
    log:
        f"{LOGS}/score/{{roi}}/{{model}}/{{family}}.log",
    benchmark:
        f"{LOGS}/score/{{roi}}/{{model}}/{{family}}.benchmark.tsv"
    priority: 1
    conda:
        ENVIRONMENT
    threads: sizing.scoring_threads
    resources:
        **ON_DEVICE,
        gpu_jobs=gpu_jobs,
        mem_mb=sizing.growing(2500, sizing.scoring_memory),
        runtime=sizing.growing(15, sizing.scoring_time),
    params:
        origin=lambda wildcards: origins.scores(wildcards.family),
    script:
        "../scripts/score.py"


rule ceilings:
    input:
        unpack(brain),
        stimuli=ancient(STIMULI),
    output:
        ceilings=f"{ROI}/ceilings.tsv",
        mean_rdm=[f"{ROI}/mean_rdm.h5"] * ("rdms" in FIGURES),
    log:
        f"{LOGS}/ceilings/{{roi}}.log",
    benchmark:
        f"{LOGS}/ceilings/{{roi}}.benchmark.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **ON_CPU,
        mem_mb=sizing.growing(2500, sizing.scoring_memory),
        runtime=sizing.growing(60),
    params:
        origin=lambda wildcards: origins.ceilings(),
    script:
        "../scripts/ceilings.py"
