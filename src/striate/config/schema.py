"""Holding settings to their JSON schema, with errors that name the key and the mend."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from striate.errors import InputError, suggest

TYPE_NAMES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "keys with values",
    "null": "null",
}


def checked(value: Any, schema: Mapping[str, Any], path: str = "") -> Any:
    """The value with the types that the schema asks for. `path` is its key, for errors."""
    value = coerce(value, schema)
    errors = Draft202012Validator(schema).iter_errors(value)
    # A misspelt key is also a missing one. Its spelling is the cause.
    if error := min(errors, key=lambda each: each.validator == "required", default=None):
        key = ".".join(filter(None, [path, *(p for p in error.path if isinstance(p, str))]))
        raise InputError(explain(error, f"`{key}`" if key else "The config"))
    return value


def coerce(value: Any, schema: Mapping[str, Any]) -> Any:
    """Snakemake's --config gives nested values as text, and people leave brackets off lists."""
    types = types_of(schema)
    if types:  # from Python may come paths, and NumPy's numbers and arrays
        value = str(value) if isinstance(value, PurePath) else value
        value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        known, other = schema.get("properties", {}), schema.get("additionalProperties") or {}
        return {key: coerce(member, known.get(key, other)) for key, member in value.items()}
    if "null" in types and value in ("null", "None"):
        return None
    if set(types) - {"null"} == {"array"} and isinstance(value, str | int | float):
        value = [part.strip() for part in value.split(",")] if isinstance(value, str) else [value]
    if isinstance(value, list | tuple | range):
        return [coerce(member, schema.get("items", {})) for member in value]
    value = typed(value) if types and "string" not in types else value
    is_whole = isinstance(value, float) and value.is_integer()
    return int(value) if is_whole and set(types) - {"null"} == {"integer"} else value


def typed(value: Any) -> Any:
    """Text as the number, truth value or null that it spells, however deep it lies."""
    if isinstance(value, Mapping):
        return {key: typed(member) for key, member in value.items()}
    if isinstance(value, list):
        return [typed(member) for member in value]
    if isinstance(value, str):
        with suppress(yaml.YAMLError):
            if isinstance(parsed := yaml.safe_load(value), int | float | None):
                return parsed
    return value


def types_of(schema: Mapping[str, Any]) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else types


def explain(error: ValidationError, key: str) -> str:
    value: Any = error.instance
    schema: Any = error.schema
    match error.validator:
        case "additionalProperties":
            unknown = next(name for name in value if name not in schema["properties"])
            return (
                f"{key} has the unknown key '{unknown}'. {suggest(unknown, schema['properties'])}"
            )
        case "required":
            missing = next(name for name in schema["required"] if name not in value)
            return f"{key} needs the key `{missing}`."
        case "enum":
            return f"{key} cannot be {value!r}. {suggest(value, schema['enum'])}"
        case "pattern" | "anyOf":
            return f"{key} cannot have {value!r}. {schema['description']}"
        case "not":
            return f"{key} takes one number for grey, or three for red, green and blue."
        case "uniqueItems":
            return f"{key} names {next(x for x in value if value.count(x) > 1)!r} twice."
        case "type":
            wanted = " or ".join(TYPE_NAMES[name] for name in types_of(schema))
            quotes = " If it is meant as text, put it in quotes." if "text" in wanted else ""
            found = "nothing" if value is None else repr(value)
            return f"{key} takes {wanted}, but has {found}.{quotes}"
    return f"{key} is out of bounds: {error.message}."
