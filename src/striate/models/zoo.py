"""Zoo entries: the built-in ones, and how a user's replace, patch or extend them."""

import glob
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from striate.errors import InputError, suggest
from striate.models.grid import ENTRY_KEYS, checked_grid, settings_of, target
from striate.models.recipe import Recipe
from striate.models.sources import SAVED_NETWORKS, SOURCES, loading_advice, source_of
from striate.project import built_in

Entry = dict[str, Any]

ABOUT_THE_WEIGHTS = ("training", "top1", "licence")
ABOUT_THE_NETWORK = (*ABOUT_THE_WEIGHTS, "citation")
# The facts that are no longer known to hold once a key is changed.
OUTDATED_BY = {
    **dict.fromkeys(
        ["source", "id"],
        (*ABOUT_THE_NETWORK, "year", "family", "note", "trained_by", "units", "designed_on"),
    ),
    **dict.fromkeys(["weights", "state_key"], (*ABOUT_THE_NETWORK, "year", "trained_by")),
    **dict.fromkeys(["mean", "std"], ("top1",)),
    "size": ("top1", "units"),
    **dict.fromkeys(["layers", "pool", "grid"], ("units",)),
}
IN_TABLES = ("year", "family", "series", "step", "top1")  # the facts that result tables repeat
MOST_STEPS = 1000


def entries(own: Mapping[str, Entry]) -> dict[str, Entry]:
    """An own entry that is `like` the built-in one of its own name changes that."""
    standard = built_in("config/zoo.yaml")
    own = {
        name: without(entry, ["like"]) if entry.get("like") == name and name in standard else entry
        for name, entry in own.items()
    }
    return patched(standard, own, whole=("source", "like"))


def patched(
    standard: Mapping[str, Entry], own: Mapping[str, Entry], whole: Sequence[str]
) -> dict[str, Entry]:
    """An own entry with one of the keys `whole` replaces the standard one. Any other patches it."""
    merged = dict(standard)
    for name, entry in own.items():
        replaces = any(key in entry for key in whole)
        if not replaces and name not in standard:
            raise InputError(
                f"'{name}' has no `{whole[0]}`, and there is no built-in entry of that name to "
                f"change. {suggest(name, standard)}"
            )
        merged[name] = entry if replaces else patch(standard[name], entry)
    return merged


def patch(entry: Entry, changes: Entry) -> Entry:
    """The changed entry has only the facts that still hold, and those that the changes state."""
    if isinstance(entry.get("grid"), dict) and "grid" not in changes:
        changes = changes | {"grid": remaining_grid(entry, changes)}
    old, new = entry.get("args"), changes.get("args")
    if isinstance(old, dict) and isinstance(new, dict):
        changes = changes | {"args": old | new}
    return without(entry, outdated_facts(entry, changes)) | changes


def remaining_grid(entry: Entry, changes: Entry) -> dict[str, Any]:
    """A value that the changes state is no longer varied."""
    args = changes["args"] if isinstance(changes.get("args"), dict) else {}
    inherited = entry["args"] if isinstance(entry.get("args"), dict) else {}
    stated = {(True, name) for name in args} | {(False, key) for key in changes}
    own = [*args, *inherited]
    return {key: x for key, x in entry["grid"].items() if target(str(key), own) not in stated}


def outdated_facts(entry: Entry, changes: Entry) -> list[str]:
    def differs(key: str) -> bool:
        return key in changes and changes[key] != entry.get(key, {} if key == "args" else None)

    facts = [fact for key in OUTDATED_BY if differs(key) for fact in OUTDATED_BY[key]]
    if entry.get("family") == "self-supervised" and (differs("weights") or differs("state_key")):
        facts.append("family")
    if differs("args"):
        facts += [*outdated_by_arguments(entry, changes["args"]), "units"]
    if differs("grid") and isinstance(changes["grid"], dict):
        inherited = entry["grid"] if isinstance(entry.get("grid"), dict) else {}
        for key, values in changes["grid"].items():
            if values is not inherited.get(key):
                is_argument, name = target(str(key))
                facts += ABOUT_THE_NETWORK if is_argument else OUTDATED_BY.get(name, ())
    return facts


def outdated_by_arguments(entry: Entry, new: Any) -> Sequence[str]:
    """Any may change the network, but a VOneNet with other noise is still the published one."""
    own = source_of(entry).built_in if entry.get("source") in SOURCES and "id" in entry else None
    if own is None or not own.variations or not isinstance(new, dict):
        return ABOUT_THE_NETWORK
    changed = [name for name in new if new[name] != entry.get("args", {}).get(name)]
    return [fact for name in changed for fact in own.variations.get(name, ABOUT_THE_NETWORK)]


def resolve(name: str, zoo: Mapping[str, Entry], heirs: Sequence[str] = ()) -> Entry:
    """The entry, with what it takes from the one that it is `like`. A null removes a key."""
    if name not in zoo and Path(name).suffix.lower() in SAVED_NETWORKS:
        raise InputError(
            f"'{name}' is a file, not a model of the zoo. A file of weights goes into an entry's "
            f"`weights`. Is it TorchScript? {loading_advice(Path(name))}"
        )
    if name not in zoo:
        raise InputError(f"The zoo has no model '{name}'. {suggest(name, zoo)}")
    if name in heirs:
        raise InputError(f"Model '{name}' is `like` itself. Give it a `source` and an `id`.")
    entry = dict(zoo[name])
    if like := entry.pop("like", None):
        entry = patch(resolve(str(like), zoo, [*heirs, name]), entry)
    return {key: value for key, value in entry.items() if value is not None}


def completed(entry: Entry) -> Entry:
    """With the labels that follow from it, if its keys go together."""
    source_of(entry).check(entry)
    if "state_key" in entry and "weights" not in entry:
        raise InputError("It has a `state_key` but no `weights:` to look in.")
    entry = with_checked_grid(entry)
    if entry.get("pretrained", True):
        return entry
    entry = without(entry, (*ABOUT_THE_WEIGHTS, "weights", "state_key", "trained_by"))
    return noted(entry, "untrained") | {"family": "baseline", "training": "none"}


def on_dataset(entry: Entry, dataset: str) -> Entry:
    """Data that guided a model's design flatter it, which no cross-fitting undoes."""
    has_seen = dataset in entry.get("designed_on", [])
    return noted(entry, "designed on these data") if has_seen else entry


def noted(entry: Entry, text: str) -> Entry:
    return entry | {"note": ", ".join(filter(None, [text, entry.get("note")]))}


def with_checked_grid(entry: Entry) -> Entry:
    if not entry.get("grid"):
        return without(entry, ["grid"])
    entry = entry | {"grid": checked_grid(entry["grid"])}
    # Only once it is loaded does a user's function tell whether `size`, say, is its own argument.
    settings_of(Recipe.of(entry), ENTRY_KEYS if source_of(entry).is_users_code else ())
    return entry


def expand(name: str, entry: Entry) -> dict[str, Entry]:
    """The entry itself or, where `weights` holds {step}, an entry for each file that fits."""
    pattern = Recipe.of(entry).weights_file
    if pattern is None or "{step}" not in str(pattern):
        return {name: entry}
    first, *rest = str(pattern).split("{step}")
    regex = re.escape(first) + r"(?P<step>\d+)" + "(?P=step)".join(map(re.escape, rest))
    regex = regex.replace(r"\*", "[^/]*?")
    wildcard = "*".join(map(glob.escape, re.split(r"\*|\{step\}", str(pattern))))
    files: dict[int, str] = {}
    for path in sorted(glob.glob(wildcard)):  # noqa: PTH207
        match = re.fullmatch(regex, path)
        if match and files.setdefault(step := int(match["step"]), path) != path:
            raise InputError(f"{files[step]} and {path} are both step {step}. Move one away.")
    if not 1 <= len(files) <= MOST_STEPS:
        raise InputError(
            f"{len(files)} files fit `weights: {pattern}` from {Path.cwd()}. A series has 1 to "
            f"{MOST_STEPS}, each with a whole number in the place of {{step}}."
        )
    return {
        f"{name}_step{step}": entry | {"weights": files[step], "series": name, "step": step}
        for step in sorted(files)
    }


def without(entry: Entry, keys: Sequence[str]) -> Entry:
    return {key: value for key, value in entry.items() if key not in keys}
