# Downloads or learns a model's weights and tries the model, where there is a network.
# Later jobs follow its `identity`, which tells what the model is once built.
rule weights:
    input:
        trained=lambda wildcards: study.trained_here(wildcards.model),
        first_step=lambda wildcards: expand(IDENTITY, model=origins.first_step(wildcards.model)),
    output:
        weights=PREPARED,
        description=DESCRIPTION,
        identity=IDENTITY,
    log:
        "resources/logs/weights/{model}.log",
    benchmark:
        "resources/logs/weights/{model}.benchmark.tsv"
    priority: 2
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(5000),
        runtime=sizing.growing(30),
    params:
        origin=lambda wildcards: origins.weights(wildcards.model),
    script:
        "../scripts/weights.py"


# It waits for the brain data, which may be faulty, or show that the scores are current.
rule extract:
    input:
        identity=IDENTITY,
        images=IMAGES,
        stimuli=ancient(STIMULI),
        weights=ancient(PREPARED),
        description=ancient(DESCRIPTION),
        brain=ancient([*all_brain_data(), CHECK]),
        metrics=ancient(USERS_METRICS),
    output:
        activations=ACTIVATIONS if config["keep_activations"] else temp(ACTIVATIONS),
    log:
        f"{LOGS}/extract/{{model}}.log",
    benchmark:
        f"{LOGS}/extract/{{model}}.benchmark.tsv"
    conda:
        ENVIRONMENT
    threads: sizing.MOST_THREADS
    resources:
        **placed(lambda wildcards: study.extraction_device(wildcards.model)),
        mem_mb=sizing.growing(5000, sizing.extraction_memory),
        runtime=sizing.growing(15, sizing.extraction_time),
    params:
        origin=lambda wildcards: origins.activations(wildcards.model),
    script:
        "../scripts/extract.py"
