"""How alike a layer and a subject are. `METRICS` holds all that is known about each metric.

Metrics of one `method` share their arithmetic, and so one pass over a layer. A method is a folder
here, whose `Scorer` is built once from a `Brain` and then called on each layer.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from striate.errors import InputError, suggest

# Two patterns of two values correlate by +1 or −1, whatever they are.
LEAST_FOR_AN_RDM = 3  # units or voxels
NO_RDM = f"Patterns of fewer than {LEAST_FOR_AN_RDM} voxels or units have no RDM."
# A noise ceiling counts only below this p, since dividing by noise gives any number at all.
CEILING_ALPHA = 0.001

# The keys of the config that each method reads.
METHODS = {
    "rsa": ("seed",),
    "matching": ("seed", "folds", "equal_units"),
    "ridge": ("seed", "folds", "standardize"),
}
# The methods that need only a layer's matrices of images × images, and the module that makes them.
MATRIX_MAKERS = {"rsa": "rsa.rdm", "ridge": "ridge.kernels"}
MATRICES = ("rdm", "centered_rdm", "gram")


@dataclass(frozen=True)
class Metric:
    method: str
    title: str
    unit: str
    # The method `rsa` compares two matrices of images × images.
    comparison: str | Callable[..., float] = ""  # a module in comparisons/, or a user's function
    matrix: str = ""  # the layer's, one of MATRICES
    _: KW_ONLY
    sentence: str = ""  # for the report's methods; it may name keys of the config in braces
    scores_voxels: bool = False  # each voxel gets a score of its own
    subsamples_units: bool = False
    is_soft: bool = False  # matches by optimal transport, not each with its best partner
    ceiling_from_repeats: bool = False  # each subject's own; RDMs get one from the other subjects

    @property
    def needs_voxels(self) -> bool:
        return not self.matrix.endswith("rdm")

    @property
    def compares_rdms(self) -> bool:
        return bool(self.comparison) and self.matrix != "gram"

    @property
    def has_gain(self) -> bool:
        """Whether `beyond` can tell what a model adds to a control: under ridge, and the RSAs."""
        if self.method == "ridge":
            return not self.compares_rdms
        return self.compares_rdms and not self.is_users

    @property
    def has_folds(self) -> bool:
        return "folds" in METHODS[self.method]

    @property
    def is_users(self) -> bool:
        return callable(self.comparison) or ":" in self.comparison


METRICS = {
    "rsa": Metric(
        *("rsa", "RSA", "Kendall’s τ", "tau_b", "rdm"),
        sentence="RSA (Kriegeskorte et al. 2008) was Kendall's τ-b between correlation-distance "
        "RDMs.",
    ),
    "rsa_centered": Metric(
        *("rsa", "RSA, units centred", "Kendall’s τ", "tau_b", "centered_rdm"),
        sentence="As a control, RSA was computed with each unit centred over the images.",
    ),
    "rsa_tau_a": Metric(
        *("rsa", "RSA by τ-a", "Kendall’s τ-a", "tau_a", "rdm"),
        sentence="Correlation-distance RDMs were compared by Kendall's τ-a.",
    ),
    "rsa_spearman": Metric(
        *("rsa", "RSA by Spearman", "Spearman’s ρ", "spearman", "rdm"),
        sentence="Correlation-distance RDMs were compared by Spearman's ρ.",
    ),
    "cka": Metric(
        *("rsa", "Linear CKA", "CKA", "cka", "gram"),
        sentence="Linear centred kernel alignment followed Kornblith et al. 2019.",
    ),
    "procrustes": Metric(
        *("rsa", "Procrustes", "Cosine of the shape angle", "procrustes", "gram"),
        sentence="Procrustes similarity was the cosine of the angular shape distance (Williams "
        "et al. 2021).",
    ),
    "match_units": Metric(
        *("matching", "Matching (per unit)", "Pearson’s r"),
        sentence="Each unit was matched to the voxel that it correlated with most on training "
        "images, and the pairs were correlated on test images.",
    ),
    "match_voxels": Metric(
        *("matching", "Matching (per voxel)", "Pearson’s r"),
        sentence="Each voxel was matched to the unit that it correlated with most on training "
        "images, and the pairs were correlated on test images.",
        scores_voxels=True,
    ),
    "match_voxels_equal": Metric(
        *("matching", "Matching (per voxel, equal units)", "Pearson’s r"),
        sentence="Voxels were also matched within five random subsamples of {equal_units} units of "
        "each layer (all units of a narrower one).",
        subsamples_units=True,
    ),
    "match_soft": Metric(
        *("matching", "Soft matching", "Pearson’s r"),
        sentence="Soft matching (Khosla and Williams 2024) weighted the pairs of a unit and a "
        "voxel by the transport plan with the highest training r, found by POT (Flamary et al. "
        "2021), and was scored by their weighted test r, within five random subsamples of "
        "{equal_units} units of each layer (all units of a narrower one).",
        subsamples_units=True,
        is_soft=True,
    ),
    "ridge": Metric(
        *("ridge", "Ridge regression", "Pearson’s r"),
        sentence="Ridge regression predicted each voxel from the standardised units, and was "
        "scored by mean test r.",
        scores_voxels=True,
        ceiling_from_repeats=True,
    ),
    "rsa_ridge": Metric(
        *("ridge", "RSA on ridge predictions", "Kendall’s τ", "tau_b"),
        sentence="The RDMs of ridge regression's predictions for test images, from the "
        "standardised units, were compared with the measured ones by τ-b.",
    ),
}
OF_THE_PAPER = ("rsa", "match_units", "match_voxels", "ridge")

# A built-in name; a user's function, or its place as file.py:function; or either of those as
# {"function": …, "matrix": …, "name": …}.
MetricEntry = str | Callable[..., float] | Mapping[str, Any]


def chosen_metrics(entries: Iterable[MetricEntry] | Mapping[str, Metric]) -> dict[str, Metric]:
    """Each metric under its name. Metrics that have been chosen already pass through."""
    if isinstance(entries, Mapping):
        return dict(entries)
    chosen: dict[str, Metric] = {}
    for name, metric in map(read_entry, entries):
        if chosen.setdefault(name, metric) != metric:
            raise InputError(f"Two metrics are called '{name}'. Give one of them another `name`.")
    return chosen


def read_entry(entry: MetricEntry) -> tuple[str, Metric]:
    if isinstance(entry, str) and ":" not in entry:
        if entry not in METRICS:
            raise InputError(
                f"There is no metric '{entry}'. {suggest(entry, METRICS)} "
                "One of your own is written as file.py:function."
            )
        return entry, METRICS[entry]
    keys = dict(entry) if isinstance(entry, Mapping) else {"function": entry}
    function, matrix = keys.pop("function", None), keys.pop("matrix", "rdm")
    if isinstance(function, str) and re.fullmatch(r".+:\w+", function):
        name = keys.pop("name", function.rpartition(":")[2])
    elif callable(function):
        name = keys.pop("name", getattr(function, "__name__", "").strip("<>") or "own")
    else:
        raise InputError(f"The metric {entry!r} needs a `function`, written as file.py:function.")
    if keys:
        key = next(iter(keys))
        hint = suggest(key, ["function", "matrix", "name"])
        raise InputError(f"The metric '{name}' has the unknown key '{key}'. {hint}")
    if matrix not in MATRICES:
        raise InputError(f"There is no `matrix` '{matrix}'. {suggest(matrix, MATRICES)}")
    if not re.fullmatch(r"\w{1,80}", str(name)) or str(name).casefold() in {*METRICS, *METHODS}:
        raise InputError(
            f"Your metric cannot be called '{name}'. Give it a `name` of letters, digits and _ "
            "that none of Striate's metrics has."
        )
    return str(name), Metric("rsa", str(name), "Score", function, matrix)


def metric_named(name: str) -> Metric:
    """For a row of a result table. Of a user's metric, only the name is known there."""
    return METRICS.get(name) or Metric("rsa", name, "Score", f":{name}", "rdm")
