"""A user's config: merged with the defaults, checked, and reduced to what is in use."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml

from striate.config.schema import checked, typed
from striate.datasets.catalogue import DEFAULT_ROIS, catalogue, with_root
from striate.datasets.kinds import KINDS
from striate.errors import InputError, about, suggest
from striate.metrics import chosen_metrics
from striate.models import zoo
from striate.models.grid import tidied
from striate.project import built_in
from striate.studies.scale.presets import with_trained_weights

SCHEMA = built_in("workflow/schemas/config.schema.yaml")
DEFAULTS = built_in("config/config.yaml")
BASELINE = "luminance_contrast"  # a control, unless `beyond` names others
SWITCHED_OFF: dict[str, Any] = {"beyond": (), "reference": None}  # what no, false or none means


def load(
    user: Mapping[str, Any],
    command_line: Mapping[str, Any] | None = None,
    dataset: dict[str, Any] | None = None,
    has_images: bool = True,
) -> dict[str, Any]:
    """`command_line` is the part of `user` that came from Snakemake's --config.

    A `dataset` is the entry of data that lie in no files.

    In the result, `datasets` and `zoo` hold just the entries in use, in full. `models` includes
    the reference, and each checkpoint of a series. `controls` holds the entries of `beyond`.
    """
    config = with_defaults(user)
    if "dataset" not in user and (own := set(config["datasets"]) - {config["dataset"]}):
        raise InputError(f"Say which of `datasets` to run, such as `dataset: {min(own)}`.")
    for name, entry in ((command_line or {}).get("zoo") or {}).items():
        for key in {"args", "grid", "pool"} & set(entry):  # no schema says what types these have
            config["zoo"][name][key] = typed_in(config["zoo"][name][key], entry[key])
    require_distinct("metrics", chosen_metrics(config["metrics"]))
    models = chosen_models(config)
    dataset = dataset or chosen_dataset(config)
    rois = config["rois"] or dataset.get("rois", DEFAULT_ROIS)
    require_distinct("rois", rois)
    in_use = {"zoo": models, "datasets": {config["dataset"]: dataset}}
    in_use["controls"] = chosen_controls(config, models, has_images)
    return config | {"rois": rois, "models": list(models)} | in_use


def typed_in(whole: Any, typed_as_text: Any) -> Any:
    """`whole` is merged from files and the command line. Only the latter's part was text."""
    part = typed(typed_as_text)
    return whole | part if isinstance(whole, dict) and isinstance(part, dict) else part


def with_defaults(user: Mapping[str, Any]) -> dict[str, Any]:
    config = deepcopy(DEFAULTS)
    for key in ("datasets", "zoo"):
        config[key] = config[key] or {}
    for key, value in user.items():
        require_top_level(key)
        if key in SWITCHED_OFF and str(value).lower() in ("no", "off", "false", "none"):
            value = None if value is None else SWITCHED_OFF[key]
        if isinstance(config.get(key), dict) and isinstance(value, Mapping | None):
            value = config[key] | dict(value or {})
        config[key] = value
    return checked(config, SCHEMA)


def require_top_level(key: str) -> None:
    if key in SCHEMA["$defs"]["model"]["properties"] and key not in SCHEMA["properties"]:
        is_shared = key in SCHEMA["$defs"]["folder"]["properties"]
        raise InputError(
            f"`{key}` is no key of the config itself. It belongs in a model's entry under `zoo`, "
            f"as in `zoo: {{my_model: {{{key}: …}}}}`"
            + (", or in a data set's under `datasets`." if is_shared else ".")
        )


def model_entry(
    name: str, entries: Mapping[str, Any], scale: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Checked and in full. `scale` is that part of the config, if it is not the default."""
    entry = zoo.resolve(name, entries)
    with about(f"Model '{name}'"):
        entry = tidied(entry)
    entry = checked(entry, SCHEMA["$defs"]["model"], f"zoo.{name}")
    with about(f"Model '{name}'"):
        return with_trained_weights(zoo.completed(entry), scale or DEFAULTS["scale"])


def checked_zoo(config: Mapping[str, Any]) -> dict[str, zoo.Entry]:
    entries = zoo.entries(config["zoo"])
    for name in config["zoo"]:
        model_entry(name, entries)
    return entries


def chosen_models(config: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    entries, reference = checked_zoo(config), config["reference"]

    def members(name: str) -> list[tuple[str, dict[str, Any]]]:
        entry = zoo.on_dataset(model_entry(name, entries, config["scale"]), config["dataset"])
        with about(f"Model '{name}'"):
            return list(zoo.expand(name, entry).items())

    models = [member for name in config["models"] for member in members(name)]
    if reference is not None and reference not in dict(models):
        models += members(reference)
        if reference not in dict(models):
            raise InputError(f"The reference is a series. Choose one, such as '{models[-1][0]}'.")
    require_distinct("models", (name for name, _ in models))
    return dict(models)


def chosen_controls(
    config: Mapping[str, Any], models: Mapping[str, dict[str, Any]], has_images: bool
) -> dict[str, dict[str, Any]]:
    names = config["beyond"]
    if names is None:
        names = filter(None, [BASELINE if has_images else None, config["reference"]])
    with about("`beyond`"):
        # As for the reference, which may be a series' checkpoint too.
        controls = {name: models.get(name) or single_model(name, config) for name in names}
    require_distinct("beyond", {*models, *controls})
    return controls


def single_model(name: str, config: Mapping[str, Any]) -> dict[str, Any]:
    members = chosen_models({**config, "models": [name], "reference": None})
    if name not in members:
        raise InputError(
            f"'{name}' is a series. List it in `models`, and choose one such as '{[*members][-1]}'."
        )
    return members[name]


def chosen_dataset(config: Mapping[str, Any]) -> dict[str, Any]:
    entries = zoo.patched(catalogue(), config["datasets"], whole=("kind",))
    if config["dataset"] not in entries:
        hint = suggest(config["dataset"], entries)
        raise InputError(f"`datasets` has no entry '{config['dataset']}'. {hint}")
    for name, entry in entries.items():
        key, entry = f"datasets.{name}", {k: v for k, v in entry.items() if v is not None}
        checked(entry, {"required": ["kind"], "properties": {"kind": {"enum": [*KINDS]}}}, key)
        entry = checked(entry, SCHEMA["$defs"][entry["kind"]], key)
        entries[name] = KINDS[entry["kind"]].completed(with_root(name, entry))
    dataset = entries[config["dataset"]]
    require_distinct("subjects", map(str, dataset.get("subjects", [])))
    return dataset


def require_distinct(key: str, names: Iterable[str]) -> None:
    """Names become file names, in which macOS and Windows ignore letter case."""
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise InputError(f"`{key}` has '{name}' twice, letter case aside. Rename one.")


def read(path: Path) -> dict[str, Any]:
    """YAML alone would let the second of two equal keys silently replace the first."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        refuse_repeated_keys(yaml.compose(text, yaml.SafeLoader), path)
        config = yaml.safe_load(text) or {}
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not in the encoding UTF-8. Save it as that.") from error
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read as YAML: {error}") from error
    if not isinstance(config, dict):
        raise InputError(f"{path} must hold keys with values, such as `dataset: demo`.")
    return config


def read_key(text: str) -> dict[str, Any]:
    """From KEY=VALUE on a command line."""
    key, equals, value = text.partition("=")
    with suppress(yaml.YAMLError):
        if equals:
            return {key: yaml.load(value, yaml.BaseLoader)}  # as text, as Snakemake has it
    raise InputError(f"--config cannot read '{text}'. Write it as KEY=VALUE, such as folds=3.")


def merged(configs: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Later ones win, key by key at any depth."""
    whole: dict[str, Any] = {}
    for config in configs:
        for key, value in config.items():
            are_mappings = isinstance(value, Mapping) and isinstance(whole.get(key), Mapping)
            whole[key] = merged([whole[key], value]) if are_mappings else value
    return whole


def refuse_repeated_keys(node: yaml.Node | None, path: Path) -> None:
    lines: dict[str, int] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        line = key.start_mark.line + 1
        if str(key.value) in lines:
            raise InputError(
                f"{path} has `{key.value}` in line {lines[key.value]} and again in line {line}. "
                "Join the two."
            )
        lines[str(key.value)] = line
        refuse_repeated_keys(value, path)
