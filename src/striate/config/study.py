"""A checked config, and what follows from it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from striate.datasets.kinds import dataset_of
from striate.errors import InputError, first_few
from striate.io.wording import reworded
from striate.metrics import MATRIX_MAKERS, METHODS, Metric, chosen_metrics
from striate.models.recipe import Recipe


class Study:
    """Which models are compared with which data, and how."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config = config
        self.name: str = config["dataset"]
        self.dataset = dataset_of(config["datasets"][self.name])
        self.subjects = self.dataset.subjects
        self.rois: list[str] = config["rois"]
        self.models: list[str] = config["models"]
        self.reference: str | None = config["reference"]
        self.statistics: str = config["statistics"]
        self.failed: dict[str, str] = config.get("failed", {})  # models left out, with their errors
        self.asked_metrics = chosen_metrics(config["metrics"])
        self.metrics = {
            name: metric
            for name, metric in self.asked_metrics.items()
            if self.dataset.has_voxels or not metric.needs_voxels
        }
        if not self.metrics:
            raise InputError(f"{self.left_out()} Add rsa to `metrics`.")
        self.gain_metrics = {name: x for name, x in self.metrics.items() if x.has_gain}
        controls = config.get("controls", {}) if self.gain_metrics else {}
        self.controls: list[str] = [x for x in controls if self.models != [x]]
        # The entries of all that is run: the models, then the controls that are not among them.
        self.zoo: dict[str, Any] = config["zoo"] | {x: controls[x] for x in self.controls}

    def narrowed(self, models: Sequence[str], metrics: Sequence[str]) -> "Study":
        """The same study with only some of its models and metrics."""
        zoo = {model: self.config["zoo"][model] for model in models}
        chosen = {name: self.metrics[name] for name in metrics}
        return Study({**self.config, "models": list(models), "zoo": zoo, "metrics": chosen})

    @property
    def note(self) -> str:
        """What every table and figure must say about the data."""
        return self.dataset.note

    def title(self, roi: str) -> str:
        title = f"{self.name} ({self.note}), {roi}" if self.note else f"{self.name}, {roi}"
        return f"{title}, without {first_few(self.failed)} (failed)" if self.failed else title

    def reworded(self, text: str) -> str:
        return reworded(text, self.dataset.unit_name)

    def left_out(self) -> str:
        metrics = [metric for metric in self.asked_metrics if metric not in self.metrics]
        reason = f"{', '.join(metrics)} left out: '{self.name}' holds RDMs, and no voxels."
        return reason if metrics else ""

    @property
    def folds(self) -> int | None:
        """None if no metric needs any."""
        return self.config["folds"] if any(x.has_folds for x in self.metrics.values()) else None

    @property
    def voxel_metrics(self) -> list[str]:
        return [name for name, metric in self.metrics.items() if metric.scores_voxels]

    @property
    def metric_batches(self) -> dict[str, dict[str, Metric]]:
        """The metrics that are scored and stored together: those of a method, or a user's one."""
        batches: dict[str, dict[str, Metric]] = {}
        for name, metric in self.metrics.items():
            batches.setdefault(name if metric.is_users else metric.method, {})[name] = metric
        return {batch: dict(sorted(metrics.items())) for batch, metrics in batches.items()}

    @property
    def gain_methods(self) -> list[str]:
        return list(dict.fromkeys(metric.method for metric in self.gain_metrics.values()))

    def controls_of(self, model: str) -> list[str]:
        return [control for control in self.controls if control != model]

    def batches_of(self, model: str) -> list[str]:
        """A control that is not among the models is scored only to choose its layers."""
        return list(self.metric_batches) if model in self.models else self.gain_methods

    def method_of(self, batch: str) -> str:
        return next(iter(self.metric_batches[batch].values())).method

    def recipe(self, model: str) -> Recipe:
        return Recipe.of(self.zoo[model])

    def label(self, model: str) -> str:
        note = self.zoo[model].get("note")
        return f"{model} ({note})" if note else model

    def built_in_models(self, fact: str) -> list[str]:
        """Those of Striate's own for which this field of `BuiltIn` is true, the reference first."""
        models = [x for x in self.models if getattr(self.recipe(x).origin.built_in, fact, False)]
        return sorted(models, key=lambda name: name != self.reference)

    def response_files(self, subject: str | None = None, roi: str | None = None) -> list[Path]:
        return [
            path
            for each_roi in ([roi] if roi else self.rois)
            for each in ([subject] if subject else self.subjects or ["{subject}"])
            for path in self.dataset.response_files(each, each_roi)
        ]

    # Only work that gains from a GPU gets the config's `device`, and so waits its turn at one.

    def device_for(self, model: str) -> str:
        """For work on all of its units."""
        built_in = self.recipe(model).origin.built_in
        return "cpu" if built_in and built_in.is_small else str(self.config["device"])

    def extraction_device(self, model: str) -> str:
        """Features from elsewhere are only copied."""
        return self.device_for(model) if self.recipe(model).origin.is_network else "cpu"

    def scoring_device(self, model: str, batch: str) -> str:
        """Stored matrices and subsamples are small. Soft matching's time goes on the CPU anyway."""
        metrics = self.metric_batches[batch].values()
        is_small = all(x.method in MATRIX_MAKERS or x.subsamples_units for x in metrics)
        return "cpu" if is_small or any(x.is_soft for x in metrics) else self.device_for(model)

    # Each of the rest gives the settings of one stage, as its keyword arguments.

    def grouping_settings(self) -> dict[str, Any]:
        settings = {key: self.config[key] for key in ("near_duplicates", "folds", "seed")}
        return settings | {"needs_folds": bool(self.folds)}

    def extraction_settings(self, model: str) -> dict[str, Any]:
        settings = {key: self.config[key] for key in ("crop", "batch_size")}
        return settings | {"degrees": self.dataset.degrees, "device": self.extraction_device(model)}

    def matrix_settings(self, model: str, method: str) -> dict[str, Any]:
        settings = {key: self.config[key] for key in METHODS[method]}
        return settings | {"device": self.device_for(model)}

    def scoring_settings(self, metrics: Mapping[str, Metric] | None = None) -> dict[str, Any]:
        """For these metrics, or else for all of the study's."""
        methods = [metric.method for metric in (metrics or self.metrics).values()]
        return {key: self.config[key] for method in methods for key in METHODS[method]}
