"""The record of what a study's results came from."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from striate.config.study import Study
from striate.io.provenance import checksums, versions


def provenance(
    study: Study,
    models: Mapping[str, Mapping[str, Any]],
    data: Mapping[str, pd.DataFrame],
    images: Mapping[str, Any],
    notices: Iterable[str],
) -> dict[str, Any]:
    """`models` says how each one's activations were made. `data` is each ROI's overview."""
    # A model's files may have moved since its activations were made.
    records = {x: {**models[x], "recipe": asdict(study.recipe(x))} for x in study.zoo}
    return {
        "config": as_json(study.config),
        "versions": versions(),
        "models": {x: records[x] for x in study.models},
        "controls": {x: records[x] for x in study.controls},
        "matrices": {roi: x.set_index("subject")["sha256"].to_dict() for roi, x in data.items()},
        "response_files": checksums(study.response_files()),
        "images": images,
        "notices": [study.reworded(x) for x in dict.fromkeys([study.left_out(), *notices]) if x],
    }


def as_json(config: Mapping[str, Any]) -> dict[str, Any]:
    """From Python it may hold a path or a function, which become text."""
    return json.loads(json.dumps(config, default=lambda x: getattr(x, "__qualname__", str(x))))
