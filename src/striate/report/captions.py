"""Which figures a run has, and their captions. The Snakefile reads this, so it imports little."""

import re

from striate.config.study import Study

OF_A_ROI = (
    "frontier",
    "bars",
    "beyond",
    "series",
    "depth",
    "grid",
    "accuracy",
    "agreement",
    "rdms",
    "positions",
)
OF_THE_STUDY = ("frontiers", "filters")
NEEDED_FOR = {
    **dict.fromkeys(["frontier", "bars", "depth"], "a model"),
    "beyond": "ridge or an RSA, and a control in `beyond` that is not the only model",
    "series": "a training series: a zoo entry with {step} in its `weights`",
    "grid": "a model with a `grid` in its zoo entry",
    "accuracy": "two models with a `top1` in their zoo entries",
    "agreement": "two metrics and three models",
    "rdms": "the metric rsa",
    "positions": "the metric match_voxels, and a model that Striate runs on the images",
    "frontiers": "several ROIs, which only the workflow draws together",
    "filters": "a hand-built model or a VOneNet",
}


def figures(study: Study) -> list[str]:
    """Those that this run has something to show in."""
    entries = study.config["zoo"].values()
    single = [entry for entry in entries if "series" not in entry]
    is_run = (study.recipe(model).origin.is_network for model in study.models)
    possible = {
        "beyond": any(map(study.controls_of, single_models(study))),
        "series": len(single) < len(entries),
        "grid": any("grid" in entry for entry in single),
        "accuracy": sum("top1" in entry for entry in single) > 1,
        "agreement": len(study.metrics) > 1 and len(single) > 2,
        "rdms": "rsa" in study.metrics,
        "positions": "match_voxels" in study.metrics and any(is_run),
        "frontiers": len(study.rois) > 1,
        "filters": bool(study.built_in_models("shows_filters")),
    }
    return [name for name in OF_A_ROI + OF_THE_STUDY if possible.get(name, True)]


def single_models(study: Study) -> list[str]:
    """Without the checkpoints of a series."""
    return [model for model in study.models if "series" not in study.zoo[model]]


def captions(study: Study, roi: str | None = None) -> dict[str, str]:
    """For one ROI's figures, or else for those of the whole study.

    They are written before the run, so they leave to a figure's own note what depends on the
    results: whether there are error bars, tests, intervals and cross-fitted scores.
    """
    config, reference = study.config, study.config["reference"]
    single = {name: entry for name, entry in config["zoo"].items() if "series" not in entry}
    years = {x["year"] for x in single.values() if "year" in x and x.get("family") != "baseline"}
    is_papers, curve, tie = study.statistics == "paper", "", ""
    score = "best-layer score" if is_papers else "score"
    which = "" if is_papers else " Scores are cross-fitted, unless the figure says otherwise."
    if not years:
        curve = " It has no points, since no model has a year in its zoo entry, baselines aside."
    if len(years) > 1:
        top, window = config["frontier"]["top"], config["frontier"]["window"]
        curve = f" The dashed curve is the mean of the top {top} models of the last {window} years."
    if reference and not is_papers and set(single) - {reference}:
        margin = f"{100 * config['equivalence']:g}% of {reference}'s score"
        tie = f" A verdict of tie, if there is one, is a difference shown to be under {margin}."
    texts = {
        "frontier": f"Each model's {score} against its year.{which}{curve}",
        "bars": f"Each model's {score}.{which}{tie}",
        "beyond": "What each model adds to a control, and the control to the model.",
        "series": f"Each checkpoint's {score} against its training step.{which}",
        "depth": "The score of each layer that was scored, in order of depth.",
        "grid": "The score of each setting of a model's grid, in its best layer, not cross-fitted.",
        "accuracy": f"Each model's {score} against its published ImageNet top-1 accuracy.{which}",
        "agreement": f"Kendall's τ between the metrics' rankings of the models by {score}.{which}",
        "rdms": "The subjects' mean RDM, and that of each model's best layer under RSA.",
        "positions": "Where in the image the units lie that the voxels matched.",
        "frontiers": f"The frontiers of all ROIs side by side, by {score}.{which}{curve}",
    }
    about = f" Data: {study.title(roi or ', '.join(study.rois))}. {parameters(study)}"
    texts = {name: text + about for name, text in texts.items()}
    texts["filters"] = (
        f"First-stage filters of {', '.join(study.built_in_models('shows_filters'))}."
    )
    return {
        name: study.reworded(texts[name])
        for name in figures(study)
        if (name in OF_A_ROI) == bool(roi)
    }


def parameters(study: Study) -> str:
    used = {"crop", *study.scoring_settings()}
    if not any(metric.subsamples_units for metric in study.metrics.values()):
        used.discard("equal_units")
    if not any(study.recipe(model).origin.is_network for model in study.models):
        used.discard("crop")
    values = {name: study.config[name] for name in sorted(used)}
    values["near_duplicates"] = study.config["near_duplicates"]
    if values.get("crop") == "none" and any(study.recipe(x).has_degrees for x in study.models):
        values["degrees"] = study.dataset.degrees  # which crops or pads for those models
    settings = ", ".join(f"{name} {value}" for name, value in values.items() if value is not None)
    metrics = "; ".join(metric.title for metric in study.metrics.values())
    return f"Metrics: {metrics}. Settings: {settings}."


def as_rst(texts: dict[str, str]) -> dict[str, str]:
    """For Snakemake's own report, in which users' text must stay text."""
    return {
        name: re.sub(r"([^a-zA-Z0-9 ])", r"\\\1", " ".join(x.split())) for name, x in texts.items()
    }
