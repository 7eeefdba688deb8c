"""From one ROI's files to its figures."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from striate.datasets.rdms.stored import load_rdms
from striate.figures.accuracy import accuracy
from striate.figures.agreement import agreement
from striate.figures.bars import bars
from striate.figures.depth import depth
from striate.figures.frontier import frontier
from striate.figures.rdms import rdms
from striate.figures.series import series
from striate.inference import evidence
from striate.io import tsv


def draw(
    name: str, files: Mapping[str, Sequence[str]], config: Mapping[str, Any], title: str
) -> Figure:
    """`files` lists the `summary`, the `scores` and, for the RDMs, `mean_rdm` and `evidence`."""
    ways: dict[str, Callable[..., Figure]] = {
        "frontier": partial(frontier, **config["frontier"]),
        **{way.__name__: way for way in (bars, series, depth, accuracy, agreement, rdms)},
    }
    data: list[Any] = [tsv.read(*files["summary"])]
    if name == "depth":
        data.append(tsv.read(*files["scores"]))
    if name == "rdms":
        models = evidence.by_metric(map(Path, files["evidence"]))["rsa"]
        data.append(load_rdms(Path(*files["mean_rdm"]))[1]["mean"])
        data.append({model: found.rdm for model, found in models.items()})
    return ways[name](*data, reference=config["reference"], title=title)
