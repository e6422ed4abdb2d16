"""The stored form of what a watch has learnt about a sensor's inputs."""

from dataclasses import fields
from math import inf
from typing import Any, Literal, TypeVar

import numpy as np

from softsensor.adapters.store.formats.versions import Format, parse
from softsensor.core.signals.detectors.freezes import RunMemory, run_names
from softsensor.core.signals.detectors.habits import HabitMemory
from softsensor.core.signals.detectors.jumps import Jump, JumpMemory
from softsensor.core.signals.detectors.stops import Stop
from softsensor.core.signals.readings import with_nulls
from softsensor.core.signals.watch import Counts, RecentMemory, WatchState

# None is a number that is not known.
_Column = list[float | None]
_Table = list[_Column]
_Memory = TypeVar("_Memory", RecentMemory, RunMemory, HabitMemory, JumpMemory)


class _Jumps1(Format):
    times: _Column
    inputs: dict[str, tuple[_Column, list[float]]]
    rows: int
    found: list[tuple[float, str, float]]


class _Watch1(Format):
    inputs: dict[str, dict[str, Any]]
    last_at: float | None
    gaps: tuple[int, int]
    stops: list[float]
    jumps: _Jumps1

    def upgraded(self) -> "_Watch2":
        """Its limits are left behind, as freezes and stops may have taught them. They are learnt again in minutes."""
        inputs: tuple[str, ...] = ()
        return _stored(
            WatchState(
                inputs=inputs,
                counts=Counts(-inf if self.last_at is None else self.last_at, 0, *self.gaps),
                recent=RecentMemory.blank(0),
                runs=RunMemory.blank(len(run_names(inputs))),
                habits=HabitMemory.blank(0),
                steps=JumpMemory.blank(0),
                jumps=[Jump(*jump) for jump in self.jumps.found],
                stops=[Stop(end, end) for end in self.stops],
            )
        )


class _Recent2(Format):
    usable: _Table
    outages: _Table
    rows: _Table


class _Runs2(Format):
    still_since: _Column
    shown_at: _Column
    changes: _Column
    longest: _Table
    overruns: _Column
    changes_at_overrun: _Column


class _Habits2(Format):
    levels: _Table
    steps: _Table
    collapsed_below: _Column
    at_rest_below: _Column
    quiet_band: _Column
    repeat_share: _Column


class _Steps2(Format):
    largest: _Table
    rows: _Column


class _Watch2(Format):
    format: Literal[2] = 2
    inputs: tuple[str, ...]
    last_at: float | None
    rows: int
    gaps: int
    gap_octaves: int
    outages: int
    recent: _Recent2
    runs: _Runs2
    habits: _Habits2
    steps: _Steps2
    jumps: list[tuple[float, str, float]]
    stops: list[tuple[float, float | None, tuple[str, ...]]]


def dump_watch(state: WatchState) -> str:
    return _stored(state).dump()


def load_watch(text: str) -> WatchState:
    stored = parse(text, "what was learnt of the inputs", _Watch2, older=(_Watch1,))
    last_at = -inf if stored.last_at is None else stored.last_at
    inputs = len(stored.inputs)
    return WatchState(
        inputs=stored.inputs,
        counts=Counts(last_at, stored.rows, stored.gaps, stored.gap_octaves, stored.outages),
        recent=_filled(RecentMemory.blank(inputs), stored.recent),
        runs=_filled(RunMemory.blank(len(run_names(stored.inputs))), stored.runs),
        habits=_filled(HabitMemory.blank(inputs), stored.habits),
        steps=_filled(JumpMemory.blank(inputs), stored.steps),
        jumps=[Jump(*jump) for jump in stored.jumps],
        stops=[Stop(start, inf if end is None else end, collapsed) for start, end, collapsed in stored.stops],
    )


def _stored(state: WatchState) -> _Watch2:
    counts = state.counts
    return _Watch2(
        inputs=state.inputs,
        last_at=counts.last_at if counts.last_at > -inf else None,
        rows=counts.rows,
        gaps=counts.gaps,
        gap_octaves=counts.gap_octaves,
        outages=counts.outages,
        recent=_Recent2(**_lists(state.recent, _Recent2)),
        runs=_Runs2(**_lists(state.runs, _Runs2)),
        habits=_Habits2(**_lists(state.habits, _Habits2)),
        steps=_Steps2(**_lists(state.steps, _Steps2)),
        jumps=[(jump.at, jump.input, jump.size) for jump in state.jumps],
        stops=[(stop.start, stop.end if stop.end < inf else None, stop.collapsed) for stop in state.stops],
    )


def _lists(memory: _Memory, stored: type[Format]) -> dict[str, Any]:
    return {name: with_nulls(getattr(memory, name)) for name in stored.model_fields}


def _filled(blank: _Memory, stored: Format) -> _Memory:
    """Raises ValueError if an array has the wrong shape."""
    for field in fields(blank):
        array = getattr(blank, field.name)
        array[...] = np.array(getattr(stored, field.name), dtype=float).reshape(array.shape)
    return blank
