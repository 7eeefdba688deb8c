# Tries a user's own metric. Later jobs follow its `identity`: its code, and its scores of probes.
rule metric:
    output:
        USERS_METRIC,
    log:
        "resources/logs/metrics/{metric}.log",
    benchmark:
        "resources/logs/metrics/{metric}.benchmark.tsv"
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(2000),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: origins.metric(wildcards.metric),
    script:
        "../scripts/metric.py"


# This and `score` go before further extraction, so that activations that are not kept can go.
rule matrices:
    input:
        unpack(folds_of_method),
        layers=ACTIVATIONS,
        stimuli=ancient(STIMULI),
    output:
        MATRICES,
    log:
        f"{LOGS}/matrices/{{model}}/{{method}}.log",
    benchmark:
        f"{LOGS}/matrices/{{model}}/{{method}}.benchmark.tsv"
    priority: 1
    conda:
        ENVIRONMENT
    threads: sizing.scoring_threads
    resources:
        **placed(lambda wildcards: study.device_for(wildcards.model)),
        mem_mb=sizing.growing(2500, sizing.scoring_memory),
        runtime=sizing.growing(15, sizing.scoring_time),
    params:
        origin=lambda wildcards: origins.matrices(wildcards.method),
    script:
        "../scripts/matrices.py"


rule score:
    input:
        unpack(brain),
        unpack(needs_of_batch),
        layers=layers_to_score,
        groups=GROUPS,
        samples=SAMPLES,
        stimuli=ancient(STIMULI),
    output:
        scores=MODEL_SCORES,
        evidence=EVIDENCE,
        extraction=EXTRACTION,
    log:
        f"{LOGS}/score/{{roi}}/{{model}}/{{batch}}.log",
    benchmark:
        f"{LOGS}/score/{{roi}}/{{model}}/{{batch}}.benchmark.tsv"
    priority: 1
    conda:
        ENVIRONMENT
    threads: sizing.scoring_threads
    resources:
        **placed(lambda wildcards: study.scoring_device(wildcards.model, wildcards.batch)),
        mem_mb=sizing.growing(2500, sizing.scoring_memory),
        runtime=sizing.growing(15, sizing.scoring_time),
    params:
        origin=lambda wildcards: origins.scores(wildcards.batch),
    script:
        "../scripts/score.py"


# What a model adds to each control, and each control to it.
rule gains:
    input:
        unpack(brain),
        unpack(needs_of_gains),
        groups=GROUPS,
        stimuli=ancient(STIMULI),
    output:
        GAINS,
    log:
        f"{LOGS}/gains/{{roi}}/{{model}}.log",
    benchmark:
        f"{LOGS}/gains/{{roi}}/{{model}}.benchmark.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **ON_CPU,
        mem_mb=sizing.growing(2500, sizing.scoring_memory),
        runtime=sizing.growing(15, sizing.gains_time),
    params:
        origin=lambda wildcards: origins.gains(wildcards.model),
    script:
        "../scripts/gains.py"


rule ceilings:
    input:
        unpack(brain),
        metrics=USERS_METRICS,
        groups=GROUPS,
        stimuli=ancient(STIMULI),
    output:
        ceilings=f"{ROI}/ceilings.tsv",
        mean_rdm=MEAN_RDM,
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
