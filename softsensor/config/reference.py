"""The reference of every key. To renew it: python -m softsensor.config.reference > docs/config.md"""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from softsensor.adapters.opcua.settings import OneOrSeveral
from softsensor.config.keys import inner_tables, is_duration, is_named, parts, plain_keys, toml_value
from softsensor.config.loading import MAX_BYTES
from softsensor.config.schema import Config

_INTRODUCTION = f"""\
# Config reference

The config is one TOML file of at most {MAX_BYTES // 10**6} MB. `softsensor init` writes one, and
[config/evaporator.toml](../config/evaporator.toml) is a full example. `softsensor check --config FILE` lists every
error, unknown keys included. A running daemon reads the file again on SIGHUP.

- A **duration** is a number and a unit (`ms`, `s`, `min`, `h` or `d`), such as `"30min"`. A bare number is seconds.
- A **path** is relative to the config file.
- A name with spaces, dots or letters beyond ASCII goes in quotes: `[sensors.Lout.inputs."Feed flow"]`.
- Passwords and tokens are never in the file: each comes from a file of its own, or from an environment variable.

This page is made from the settings' docstrings by `python -m softsensor.config.reference > docs/config.md`.

## Top level
"""
_KINDS = {
    tuple[float, float]: "[low, high]",
    tuple[str, ...]: "list of text",
    bool: "true or false",
    int: "whole number",
    float: "number",
    Path: "path",
    str: "text",
}
_BOUNDS = {"gt": "over", "ge": "from", "le": "to"}


def reference() -> str:
    return "\n".join([_INTRODUCTION, *_section(Config, "")])


def _section(table: type[BaseModel], prefix: str) -> Iterator[str]:
    yield "| Key | Value | Default | Meaning |\n|---|---|---|---|"
    for key, field in plain_keys(table).items():
        yield f"| `{key}` | {_kind(field)} | {_default(field)} | {field.description} |"
    described: dict[type[BaseModel], str] = {}
    for key, field, inner in inner_tables(table):
        name = f"{prefix}{key}.NAME" if is_named(field) else f"{prefix}{key}"
        most = "".join(f" At most {part.max_length:,}." for part in parts(field) if hasattr(part, "max_length"))
        yield f"\n## `[{name}]`\n\n{field.description}{most}\n"
        if inner in described:
            yield f"It has the same keys as `[{described[inner]}]`."
        else:
            described[inner] = name
            yield from _section(inner, f"{name}.")


def _kind(field: FieldInfo) -> str:
    if is_duration(field):
        return "duration"
    if is_named(field):
        return "table of text"
    found = parts(field)
    if OneOrSeveral in found:
        return "text, or a list of text"
    if choices := [choice for part in found if get_origin(part) is Literal for choice in get_args(part)]:
        return ", ".join(f"`{toml_value(choice)}`" for choice in choices)
    bounds = [f"{word} {getattr(part, key):g}" for part in found for key, word in _BOUNDS.items() if hasattr(part, key)]
    return " ".join([next(words for kind, words in _KINDS.items() if kind in found), *bounds])


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    return "" if field.default in (None, "", (), {}) else f"`{toml_value(field.default, field)}`"


if __name__ == "__main__":
    print(reference())
