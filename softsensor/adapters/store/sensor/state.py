"""The small things that one sensor keeps across a restart. This is the only place that knows their keys."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from softsensor.adapters.store.formats.control import dump_control, load_control
from softsensor.adapters.store.formats.levels import dump_levels, load_levels
from softsensor.adapters.store.formats.registry import dump_registry, dump_service, load_registry, load_service
from softsensor.adapters.store.formats.watch import dump_watch, load_watch
from softsensor.adapters.store.records.records import Records
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.output.control import ControlState
from softsensor.core.signals.levels import Level
from softsensor.core.signals.watch import WatchState

log = logging.getLogger(__name__)

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class LiveState:
    """What changes as samples are taken. It is saved now and then, and the stored samples make up the rest."""

    watch: WatchState | None  # None if the stored one will still do
    control: ControlState
    read_until: float  # the server has given readings with no gap up to this time
    grade_names: dict[float, str] | None = None  # None if the stored ones will still do


class SensorState:
    def __init__(self, records: Records, sensor: str) -> None:
        self._records = records
        self._sensor = sensor

    # People's decisions. If these are damaged, the sensor must not guess.

    def registry(self) -> ModelRegistry:
        text = self._text("roster")
        return load_registry(text) if text else ModelRegistry()

    def save_registry(self, registry: ModelRegistry) -> None:
        with self._records.transaction():
            # The registry that is replaced may be the only place that says so.
            self.save_service(self.in_service())
            self._save("roster", dump_registry(registry))

    def in_service(self) -> bool:
        return load_service(self._text("service"), self._text("roster"))

    def save_service(self, in_service: bool) -> None:
        self._save("service", dump_service(in_service))

    # What can be learnt again.

    def last_retune_at(self) -> float | None:
        return self._learnt("last_retune", float)

    def save_last_retune(self, at: float) -> None:
        self._save("last_retune", json.dumps(at))

    def watch(self) -> WatchState | None:
        return self._learnt("watch", load_watch)

    def control(self) -> ControlState:
        return self._learnt("control", load_control) or ControlState()

    def read_until(self) -> float | None:
        return self._learnt("read_until", float)

    def save_live(self, state: LiveState) -> None:
        with self._records.transaction():
            if state.watch:
                self._save("watch", dump_watch(state.watch))
            self._save("control", dump_control(state.control))
            self._save("read_until", json.dumps(state.read_until))
            if state.grade_names:
                self._save("grade_names", json.dumps(list(state.grade_names.items())))

    def grade_names(self) -> dict[float, str]:
        """The words that the grade's tag has shown, by the numbers that stand for them."""
        return self._learnt("grade_names", lambda text: dict(json.loads(text))) or {}

    def written_nodes(self) -> dict[str, str]:
        """The write-back nodes, by role, if this sensor is their writer as far as it knows."""
        return self._learnt("written_nodes", json.loads) or {}

    def save_written_nodes(self, nodes: dict[str, str]) -> None:
        self._save("written_nodes", json.dumps(nodes))

    def imported_watch(self) -> WatchState | None:
        return self._learnt("imported_watch", load_watch)

    def imported_levels(self) -> dict[str, Level]:
        return self._learnt("imported_levels", load_levels) or {}

    def save_imported(self, watch: WatchState, levels: dict[str, Level]) -> bool:
        """Returns whether that changed anything."""
        texts = {"imported_watch": dump_watch(watch), "imported_levels": dump_levels(levels)}
        changed = {key: text for key, text in texts.items() if text != self._text(key)}
        for key, text in changed.items():
            self._save(key, text)
        return bool(changed)

    def _learnt(self, key: str, load: Callable[[str], _Value]) -> _Value | None:
        text = self._text(key)
        try:
            return load(text) if text else None
        except ValueError:
            log.error("%s: the stored state %r is damaged, so it is learnt again", self._sensor, key)
            return None

    def _text(self, key: str) -> str | None:
        return self._records.state_text(self._sensor, key)

    def _save(self, key: str, text: str) -> None:
        self._records.put_state_text(self._sensor, key, text)
