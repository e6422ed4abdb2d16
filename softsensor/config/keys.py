"""What the settings' classes say about each key, for the reference and for the files that we write."""

from pathlib import Path
from typing import Any, get_args, get_origin

import tomli_w
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from softsensor.config.loading import table_in
from softsensor.core.settings import Duration
from softsensor.core.times import exact_duration

_READS_DURATION = get_args(Duration)[1]


def parts(field: FieldInfo) -> list[Any]:
    """Each type and constraint in the key's annotation, outermost first."""
    found = [field.annotation, *field.metadata]
    for part in found:
        found += part.metadata if isinstance(part, FieldInfo) else get_args(part)
    return found


def is_duration(field: FieldInfo) -> bool:
    return _READS_DURATION in parts(field)


def is_named(field: FieldInfo) -> bool:
    """Whether the key holds a table for each of the user's names, as `sensors` does."""
    return get_origin(field.annotation) is dict


def plain_keys(table: type[BaseModel]) -> dict[str, FieldInfo]:
    return {key: field for key, field in table.model_fields.items() if not table_in(field.annotation)}


def inner_tables(table: type[BaseModel]) -> list[tuple[str, FieldInfo, type[BaseModel]]]:
    return [(key, field, inner) for key, field in table.model_fields.items() if (inner := table_in(field.annotation))]


def toml_key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")


def toml_value(value: object, field: FieldInfo | None = None) -> str:
    """On one line, as a person would write it."""
    match value:
        case float() if field and is_duration(field):
            value = exact_duration(value)
        case float() if value.is_integer() and abs(value) < 1e15:
            value = int(value)
        case Path():
            value = str(value)
        case tuple():
            return f"[{', '.join(map(toml_value, value))}]"
        case dict():
            return "{" + ", ".join(f"{toml_key(key)} = {toml_value(item)}" for key, item in value.items()) + "}"
    return tomli_w.dumps({"key": value}).removeprefix("key = ").rstrip("\n")
