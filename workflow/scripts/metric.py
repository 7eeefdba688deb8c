from striate.workflow.job import job
from striate.config.study import Study
from striate.io.digests import digest
from striate.io.files import write_text
from striate.io.users_code import code_of, users_modules
from striate.metrics.own import try_metric

with job(snakemake):
    name = snakemake.wildcards.metric
    metric = Study(snakemake.config).metrics[name]
    probes = [f"{score:.9g}" for score in try_metric(name, metric)]
    code = code_of(users_modules(metric.comparison))  # after the probes, which may import more
    function = metric.comparison.rpartition(":")[2]
    write_text(snakemake.output[0], digest([function, metric.matrix, probes, code]))
