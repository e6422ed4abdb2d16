"""Reads a config file, and lists everything that is wrong with it at once."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from softsensor.adapters.opcua.settings import check_node_id
from softsensor.config.schema import DEFAULT_SERVER, Config
from softsensor.errors import UserError

MAX_BYTES = 10_000_000
_Table = TypeVar("_Table", bound=BaseModel)


def load(path: Path, live: bool = False) -> Config:
    """`live` also asks for what only `run` needs: a server, and a node for each input."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is over {MAX_BYTES // 10**6} MB, so it is no config; check the path")
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}; check the path, or use `softsensor init`") from None
    except (tomllib.TOMLDecodeError, UnicodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}; correct it, and save it as UTF-8") from None
    return _anchored(validate(document, str(path), live), path.absolute().parent)


def validate(document: dict[str, Any], name: str, live: bool = False) -> Config:
    faults = _node_faults(document, live)
    if live:
        faults += _server_faults(document)
    try:
        config = Config.model_validate(document)
    except ValidationError as error:
        faults = [*map(_explain, error.errors(include_input=False)), *faults]
    if faults:
        listed = "".join(f"\n  {key}: {fault}" if key else f"\n  {fault}" for key, fault in faults)
        errors = "error" if len(faults) == 1 else "errors"
        raise UserError(f"{name} has {len(faults)} {errors}:{listed}")
    return config


def table_in(annotation: Any) -> type[BaseModel] | None:
    """The table that a key holds, whether it is optional or one of many."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(table_in, get_args(annotation))), None)


def _explain(error: ErrorDetails) -> tuple[str, str]:
    key = ".".join(str(part) for part in error["loc"] if part != "[key]")
    match error["type"]:
        case "extra_forbidden":
            known = _keys_beside(error["loc"])
            close = difflib.get_close_matches(str(error["loc"][-1]).lower(), known, n=1)
            if close:
                return key, f"unknown key; did you mean {close[0]}?"
            return key, f"unknown key; the keys here are {', '.join(known)}"
        case "missing":
            return key, "this is required; add it"
        case "value_error":
            return key, error["msg"].removeprefix("Value error, ")
        case "dict_type" | "model_type":
            return key, f"this must be a table; start it with a line such as [{key}]"
        case "too_short":
            return key, "it has too few entries; add to it"
    return key, f"this value cannot be used; {error['msg'].replace('Input should be', 'make it')}"


def _keys_beside(location: tuple[int | str, ...]) -> list[str]:
    table: type[BaseModel] = Config
    parts = iter(location[:-1])
    for part in parts:
        annotation = table.model_fields[str(part)].annotation
        table = table_in(annotation) or table
        if getattr(annotation, "__origin__", None) is dict:
            next(parts)
    return list(table.model_fields)


def _anchored(table: _Table, folder: Path) -> _Table:
    def anchor(value: object) -> object:
        if isinstance(value, Path):
            return folder / value.expanduser()
        if isinstance(value, dict):
            return {key: anchor(item) for key, item in value.items()}
        return _anchored(value, folder) if isinstance(value, BaseModel) else value

    return table.model_copy(update={key: anchor(value) for key, value in table})


def _node_faults(document: dict[str, object], live: bool) -> list[tuple[str, str]]:
    """Read from the raw document, so that these are listed together with every other error."""
    faults = []
    for sensor, table in _tables(document, "sensors"):
        for place, tag in _tag_tables(table).items():
            key = f"sensors.{sensor}.{place}.node"
            node = tag.get("node", "")
            try:
                if node and isinstance(node, str):
                    check_node_id(node)
                elif live and node == "":
                    faults.append((key, "no node is given; find it with `softsensor browse`"))
            except ValueError as error:
                faults.append((key, str(error)))
    return faults


def _server_faults(document: dict[str, object]) -> list[tuple[str, str]]:
    named = [name for name, _ in _tables(document, "servers")]
    choices: dict[str, object] = {}  # the server that each table of nodes names, by the table's key
    for sensor, table in _tables(document, "sensors"):
        users = {place: tag for place, tag in _tag_tables(table).items() if tag.get("node")}
        users |= {key: nodes for key in ("assay_nodes", "write_back") if isinstance(nodes := table.get(key), dict)}
        for name, tag in _tables(table, "inputs"):
            if isinstance(nodes := tag.get("assay_nodes"), dict):
                users[f"inputs.{name}.assay_nodes"] = nodes
        choices |= {f"sensors.{sensor}.{key}": user.get("server", DEFAULT_SERVER) for key, user in users.items()}
    remedy = f"use one of {', '.join(named)}" if named else "leave the key out for [opcua]"
    faults = [
        (f"{key}.server", f"there is no table [servers.{server}]; add it, or {remedy}")
        for key, server in choices.items()
        if isinstance(server, str) and server not in (DEFAULT_SERVER, *named)
    ]
    if "opcua" in document:
        return faults
    if not named or document.get("simulated"):
        return [*faults, ("opcua", "no server is given; add an [opcua] table with its url, or use `softsensor init`")]
    return faults + [
        (f"{key}.server", f"no server is given; add an [opcua] table, or {remedy}")
        for key, server in choices.items()
        if server == DEFAULT_SERVER
    ]


def _tag_tables(sensor: dict[str, object]) -> dict[str, dict[str, object]]:
    """Those that need a node, by their keys within the sensor's table."""
    tables = {f"{kind}.{name}": tag for kind in ("inputs", "tags") for name, tag in _tables(sensor, kind)}
    own = {key: tag for key in ("analyser", "grade") if isinstance(tag := sensor.get(key), dict)}
    tables |= own | {f"{key}.valid": tag["valid"] for key, tag in own.items() if isinstance(tag.get("valid"), dict)}
    return {key: tag for key, tag in tables.items() if not (tag.get("expression") or tag.get("lab"))}


def _tables(parent: dict[str, object], key: str) -> list[tuple[str, dict[str, object]]]:
    tables = parent.get(key)
    return [item for item in tables.items() if isinstance(item[1], dict)] if isinstance(tables, dict) else []
