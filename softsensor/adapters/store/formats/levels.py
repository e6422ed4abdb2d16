"""The stored form of where each input sat in imported history."""

import json

from pydantic import TypeAdapter

from softsensor.adapters.store.formats.versions import Format
from softsensor.core.signals.levels import Level


class _Level1(Format):
    low: float
    middle: float
    high: float
    span: float


def dump_levels(levels: dict[str, Level]) -> str:
    stored = {name: _Level1.model_validate(level, from_attributes=True) for name, level in levels.items()}
    return json.dumps({name: level.model_dump() for name, level in stored.items()})


def load_levels(text: str) -> dict[str, Level]:
    stored = TypeAdapter(dict[str, _Level1]).validate_json(text)
    return {name: Level(level.low, level.middle, level.high, level.span) for name, level in stored.items()}
