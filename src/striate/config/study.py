"""A checked config, and what follows from it for the workflow's rules."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from striate.datasets import inputs
from striate.errors import InputError, first_few
from striate.extraction.disk import activation_bytes
from striate.io.digests import digest
from striate.io.files import read_record
from striate.metrics import METRICS
from striate.models.recipe import Recipe
from striate.studies.scale import presets
from striate.workflow.fingerprints import file_of
from striate.workflow.sizing import megabytes

DESCRIPTION = "resources/weights/{model}.json"
SETTINGS = {
    "rsa": ["seed"],
    "matching": ["seed", "folds", "equal_units"],
    "ridge": ["seed", "folds", "standardize"],
}
SUMMARIZED = ("models", "reference", "seed", "equivalence", "frontier")
DESCRIBING = ("year", "family", "series", "step", "top1", "note")
HMAX_VARIANTS = ("hmax", "hmax_1999", "hmax_brainscore")
HAND_BUILT = (*HMAX_VARIANTS, "neocognitron", "steerable_pyramid", "gabor_pyramid", "vonenet")


class Study:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config = config
        self.name: str = config["dataset"]
        self.dataset: dict[str, Any] = config["datasets"][self.name]
        self.kind: str = self.dataset["kind"]
        self.rois: list[str] = config["rois"]
        self.models: list[str] = config["models"]
        self.failed: dict[str, str] = config.get("failed", {})  # models left out, with their errors
        self.subjects = inputs.subjects(self.dataset)
        self.is_remote = inputs.is_remote(self.dataset)
        self.metrics = [
            name
            for name in config["metrics"]
            if self.kind != "rdms" or not METRICS[name].needs_voxels
        ]
        self.families = list(dict.fromkeys(METRICS[name].method for name in self.metrics))
        self.results = f"results/{self.name}"

    @property
    def note(self) -> str:
        """What every table and figure must say about the data."""
        notes = ["simulated" if self.kind == "demo" else None, self.dataset.get("note")]
        return ", ".join(filter(None, notes))

    def title(self, roi: str) -> str:
        title = f"{self.name} ({self.note}), {roi}" if self.note else f"{self.name}, {roi}"
        return f"{title}, without {first_few(self.failed)} (failed)" if self.failed else title

    @property
    def activations(self) -> str:
        if self.config["scratch"] is None:
            return f"{self.results}/activations"
        # Several projects may share one scratch folder.
        project = f"striate-{digest(Path.cwd())}"
        return str(Path(self.config["scratch"]).expanduser() / project / self.name)

    @property
    def folds(self) -> int | None:
        return self.config["folds"] if any(METRICS[x].has_folds for x in self.metrics) else None

    @property
    def voxel_metrics(self) -> list[str]:
        return [name for name in self.metrics if name in ("ridge", "match_voxels")]

    def built_from(self, *modules: str) -> list[str]:
        """The models that these of Striate's own modules define, the reference first."""
        models = [
            name
            for name, entry in self.config["zoo"].items()
            if entry["source"] == "striate" and entry["id"].partition(":")[0] in modules
        ]
        return sorted(models, key=lambda name: name != self.config["reference"])

    def metrics_of(self, family: str) -> list[str]:
        return sorted(name for name in self.metrics if METRICS[name].method == family)

    @property
    def may_use_gpu(self) -> bool:
        device = self.config["device"]
        return bool(shutil.which("nvidia-smi")) if device == "auto" else device != "cpu"

    def recipe(self, model: str) -> Recipe:
        return Recipe.of(self.config["zoo"][model])

    def own_module(self, model: str) -> str | None:
        """The module of Striate's that defines the model, if one does."""
        recipe = self.recipe(model)
        return f"models.{recipe.id.partition(':')[0]}" if recipe.source == "striate" else None

    def extractor(self, model: str) -> str:
        """The module that can `prepare` the model and `extract` its activations."""
        return "copying" if self.recipe(model).source == "features" else "caching"

    def trained_here(self, model: str) -> list[str]:
        """The model's weights, if the scale study makes them."""
        weights = presets.weights(self.config["scale"])
        return [weights] * (self.recipe(model).weights == weights)

    def activation_sizes(self, model: str, images: int) -> dict[Path, int]:
        """The bytes that must fit on the disk for this model's extraction to be worth starting."""
        sizes = {}
        for name in self.models if self.config["keep_activations"] else [model]:
            if (path := Path(DESCRIPTION.format(model=name))).exists():
                size = activation_bytes(read_record(path)["units"], images)
                sizes[Path(self.activations, f"{name}.h5")] = size
        return sizes

    def reading_memory(self) -> float:
        """MB for the largest file of responses, unpacked and as float64."""
        return 8 * max((megabytes([path]) for path in self.response_files()), default=0)

    def left_out(self) -> str:
        metrics = [metric for metric in self.config["metrics"] if metric not in self.metrics]
        reason = f"{', '.join(metrics)} left out: '{self.name}' holds RDMs, and no voxels."
        return reason if metrics else ""

    def check(self) -> None:
        """What can be told to be wrong without opening a file."""
        if not self.metrics:
            raise InputError(f"{self.left_out()} Add rsa to `metrics`.")
        if set(self.config["scratch"] or "") & set("{}"):
            raise InputError("`scratch` cannot have braces in its path. Choose another folder.")
        for model in self.models:
            if (name := self.own_module(model)) and not file_of(name):
                raise InputError(
                    f"Model '{model}': Striate has no model '{self.recipe(model).id}'. Correct "
                    "`id`, or use `source: python` for a model of your own."
                )

    def response_files(self, subject: str | None = None, roi: str | None = None) -> list[Path]:
        return [
            path
            for each_roi in ([roi] if roi else self.rois)
            for each in ([subject] if subject else self.subjects or ["{subject}"])
            for path in inputs.response_files(self.dataset, each, each_roi)
        ]

    def settings(self, family: str) -> dict[str, Any]:
        return {name: self.config[name] for name in SETTINGS[family]}

    def summary_settings(self) -> dict[str, Any]:
        """What one ROI's tables and figures are made with, besides the scores."""
        described = {
            model: {key: entry[key] for key in DESCRIBING if key in entry}
            for model, entry in self.config["zoo"].items()
        }
        return {name: self.config[name] for name in SUMMARIZED} | {
            "described": described,
            "hmax_variants": self.built_from(*HMAX_VARIANTS),
            "metrics": self.metrics,
            "note": self.note,
            "failed": self.failed,
        }
