"""Writes a config with comments, and with the keys that are most often wanted next."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from softsensor.config.keys import inner_tables, is_named, plain_keys, toml_key, toml_value
from softsensor.config.schema import Config

_HEADER = """\
## A soft sensor's config. docs/config.md lists every key. Lines with one # are examples to switch on.
## A duration is a number and a unit: "5s", "30min", "4h", "7d". After editing, run: softsensor check --config FILE"""
_NODE = "nsu=urn:plant;s="
_LIMITS = (0, 500)
# Shown even when they are not set. `...` stands for the default.
_SUGGESTED: dict[str, Any] = {
    "state_dir": ...,
    "timezone": ...,
    "opcua": {"url": "opc.tcp://plc1:4840", "security": ..., "user": "softsensor", "password_file": "opcua-password"},
    "influxdb": {"url": "https://historian:8086", "api": ..., "bucket": ..., "org": "plant", "token_file": "token"},
    "http": {"host": ..., "port": ...},
    "sensors": {
        "unit": "g/L",
        "sample_period": ...,
        "lag_range": ...,
        "valid_range": _LIMITS,
        "tolerance": 10,
        "retune_every": ...,
        "inputs": {"node": f"{_NODE}Tag", "unit": "t/h", "scale": ..., "valid_range": _LIMITS, "expected_sign": "+"},
        "running": {"input": "F1", "above": 10},
        "assay_nodes": {"value_node": f"{_NODE}Lab.Value", "time_node": f"{_NODE}Lab.DrawnAt"},
        "lab_files": {"folder": "lab-exports"},
        "write_back": {key: f"{_NODE}SoftSensor.{key}" for key in ("value", "status", "ok_for_control", "heartbeat")},
    },
}


def commented(config: Config, folder: Path) -> str:
    """The text of a file in `folder`. It reads back as `config`, whose paths must be absolute or relative to there."""
    return "\n".join([_HEADER, "", *_Writer(folder).table(Config, config, "", _SUGGESTED)]) + "\n"


class _Writer:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._explained: set[int] = set()

    def table(self, kind: type[BaseModel], table: BaseModel | None, prefix: str, hints: Any) -> Iterator[str]:
        """With no `table`, only its examples."""
        for key, field in plain_keys(kind).items():
            value = self._relative(getattr(table, key) if table else field.default)
            is_set = value != field.default
            # An input's node is needed, so its line is there to be filled in for each one.
            if is_set or (key in hints and (key == "node" or id(field) not in self._explained)):
                shown = value if is_set or hints[key] is ... else hints[key]
                yield from self._comment(field)
                yield f"{'' if is_set else '# '}{key} = {toml_value(shown, field)}"
        for key, field, inner_kind in inner_tables(kind):
            value = getattr(table, key, None)
            named = {f".{toml_key(name)}": item for name, item in value.items()} if value and is_named(field) else {}
            for suffix, inner in (named or {"": value}).items():
                if inner != field.default or (key in hints and id(field) not in self._explained):
                    yield from ("", *self._comment(field), f"{'' if inner else '# '}[{prefix}{key}{suffix}]")
                    yield from self.table(inner_kind, inner, f"{prefix}{key}{suffix}.", hints.get(key, {}))

    def _relative(self, value: object) -> object:
        is_inside = isinstance(value, Path) and value.is_relative_to(self._folder)
        return Path(str(value)).relative_to(self._folder) if is_inside else value

    def _comment(self, field: FieldInfo) -> list[str]:
        """Only where a key first appears, so that forty inputs stay readable."""
        if id(field) in self._explained:
            return []
        self._explained.add(id(field))
        return textwrap.wrap(field.description or "", 120, initial_indent="## ", subsequent_indent="## ")
