import os
import sys
import time
from pathlib import Path

# A checkout and its jobs run its own library, whichever is installed.
SOURCE = Path(str(workflow.current_basedir.get_path_or_uri(secret_free=True))).parents[1] / "src"
if (SOURCE / "striate").is_dir():
    sys.path.insert(0, str(SOURCE))
    os.environ.update(
        PYTHONPATH=os.pathsep.join(filter(None, [str(SOURCE), os.getenv("PYTHONPATH")]))
    )

from striate.config import loading
from striate.datasets.kinds import DEMO_ROOT
from striate.errors import InputError
from striate.io.files import sha256
from striate.metrics import MATRIX_MAKERS, METHODS
from striate.project import FOLDER_CONFIG, PACKAGE
from striate.report.captions import OF_A_ROI, as_rst, captions, figures
from striate.workflow import sizing, unfinished
from striate.workflow.job import messages
from striate.workflow.ledger import Origin
from striate.workflow.origins import Origins
from striate.workflow.plan import DESCRIPTION, Plan
from striate.workflow.scale import ScalePlan

STARTED = time.time()

# Jobs free and allocate the same large arrays all the time. This has glibc keep the pages.
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**30))
os.environ.setdefault("MALLOC_TOP_PAD_", str(2**26))


def checked_config(given):
    for path in workflow.configfiles:
        loading.read(Path(path))  # for its checks, which Snakemake lacks
    if not workflow.configfiles and FOLDER_CONFIG.exists():
        given = loading.merged([loading.read(FOLDER_CONFIG), given])
    return loading.load(given, workflow.config_settings.config)


try:
    config = unfinished.received() or checked_config(config)
    study = Plan(config)
    origins = Origins(study)
    scale = ScalePlan(config["scale"])
except InputError as error:
    sys.exit(f"Error: {error}")

if study.left_out() and workflow.is_main_process and not study.failed:
    print(study.left_out(), file=sys.stderr)

if workflow.global_resources.get("gpu_jobs").value is None:
    workflow.register_resource("gpu_jobs", 1)

RESULTS = study.results
LOGS = f"{RESULTS}/logs"
ENVIRONMENT = "../../envs/striate.yaml"
# Beside the downloads that it points to: if those are deleted, so is it, and both come back.
STIMULI = f"resources/stimuli/{study.name}/list.json"
GROUPS = f"resources/stimuli/{study.name}/groups.json"
IDS, IMAGES, SAMPLES, FOLDS = (
    f"resources/stimuli/{study.name}/{name}.digest"
    for name in ("ids", "images", "samples", "folds")
)
NOTICES = f"resources/stimuli/{study.name}/notices.json"
DOWNLOADED = f"resources/stimuli/{study.name}/downloads.json"
DOWNLOADS = [DOWNLOADED] if "files" in study.dataset.entry else []
FETCHED = [study.dataset.simulated_in] if study.dataset.simulated_in else DOWNLOADS
USERS_METRIC = "resources/metrics/{metric}.identity"
USERS_METRICS = expand(USERS_METRIC, metric=study.users_metrics)
PREPARED = "resources/weights/{model}.pt"
IDENTITY = "resources/weights/{model}.identity"
ACTIVATIONS = f"{study.activations}/{{model}}.h5"
MATRICES = f"{RESULTS}/matrices/{{model}}/{{method}}.h5"
ROI = f"{RESULTS}/{{roi}}"
BRAIN = f"{ROI}/responses/{{subject}}.h5"
RDMS = f"{ROI}/rdms.h5"
BRAIN_DIGEST = f"resources/stimuli/{study.name}/{{roi}}/responses/{{subject}}.digest"
BRAIN_NOTICES = f"resources/stimuli/{study.name}/{{roi}}/responses/{{subject}}.notices.json"
RDMS_DIGEST = f"resources/stimuli/{study.name}/{{roi}}/rdms.digest"
MODEL_SCORES = f"{ROI}/scores/{{model}}/{{batch}}.tsv"
EVIDENCE = f"{ROI}/scores/{{model}}/{{batch}}.h5"
EXTRACTION = f"{ROI}/scores/{{model}}/{{batch}}.json"
GAINS = f"{ROI}/gains/{{model}}.h5"
FIGURES = [name for name in figures(study) if name in OF_A_ROI]
STUDY_FIGURES = [name for name in figures(study) if name not in OF_A_ROI]
MEAN_RDM = [f"{ROI}/mean_rdm.h5"] if "rdms" in FIGURES else []
CHECK = f"{RESULTS}/check.txt"
REPORT = f"{RESULTS}/report.html"
SCALE_REPORT = f"{scale.results}/report.html"

TABLES = [
    expand(
        f"{ROI}/{{table}}.tsv",
        roi=study.rois,
        table=["scores", "summary", "pairs", "beyond", "claims", "data"],
    ),
    expand(f"{ROI}/ranking.txt", roi=study.rois),
    [f"{RESULTS}/V1/replication.tsv"] if study.dataset.is_the_papers and "V1" in study.rois else [],
    f"{RESULTS}/provenance.json",
    CHECK,
]
PICTURES = [
    expand(f"{ROI}/{{figure}}.png", roi=study.rois, figure=FIGURES),
    expand(f"{RESULTS}/{{figure}}.png", figure=STUDY_FIGURES),
]
MAPS = expand(f"{ROI}/voxels", roi=study.rois) if study.voxel_metrics else []

ON_CPU = {
    "slurm_account": config["slurm"]["account"],
    "slurm_partition": config["slurm"]["partition"],
}
ON_CPU = {name: str(value) for name, value in ON_CPU.items() if value is not None}
ON_DEVICE = dict(ON_CPU)
if config["device"].startswith("cuda"):
    ON_DEVICE["gpu"] = 1
    if config["slurm"]["gpu_partition"]:
        ON_DEVICE["slurm_partition"] = config["slurm"]["gpu_partition"]


wildcard_constraints:
    model=r"[^/]+",
    roi=r"[^/]+",
    subject=r"[^/]+",
    batch=r"[^/]+",
    method=r"[^/]+",
    metric=r"[^/]+",


def gpu_jobs(wildcards):
    """Jobs on one machine take turns at its GPU. A cluster gives each its own."""
    return int(study.may_use_gpu and workflow.local_exec)


def placed(device_of):
    """The resources of a rule whose jobs each have a device. Those for the CPU ask for no GPU."""

    def resource(name):
        def of_job(wildcards):
            if device_of(wildcards) == "cpu":
                return (ON_CPU | {"gpu_jobs": 0}).get(name)
            return (ON_DEVICE | {"gpu_jobs": gpu_jobs(wildcards)})[name]

        return of_job

    return {name: resource(name) for name in [*ON_DEVICE, "gpu_jobs"]}


def layers_to_score(wildcards):
    method = study.method_of(wildcards.batch)
    path = MATRICES if method in MATRIX_MAKERS else ACTIVATIONS
    return path.format(model=wildcards.model, method=method)


def folds_of_method(wildcards):
    has_folds = "folds" in METHODS[wildcards.method]
    return {"folds": [FOLDS], "groups": ancient([GROUPS])} if has_folds else {"groups": []}


def templates():
    return list(map(sha256, sorted((PACKAGE / "report").glob("*.html"))))


def brain(wildcards):
    return brain_files(wildcards.roi)


def brain_files(roi):
    """One ROI's files, and the digests of their values, which are what counts."""
    names = {"roi": roi, "subject": study.subjects}
    if not study.dataset.has_voxels:
        rdms, digests = ([each.format(**names)] for each in (RDMS, RDMS_DIGEST))
        return {"responses": [], "rdms": ancient(rdms), "digests": digests}
    responses, digests = (expand(each, **names) for each in (BRAIN, BRAIN_DIGEST))
    return {"responses": ancient(responses), "rdms": [], "digests": digests}


def all_brain_data():
    rois = map(brain_files, study.rois)
    return [path for files in rois for path in files["responses"] + files["rdms"]]


def needs_of_batch(wildcards):
    metrics = study.metric_batches[wildcards.batch]
    is_soft = any(metric.is_soft for metric in metrics.values())
    return {
        "for_soft_matching": ancient(
            [DESCRIPTION.format(model=wildcards.model)] if is_soft else []
        ),
        "folds": [FOLDS] if any(metric.has_folds for metric in metrics.values()) else [],
        "metrics": expand(USERS_METRIC, metric=[x for x in metrics if x in study.users_metrics]),
    }


def brain_notices():
    subjects = study.subjects if study.dataset.has_voxels else []
    return expand(BRAIN_NOTICES, roi=study.rois, subject=subjects)


def of_all_models(pattern):
    return expand(pattern, model=study.models, batch=list(study.metric_batches), allow_missing=True)


def needs_of_gains(wildcards):
    names = {"roi": wildcards.roi, "model": [wildcards.model, *study.controls_of(wildcards.model)]}
    return {
        "matrices": expand(MATRICES, **names, method=study.gain_methods),
        "evidence": expand(EVIDENCE, **names, batch=study.gain_methods),
    }


def figure_files(folder, name):
    """The PNG goes into Snakemake's own report too."""
    labels = {"figure": name} | ({"ROI": "{roi}"} if folder == ROI else {})
    caption = f"../report/{name}.rst"
    png = report(f"{folder}/{name}.png", caption=caption, category="Figures", labels=labels)
    return [png, f"{folder}/{name}.pdf"]


def logs():
    folders = [LOGS, "resources/logs", scale.logs]
    return [path for folder in folders for path in Path(folder).rglob("*.log")]


def is_target(path):
    """Not after a run for some other target, which says nothing about the ranking."""
    return any(path in task.outputs for task in workflow.dag.ledger.tasks)


def print_results():
    for roi in study.rois:
        folder = Path(RESULTS, roi)
        if is_target(f"{RESULTS}/{roi}/ranking.txt"):
            print(f"\n{(folder / 'ranking.txt').read_text(encoding='utf-8')}")
            print("Tables: ", *sorted(folder.glob("*.tsv")))
        if is_target(REPORT):
            print("Figures:", *(folder / f"{figure}.png" for figure in FIGURES))
    if is_target(REPORT):
        print("Report: ", REPORT)


def print_notes():
    for warning in messages(logs(), "WARNING", STARTED):
        print(f"Note: {study.reworded(warning)}")


def print_errors():
    for error in messages(logs(), "ERROR", STARTED):
        print(f"\nError: {error}", file=sys.stderr)


def failed_models():
    """Each model that lacks some scores, with its error."""
    current = {path for task in workflow.dag.ledger.current() for path in task.outputs}
    failed = {}
    for model in study.zoo:
        if not current.issuperset(
            expand(MODEL_SCORES, roi=study.rois, model=model, batch=study.batches_of(model))
        ):
            own = [
                Path(job.log[0])
                for job in workflow.dag.tasks
                if job.wildcards.get("model") == model
            ]
            errors = messages(filter(Path.exists, own), "ERROR", STARTED)
            failed[model] = " ".join(errors) or "Its job was stopped, or could not start."
    return failed


def report_the_finished_models():
    """With --keep-going, one model's failure does not cost the others their tables and report."""
    goes_on = workflow.execution_settings.keep_going and workflow.dag.has_run_all_it_could()
    if goes_on and is_target(f"{RESULTS}/provenance.json"):
        if (failed := failed_models()) and set(study.models) - set(failed):
            options = ["--cores", str(workflow.resource_settings.local_cores or 1)]
            options += ["--workflow-profile", "none", *deployment()]
            target = "all" if is_target(REPORT) else "tables"
            unfinished.finish(unfinished.leaving_out(config, failed), target, options)


def deployment():
    chosen = workflow.deployment_settings
    options = [f"--sdm={method.item_to_choice()}" for method in chosen.deployment_method]
    return options + ([f"--conda-prefix={chosen.conda_prefix}"] if chosen.conda_prefix else [])
