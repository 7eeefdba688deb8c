"""The results of a finished run of the workflow."""

from pathlib import Path

from striate.api.folder import RoiFolder
from striate.api.results import Results
from striate.config.study import Study
from striate.errors import InputError, first_few, suggest
from striate.inference.best_layer_details import rdms_of, voxel_scores
from striate.io.files import outdated, read_record

FINISH = "Run the workflow again, which makes only what is missing or outdated."


def load(folder: str | Path, roi: str | None = None) -> Results:
    """Opens the results of the workflow, as `compare` would have returned them.

    Parameters
    ----------
    folder
        One data set's results, such as "results/nsd". The activations may have been deleted.
    roi
        The brain region, if the run has several.

    Returns
    -------
    Results

    Examples
    --------
    After a run of the workflow on a data set called `lab`:

    >>> import striate
    >>> results = striate.load("results/lab", roi="V1")
    >>> results.plot("frontier").savefig("frontier.pdf")
    """
    folder = Path(folder).expanduser().absolute()
    if roi is None and (folder.parent / "provenance.json").exists() and folder.is_dir():
        folder, roi = folder.parent, folder.name
    provenance = read_record(provenance_in(folder))
    # Release 0.2 lacked these keys. It grouped no images, and gave a model's score no interval.
    config = {"near_duplicates": "ignore", "statistics": "paper"} | provenance["config"]
    rois = config["rois"]
    if roi is None and len(rois) > 1:
        raise InputError(f"{folder} has {first_few(rois)}. Choose one, such as roi='{rois[0]}'.")
    if roi is not None and roi not in rois:
        raise InputError(f"The last run in {folder} had no ROI '{roi}'. {suggest(roi, rois)}")
    study = Study(config | {"rois": [roi or rois[0]]})
    stored = RoiFolder(folder / study.rois[0], study)
    try:
        findings = stored.findings()
    except FileNotFoundError as error:
        raise InputError(f"{error.filename} is missing or outdated. {FINISH}") from None
    for column, expected in ("model", study.models), ("metric", study.metrics):
        if set(findings.summary[column]) != set(expected):
            raise InputError(f"The files in {folder} come from different runs. {FINISH}")
    return Results(
        **vars(findings),
        voxels=voxel_scores(
            stored.recordings(), stored.evidence, provenance["models"], study.voxel_metrics
        ),
        provenance=provenance,
        study=study,
        mean_rdm=stored.mean_rdm(),
        model_rdms=rdms_of(stored.evidence),
    )


def provenance_in(folder: Path) -> Path:
    path = folder / "provenance.json"
    if path.exists():
        return path
    if outdated(path).exists() or (folder / "logs").is_dir():
        raise InputError(f"The run in {folder} is not finished, or is outdated. {FINISH}")
    near = sorted(each.parent for each in folder.glob("*/provenance.json"))
    raise InputError(
        f"{folder} holds no results of Striate's. Give one data set's folder, such as "
        f"{first_few(near) or 'results/demo'}."
    )
