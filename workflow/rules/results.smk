rule summary:
    input:
        scores=of_all_models(MODEL_SCORES),
        evidence=of_all_models(EVIDENCE),
        ceilings=f"{ROI}/ceilings.tsv",
        gains=[GAINS.format(roi="{roi}", model=x) for x in study.models if study.controls_of(x)],
        descriptions=expand(DESCRIPTION, model=study.zoo),
        data=f"{ROI}/data.tsv",
    output:
        scores=f"{ROI}/scores.tsv",
        summary=f"{ROI}/summary.tsv",
        pairs=f"{ROI}/pairs.tsv",
        beyond=f"{ROI}/beyond.tsv",
        claims=f"{ROI}/claims.tsv",
        ranking=f"{ROI}/ranking.txt",
        settings=f"{ROI}/settings.json",
    log:
        f"{LOGS}/summary/{{roi}}.log",
    benchmark:
        f"{LOGS}/summary/{{roi}}.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(1000),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: origins.summary(),
    script:
        "../scripts/summary.py"


rule voxels:
    input:
        unpack(brain),
        evidence=of_all_models(EVIDENCE),
        extractions=of_all_models(EXTRACTION),
        summary=f"{ROI}/summary.tsv",
    output:
        directory(f"{ROI}/voxels"),
    log:
        f"{LOGS}/voxels/{{roi}}.log",
    benchmark:
        f"{LOGS}/voxels/{{roi}}.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(1500),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: Origin([study.subjects, study.voxel_metrics, study.note]),
    script:
        "../scripts/voxels.py"


rule replication:
    input:
        data=f"{RESULTS}/V1/data.tsv",
        scores=[f"{RESULTS}/V1/scores.tsv"] if "alexnet" in study.models else [],
    output:
        f"{RESULTS}/V1/replication.tsv",
    log:
        f"{LOGS}/replication.log",
    benchmark:
        f"{LOGS}/replication.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(1000),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: Origin({**config, "statistics": None}),
    script:
        "../scripts/replication.py"


rule provenance:
    input:
        stimuli=STIMULI,
        downloads=DOWNLOADS,
        notices=[NOTICES, *brain_notices()],
        extractions=[
            EXTRACTION.format(roi=study.rois[0], model=x, batch=study.batches_of(x)[0])
            for x in study.zoo
        ],
        descriptions=expand(DESCRIPTION, model=study.zoo),
        data=expand(f"{ROI}/data.tsv", roi=study.rois),
        scores=expand(f"{ROI}/scores.tsv", roi=study.rois),
    output:
        f"{RESULTS}/provenance.json",
    log:
        f"{LOGS}/provenance.log",
    benchmark:
        f"{LOGS}/provenance.benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=sizing.growing(1000),
        runtime=sizing.growing(10),
    params:
        origin=lambda wildcards: origins.provenance(),
    script:
        "../scripts/provenance.py"
