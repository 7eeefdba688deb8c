"""A methods paragraph, with its references. It tells what the run's results show was done."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from striate.config.study import Study
from striate.datasets.responses import ZSCORED
from striate.io.provenance import versions
from striate.io.wording import listed
from striate.metrics import LEAST_FOR_AN_RDM
from striate.report.model_options import base_layers, grids, pooling
from striate.report.on_show import on_show, without_unshown_test
from striate.report.tests_used import inference

REFERENCES = {
    "Allen et al. 2022": "A massive 7T fMRI dataset to bridge cognitive neuroscience and "
    "artificial intelligence. Nature Neuroscience 25:116.",
    "Cichy et al. 2014": "Resolving human object recognition in space and time. Nature "
    "Neuroscience 17:455.",
    "Flamary et al. 2021": "POT: Python Optimal Transport. Journal of Machine Learning Research "
    "22(78):1.",
    "Hothorn et al. 2008": "Simultaneous inference in general parametric models. Biometrical "
    "Journal 50:346.",
    "Kay et al. 2008": "Identifying natural images from human brain activity. Nature 452:352.",
    "Khosla and Williams 2024": "Soft matching distance: a metric on neural representations that "
    "captures single-neuron tuning. Proceedings of UniReps, PMLR 243.",
    "Kornblith et al. 2019": "Similarity of neural network representations revisited. ICML.",
    "Kriegeskorte et al. 2008": "Representational similarity analysis: connecting the branches of "
    "systems neuroscience. Frontiers in Systems Neuroscience 2:4.",
    "Mendki, Srivastava and Soni": "Hand-engineered image-computable models can still outperform "
    "DNNs in V1 similarity.",
    "Nadeau and Bengio 2003": "Inference for the generalization error. Machine Learning 52:239.",
    "Nili et al. 2014": "A toolbox for representational similarity analysis. PLoS Computational "
    "Biology 10:e1003553.",
    "Nunez-Elizalde et al. 2019": "Voxelwise encoding models with non-spherical multivariate "
    "normal priors. NeuroImage 197:482.",
    "Schuirmann 1987": "A comparison of the two one-sided tests procedure and the power approach "
    "for assessing the equivalence of average bioavailability. Journal of Pharmacokinetics and "
    "Biopharmaceutics 15:657.",
    "Williams et al. 2021": "Generalized shape metrics on neural representations. NeurIPS 34:4738.",
}

Records = Mapping[str, Mapping[str, Any]]  # each model's, from its extraction


def methods(
    study: Study,
    data: Mapping[str, pd.DataFrame],
    summary: pd.DataFrame,
    provenance: Mapping[str, Any],
) -> tuple[str, list[str]]:
    """`data` is each ROI's overview. `summary` has the rows of all ROIs."""
    version, installed = provenance["versions"].get("striate"), versions("striate").get("striate")
    if version != installed:
        return (
            f"Striate {version} made these results, and this release's methods may differ. Take "
            "the methods from the report.html of that run."
        ), []
    records, scored = provenance["models"], summary.dropna(subset="score")
    overview = data[study.rois[0]].iloc[0]  # all subjects and ROIs share their images
    sentences = [
        comparison(study, data, summary, version or ""),
        *preparation(study, data, provenance.get("notices", [])),
        *views(study, records),
        *grids(study),
        layers(study, records),
        *scores(study, scored),
        *missing(study, data, records),
        *folds(study, scored, overview),
        *ceilings(study, scored),
        *inference(study, without_unshown_test(scored, study.statistics), records, overview),
        *controls(study, scored),
    ]
    paragraph = study.reworded(" ".join(sentences))
    return paragraph, [f"{key}. {text}" for key, text in REFERENCES.items() if key in paragraph]


def comparison(
    study: Study, data: Mapping[str, pd.DataFrame], summary: pd.DataFrame, version: str
) -> str:
    notes = summary.set_index("model")["note"].dropna().to_dict()
    about = {
        shown_as(study, name): "; ".join(filter(None, [notes.get(name), entry.get("citation")]))
        for name, entry in study.config["zoo"].items()
    }
    models = listed(f"{name} ({text})" if text else name for name, text in about.items())
    fewest, most = (extreme(map(len, data.values())) for extreme in (min, max))
    subjects = count(most, "subject") if fewest == most else f"{fewest} to {most} subjects"
    images = f"{data[study.rois[0]]['images'].iloc[0]} images in {', '.join(study.rois)}"
    brain = f"responses of {subjects} to" if study.dataset.has_voxels else f"RDMs of {subjects} for"
    source = study.dataset.credit or study.name
    if about_data := "; ".join(filter(None, [study.note, study.dataset.entry.get("citation")])):
        source += f" ({about_data})"
    return (
        f"We compared {models} with the {brain} {images}, from {source}, using Striate {version} "
        "and the protocol of Mendki, Srivastava and Soni."
    )


def preparation(
    study: Study, data: Mapping[str, pd.DataFrame], notices: Iterable[str]
) -> Iterator[str]:
    """The choices that the data set's entry made about the responses."""
    entry, tables = study.dataset.entry, pd.concat(data.values())
    if window := entry.get("window"):
        first, end = (f"{value:g}" for value in window)
        if "time" in entry.get("axes", []):
            yield f"A response was the mean of the time bins from {first} to before {end}."
        else:
            yield f"A response was the firing rate from {first} to {end} s after a trial's start."
    for notice in notices:
        if notice.startswith(ZSCORED):  # only the reader knows whether the files name runs
            yield f"{notice.partition('. ')[0]}."
    if "min_reliability" in entry:
        yield f"Only voxels with a reliability of at least {entry['min_reliability']:g} were kept."
    if dropped := int(tables.get("voxels_dropped", pd.Series()).sum()):
        yield f"Of {dropped + int(tables['voxels'].sum()):,} voxels, {dropped:,} were not scored."


def views(study: Study, records: Records) -> Iterator[str]:
    """What each model saw of the images, by the preprocessing that it was run with."""
    seen, elsewhere = defaultdict(list), []
    for name, record in records.items():
        if "preprocessing" in record:
            grey = ", in grey" if record["preprocessing"].get("grey") else ""
            seen[" or ".join(views_of(study, record)) + grey].append(shown_as(study, name))
        else:
            elsewhere.append(name)
    if seen:
        clauses = "; ".join(f"{listed(models)} saw {what}" for what, models in seen.items())
        yield f"Any image that was not square was padded with grey. Of each image, {clauses}."
    if elsewhere:
        how = "" if any(study.recipe(x).pool for x in elsewhere) else ", and scored as given"
        yield f"The features of {listed(elsewhere)} were computed elsewhere{how}."


def views_of(study: Study, record: Mapping[str, Any]) -> list[str]:
    """The settings of a grid may differ in it."""
    each = [
        view(study, preprocessing, record["settings"][layer]["degrees"])
        for layer, preprocessing in record.get("preprocessing_by_layer", {}).items()
    ] or [view(study, record["preprocessing"], record["recipe"]["degrees"])]
    return list(dict.fromkeys(each))


def view(study: Study, preprocessing: Mapping[str, Any], degrees: float | None) -> str:
    size, resize = preprocessing["size"], preprocessing["resize"]
    if resize == size:
        return f"the whole at {size} px"
    if study.config["crop"] == "checkpoint":
        reason = "the checkpoint's own transform"
    else:
        reason = f"the image spanned {study.dataset.degrees:g}°"
        reason += f" and the input {degrees:g}°"
    if resize > size:
        return f"the central {size} of {resize} px ({reason})"
    return f"the whole at {resize} px, padded with grey to {size} px ({reason})"


def layers(study: Study, records: Records) -> str:
    pooled = defaultdict(list)
    for name, record in records.items():
        built_in = study.recipe(name).origin.built_in
        stages = built_in.pooled if built_in else {}
        for layer in stages.keys() & base_layers(record).values():
            pooled[layer, stages[layer]].append(name)
    clauses = [
        f"{layer} of {listed(names)} {how}" for (layer, how), names in sorted(pooled.items())
    ]
    clauses += dict.fromkeys(x for name in records for x in pooling(study, name, records[name]))
    number = count(sum(len(record["units"]) for record in records.values()), "layer")
    whole = (
        "" if all(x.subsamples_units for x in study.metrics.values()) else ", with all of the units"
    )
    return f"We scored {number} in all{whole}" + (
        f", but {'; '.join(clauses)}." if clauses else "."
    )


def scores(study: Study, scored: pd.DataFrame) -> Iterator[str]:
    for name in scored["metric"].unique():
        yield study.metrics[name].sentence.format(**study.config) or own_metric(name, study)
    yield from on_show(scored, study.statistics)


def own_metric(name: str, study: Study) -> str:
    matrices = {
        "rdm": "Correlation-distance RDMs",
        "centered_rdm": "Correlation-distance RDMs, the layer's with its units centred,",
        "gram": "Gram matrices",
    }
    return f"{matrices[study.metrics[name].matrix]} were compared by our own function {name}."


def missing(study: Study, data: Mapping[str, pd.DataFrame], records: Records) -> Iterator[str]:
    rows = {roi: table.reindex(columns=["subject", "voxels"]) for roi, table in data.items()}
    narrow = [
        f"subject {subject} in {roi}"
        for roi, table in rows.items()
        for subject in table["subject"][table["voxels"] < LEAST_FOR_AN_RDM]
    ]
    if any(not metric.needs_voxels for metric in study.metrics.values()):
        narrow += [
            f"layer {layer} of {shown_as(study, name)}"
            for name, record in records.items()
            for layer, units in record["units"].items()
            if units < LEAST_FOR_AN_RDM
        ]
    if narrow and any(metric.compares_rdms for metric in study.metrics.values()):
        yield (
            f"RSA left out {listed(narrow)}, since patterns of fewer than {LEAST_FOR_AN_RDM} "
            "voxels or units have no RDM."
        )


def folds(study: Study, scored: pd.DataFrame, overview: pd.Series) -> Iterator[str]:
    metrics, config = [study.metrics[name] for name in scored["metric"].unique()], study.config
    has_folds, has_groups = any(x.has_folds for x in metrics), pd.notna(overview.get("groups"))
    if has_groups and (has_folds or scored["difference"].notna().any()):
        groups = count(int(overview["groups"]), "group")
        if overview.get("grouped_by") == "near duplicates":
            yield f"Images that were the same or nearly so were joined, which left {groups}."
        else:
            yield f"The data set divided the images into {groups}."
    if has_folds:
        dealt = "whole groups" if has_groups else "single images"
        yield f"Cross-validation had {study.folds} random folds of {dealt} (seed {config['seed']})."
    if any(metric.method == "ridge" for metric in metrics):
        yield (
            "Ridge's α was chosen for each subject and fold from 17 values, by the squared error "
            f"when one training {'group' if has_groups else 'image'} at a time was left out."
        )
        if config["standardize"] == "train":
            yield (
                "Test images were standardised by the training images' moments, and clipped to the "
                "range that a training image can reach."
            )
        else:
            yield "Test images were standardised by their own moments."


def ceilings(study: Study, scored: pd.DataFrame) -> Iterator[str]:
    bounded = [study.metrics[name] for name in scored.dropna(subset="ceiling")["metric"]]
    if of_rdms := [metric for metric in bounded if not metric.ceiling_from_repeats]:
        pooled = "mean ranks" if all(metric.sentence for metric in of_rdms) else "pooled RDM"
        yield (
            f"The noise ceiling of RSA was bounded by each subject's agreement with the {pooled} "
            "of the other subjects and of all (Nili et al. 2014)."
        )
    if any(metric.ceiling_from_repeats for metric in bounded):
        yield (
            "The noise ceiling of ridge regression was the mean over voxels of the root of their "
            "explainable variance (Allen et al. 2022), estimated for all voxels together by "
            "empirical Bayes."
        )


def controls(study: Study, scored: pd.DataFrame) -> Iterator[str]:
    tested = scored.dropna(subset="score_crossfit")["metric"]
    methods = {x.method for name, x in study.gain_metrics.items() if name in set(tested)}
    if not study.controls or not methods:
        return
    yield (
        f"We asked what each model added to {listed(map(study.label, study.controls))}, and the "
        "reverse, with each in the layer that was best without the scored images."
    )
    if "rsa" in methods:
        yield "Under RSA, that was the partial Spearman correlation of the RDMs."
    if "ridge" in methods:
        yield (
            "Under ridge, it was the gain in test r from a banded ridge regression on both "
            "(Nunez-Elizalde et al. 2019), whose weight was chosen with α on the training images."
        )


def shown_as(study: Study, model: str) -> str:
    """The checkpoints of a series go by its name."""
    return study.config["zoo"][model].get("series", model)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
