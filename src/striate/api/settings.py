"""From the arguments of `compare` to a checked study."""

from collections.abc import Mapping
from typing import Any

from striate.api.models import GivenModels
from striate.config import loading
from striate.config.schema import checked
from striate.config.study import Study
from striate.datasets.kinds import IN_MEMORY
from striate.errors import InputError, first_few

UNNAMED = "data"
DESCRIBING = ("note", "degrees", "unit_name", "citation")  # keys of a data set, not of the config


def is_entry(responses: Any) -> bool:
    return isinstance(responses, Mapping) and isinstance(responses.get("kind"), str)


def study_of(
    models: GivenModels, responses: Any, has_images: bool, settings: Mapping[str, Any]
) -> Study:
    config = {"models": models.names, "zoo": models.zoo, **settings}
    described = {key: config.pop(key) for key in DESCRIBING if key in config}
    if "roi" in config:
        config["rois"] = config.pop("roi")
    if callable(metrics := config.get("metrics")) or isinstance(metrics, Mapping):
        config["metrics"] = [metrics]
    if not has_images and loading.DEFAULTS["reference"] not in models.names:
        config.setdefault("reference", None)  # the default is a network, which needs images
    if isinstance(responses, str) or is_entry(responses):
        name = responses if isinstance(responses, str) else config.get("dataset", UNNAMED)
        own = dict(config.get("datasets") or {})
        entry = own.get(name, {}) if isinstance(responses, str) else responses
        if entry or described:
            own[name] = {**entry, **described}
        config = loading.load(config | {"dataset": name, "datasets": own})
    else:
        name, entry = config.get("dataset", UNNAMED), in_memory(responses, described)
        config = loading.load(config | {"dataset": name}, dataset=entry, has_images=has_images)
    if len(config["rois"]) > 1:
        raise InputError(f"Compare one ROI at a time: call it for {first_few(config['rois'])}.")
    return Study(config)


def in_memory(responses: Any, described: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(responses, Mapping) or not responses:
        raise InputError(
            "Give the responses as {subject: images × voxels}, with one subject or more, or give "
            "a data set's name."
        )
    described = checked(described, {"properties": loading.SCHEMA["$defs"]["any_kind"]})
    return {"kind": IN_MEMORY, "subjects": list(responses), **described}
