"""The stored form of a plant event."""

from typing import Literal

from softsensor.adapters.store.formats.versions import Format, parse
from softsensor.core.records import PlantEvent


class _Event1(Format):
    id: int
    kind: Literal["maintenance", "instrument_changed", "excluded", "cleaning"]
    start: float
    end: float | None
    input: str
    gain: float
    offset: float
    note: str
    cancelled: bool


def dump_event(event: PlantEvent) -> str:
    return _Event1.model_validate(event, from_attributes=True).dump()


def load_event(text: str) -> PlantEvent:
    return PlantEvent(**parse(text, "a stored plant event", _Event1).model_dump())
