"""What follows from a study for the workflow's rules."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from striate.config.study import Study
from striate.errors import InputError
from striate.extraction.disk import activation_bytes
from striate.io.digests import digest
from striate.io.files import read_record
from striate.models.zoo import IN_TABLES
from striate.workflow.sizing import megabytes

DESCRIPTION = "resources/weights/{model}.json"
SUMMARIZED = ("models", "reference", "seed", "statistics", "equivalence", "frontier")


class Plan(Study):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__(config)
        self.results = f"results/{self.name}"
        self.users_metrics = [name for name, metric in self.metrics.items() if metric.is_users]
        if set(config["scratch"] or "") & set("{}"):
            raise InputError("`scratch` cannot have braces in its path. Choose another folder.")

    @property
    def activations(self) -> str:
        if self.config["scratch"] is None:
            return f"{self.results}/activations"
        # Several projects may share one scratch folder.
        project = f"striate-{digest(Path.cwd())}"
        return str(Path(self.config["scratch"]).expanduser() / project / self.name)

    @property
    def labels(self) -> list[str]:
        """What the prose says of the data."""
        return [self.note, self.dataset.unit_name]

    @property
    def may_use_gpu(self) -> bool:
        device = self.config["device"]
        return bool(shutil.which("nvidia-smi")) if device == "auto" else device != "cpu"

    def trained_here(self, model: str) -> list[str]:
        """The model's weights, if another rule makes them."""
        entry = self.zoo[model]
        return [entry["weights"]] if "trained_by" in entry else []

    def activation_sizes(self, model: str, images: int) -> dict[Path, int]:
        """The bytes that must fit on the disk for this model's extraction to be worth starting."""
        sizes = {}
        for name in self.zoo if self.config["keep_activations"] else [model]:
            if (path := Path(DESCRIPTION.format(model=name))).exists():
                size = activation_bytes(read_record(path)["units"], images)
                sizes[Path(self.activations, f"{name}.h5")] = size
        return sizes

    def reading_memory(self) -> float:
        """MB for the largest file of responses, unpacked and as float64."""
        return 8 * max((megabytes([path]) for path in self.response_files()), default=0)

    def summary_settings(self) -> dict[str, Any]:
        """What one ROI's tables and figures are made with, besides the scores."""
        described = {
            model: {key: entry[key] for key in (*IN_TABLES, "note") if key in entry}
            for model, entry in self.zoo.items()
        }
        return {name: self.config[name] for name in SUMMARIZED} | {
            "described": described,
            "controls": self.controls,
            "hmax_variants": self.built_in_models("is_hmax"),
            "metrics": list(self.metrics),
            "note": self.note,
            "unit_name": self.dataset.unit_name,
            "failed": self.failed,
        }
