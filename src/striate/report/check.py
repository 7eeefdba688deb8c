"""What Striate has understood of a study's data, before any model runs."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from striate.config.study import Study
from striate.errors import first_few
from striate.extraction.disk import activation_bytes, readable
from striate.inference.cautions import SMALL_FOLD
from striate.inference.interval_needs import why_no_intervals
from striate.metrics.groups import Groups
from striate.metrics.matching.soft_limit import refuse_too_many_pairs
from striate.models.grid import count_settings
from striate.report.degrees import unused_degrees

WIDTH, INDENT = 100, 14


def understood(
    study: Study, data: Mapping[str, pd.DataFrame], groups: Groups, notices: Sequence[str]
) -> str:
    """`data` is each ROI's overview. `notices` say what the readers left out."""
    first = data[study.rois[0]]
    if study.dataset.has_voxels:
        voxels = max(int(table["voxels"].max()) for table in data.values())
        refuse_too_many_pairs(study.metrics, study.config["equal_units"], voxels)
    images = int(first["images"].iloc[0])
    lines = [
        ("Subjects", f"{len(first)}: {first_few(first['subject'], 10)}"),
        ("Images", f"{images:,}{repeats(first)}"),
        ("Groups", grouping(groups)),
        *((roi, region(table)) for roi, table in data.items()),
        *(("Folds", text) for text in folds(study, first)),
        *(("Intervals", text) for text in intervals(study, images, groups)),
        *(("No ceiling", text) for text in missing_ceilings(study, data)),
        *(("Grid", text) for text in grids(study)),
        *(("Degrees", text) for text in filter(None, [unused_degrees(study)])),
        ("Disk", disk(study, images)),
        *(("Note", text) for text in dict.fromkeys(filter(None, [study.left_out(), *notices]))),
    ]
    rows = [
        textwrap.fill(
            f"  {label:<{INDENT - 3}} {study.reworded(text)}",
            WIDTH,
            subsequent_indent=" " * INDENT,
            break_on_hyphens=False,
            break_long_words=False,
        )
        for label, text in lines
    ]
    return "\n".join([study.title(", ".join(study.rois)), *rows])


def span(values: pd.Series, form: str = ",.0f") -> str:
    """The one value that all subjects have, or else the lowest and the highest."""
    return " to ".join(dict.fromkeys(format(x, form) for x in (values.min(), values.max())))


def repeats(data: pd.DataFrame) -> str:
    if "repeats" not in data:
        return ""
    if (data["repeats"] == 1).all():
        return ", with one response to each"
    return f", with {span(data['repeats'].round(1), 'g')} valid trials of each on average"


def grouping(groups: Groups) -> str:
    if groups.labels is None:
        return "none, so each image is a sample of its own"
    origin = "as the data name them" if groups.origin == "named" else "of near duplicates"
    return f"{len(set(groups.labels)):,}, {origin}. A group stays in one fold, and is one sample."


def region(data: pd.DataFrame) -> str:
    if "voxels" not in data:
        return "one representational dissimilarity matrix (RDM) for each subject"
    text = f"{data['voxels'].sum():,} voxels kept"
    if len(data) > 1:
        text += f" ({span(data['voxels'])} a subject)"
    text += f", {data['voxels_dropped'].sum():,} dropped."
    reliability = data["median_ceiling"].dropna()
    if reliability.empty:
        return f"{text} Their reliability is not known without repeats."
    return f"{text} Reliability: {span(reliability)}% of the median voxel's variance is signal."


def folds(study: Study, data: pd.DataFrame) -> Iterator[str]:
    if study.folds:
        smallest = int(data["smallest_test_fold"].min())
        noisy = " A correlation over so few is noisy." if smallest < SMALL_FOLD else ""
        yield f"{study.folds}, of which the smallest tests {smallest:,} images.{noisy}"


def intervals(study: Study, images: int, groups: Groups) -> Iterator[str]:
    if study.reference is None or len(study.models) < 2:
        yield "none of a difference from a reference. Name a `reference` and another model."
    by_cause, config = defaultdict(list), study.config
    for name, metric in study.metrics.items():
        cause = why_no_intervals(metric, images, groups.labels, config["folds"], config["seed"])
        by_cause[cause].append(name)
    for cause, names in by_cause.items():
        yield f"none for {', '.join(names)}: {cause}" if cause else f"for {', '.join(names)}"


def missing_ceilings(study: Study, data: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    tables = pd.concat(data.values())
    of_rdms = [name for name, metric in study.metrics.items() if not metric.needs_voxels]
    if of_rdms and tables["subject"].nunique() < 2:
        yield f"for {', '.join(of_rdms)}, which needs two `subjects` or more."
    of_repeats = [name for name, metric in study.metrics.items() if metric.ceiling_from_repeats]
    if of_repeats and tables["median_ceiling"].isna().any():
        yield f"for {', '.join(of_repeats)}, which needs single trials with repeats as `responses`."


def grids(study: Study) -> Iterator[str]:
    counts = [
        f"{count_settings(entry['grid'])} of {name}"
        for name, entry in study.zoo.items()
        if "grid" in entry
    ]
    if counts:
        yield f"Settings to choose among: {first_few(counts)}."


def disk(study: Study, images: int) -> str:
    zoo = study.zoo
    sizes = [activation_bytes({"all": x["units"]}, images) for x in zoo.values() if "units" in x]
    unknown = [name for name, entry in zoo.items() if "units" not in entry]
    sentences = []
    if sizes and study.config["keep_activations"]:
        sentences.append(f"{readable(sum(sizes))} for the activations.")
        if len(sizes) > 1:
            sentences.append(f"With `keep_activations: false`, {readable(max(sizes))} at a time.")
    elif sizes:
        sentences.append(f"{readable(max(sizes))} for the largest model's activations.")
    if unknown:
        sentences.append(
            f"Not counted: {first_few(unknown)}. `striate layers {unknown[0]} --images {images}` "
            "builds such a model, and prints its size."
        )
    return " ".join(sentences)
