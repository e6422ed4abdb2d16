"""Judges each reading of a sensor's inputs, from the readings before it alone."""

from copy import deepcopy
from dataclasses import dataclass, fields
from itertools import takewhile
from typing import Any

import numpy as np

from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived import calculated
from softsensor.core.signals.detectors import stops
from softsensor.core.signals.detectors.freezes import Freezes, RunMemory, run_names
from softsensor.core.signals.detectors.habits import HabitMemory, Habits
from softsensor.core.signals.detectors.jumps import Jump, JumpMemory, Jumps
from softsensor.core.signals.detectors.saturation import ROWS_LOOKED_AT, find_saturation
from softsensor.core.signals.detectors.stops import Stop
from softsensor.core.signals.readings import Codes, Quality, Readings
from softsensor.core.times import LONG_GAP
from softsensor.model import ABSURD
from softsensor.numerics.masks import all_of, any_of
from softsensor.numerics.types import Bools, Floats

# A reading is stale after so many usual gaps between rows, once that many gaps have shown what is usual.
_GAP_MARGIN = 8.0
_GAPS_TO_LEARN = 10
# The habits are updated at fixed counts of rows, so that batches of any size give the same marks. The counts double,
# and then stay this far apart.
_FIRST_UPDATE = 32
_ROWS_BETWEEN_UPDATES = 512
_NEWEST_FIRST = np.array([2, 1, 0]).reshape(3, 1, 1)
# The marks that the watch makes itself, and so can make again.
OWN_MARKS = (Quality.FROZEN, Quality.SPIKE, Quality.COLLAPSED, Quality.SATURATED)


@dataclass
class RecentMemory:
    """Each array has a row for each input."""

    usable: Floats  # (inputs, 3), the last usable values, the oldest first
    outages: Floats  # (inputs, 3), how many outages there had been at each of those
    rows: Floats  # (inputs, ROWS_LOOKED_AT), the last rows, with NaN where they were not usable

    @classmethod
    def blank(cls, inputs: int) -> "RecentMemory":
        return cls(np.full((inputs, 3), np.nan), np.zeros((inputs, 3)), np.full((inputs, ROWS_LOOKED_AT), np.nan))


@dataclass
class Counts:
    last_at: float = -np.inf
    rows: int = 0
    # The usual gap between rows is their geometric mean, which outages hardly move.
    gaps: int = 0
    gap_octaves: int = 0
    # Rows after which no input can be compared with its past: nothing was read, or the plant had just been stopped.
    outages: int = 0


@dataclass(frozen=True)
class WatchState:
    """All that a watch has learnt."""

    inputs: tuple[str, ...]
    counts: Counts
    recent: RecentMemory
    runs: RunMemory
    habits: HabitMemory
    steps: JumpMemory
    jumps: list[Jump]
    stops: list[Stop]


@dataclass(frozen=True)
class Screened(Readings):
    """Readings with their quality marked."""

    stale_after: Floats  # (n, inputs), as it stood at each row


class InputWatch:
    """Marks readings that cannot be trusted, and notes the plant's stops and the inputs' jumps."""

    def __init__(self, settings: SensorSettings, state: WatchState | None = None) -> None:
        """The state may be from other inputs. What it has learnt of each is kept by the input's name."""
        self._settings = settings
        self._inputs = tuple(settings.read_tags)
        tags = settings.read_tags.values()
        self._is_input = np.array([name in settings.inputs for name in self._inputs])
        self._has_frozen_limit = np.array([tag.frozen_after is not None for tag in tags])
        self._low, self._high = np.array([tag.valid_range or (-ABSURD, ABSURD) for tag in tags]).T
        self._spike_limit = np.array([tag.spike_limit or np.inf for tag in tags])
        self._has_a_spike_limit = any(tag.spike_limit for tag in tags)
        self._counts = Counts()
        self._recent = RecentMemory.blank(len(tags))
        self._freezes = Freezes(settings)
        self._habits = Habits(len(tags), settings.lag_range)
        self._jumps = Jumps(self._inputs)
        self.stops: list[Stop] = []
        if state:
            self._restore(state)

    @property
    def last_at(self) -> float:
        return self._counts.last_at

    @property
    def jumps(self) -> list[Jump]:
        return self._jumps.found

    @property
    def stale_after(self) -> Floats:
        """For each input, how long a reading is carried forward when no other follows it."""
        usual_gap = _usual_gaps(np.array(self._counts.gaps), np.array(self._counts.gap_octaves))
        return np.maximum(self._freezes.limits, _GAP_MARGIN * usual_gap)

    def screen(self, readings: Readings) -> Screened:
        """One batch or row by row gives the same marks."""
        quality = readings.quality.copy()
        stale_after = np.empty(quality.shape)
        start = 0
        while start < len(readings):
            update_at = _next_update(self._counts.rows)
            rows = slice(start, start + update_at - self._counts.rows)
            stale_after[rows] = self._mark(readings.times[rows], readings.values[rows], quality[rows])
            if self._counts.rows == update_at:
                self._habits.update()
            start = rows.stop
        return Screened(readings.times, readings.values, quality, stale_after)

    def state(self) -> WatchState:
        memories = self._recent, self._freezes.memory, self._habits.memory, self._jumps.memory
        return deepcopy(WatchState(self._inputs, self._counts, *memories, self.jumps, self.stops))

    def learn_from(self, other: "InputWatch") -> None:
        """Takes over what imported history has shown. Doing so twice changes nothing."""
        self._freezes.learn_from(other._freezes)
        self._habits.learn_from(other._habits)
        self._jumps.learn_from(other._jumps)
        self.stops = stops.merged(self.stops, other.stops)

    @property
    def _is_measurement(self) -> Bools:
        """A tag that is no input and often repeats is a state, such as a pump's. It may stand still or fall to zero."""
        return np.asarray(self._is_input | self._habits.seldom_repeats)

    def _mark(self, times: Floats, values: Floats, quality: Codes) -> Floats:
        """Marks `quality` in place, and returns `stale_after` at each row."""
        is_in_range = (values >= self._low) & (values <= self._high)
        if not all_of(is_in_range):
            _flag(quality, np.isnan(values), Quality.BAD)
            _flag(quality, ~is_in_range, Quality.OUT_OF_RANGE)
        usable = quality == Quality.GOOD.value
        values = np.where(usable, values, np.nan)
        places = _places_of_last_usable(usable)
        earlier = _gather(self._recent.usable, values, places)
        before = earlier[0, :-1]
        if self._has_a_spike_limit:
            # A spike is far from both of the last two readings, so that the return from one is not a spike too.
            _flag(quality, abs(values - earlier[:2, :-1]).min(axis=0) > self._spike_limit, Quality.SPIKE)

        is_stopped = self._find_stops(times, values, quality)
        at_rest = self._habits.is_at_rest(values) | is_stopped[:, None]
        shows_a_value = usable
        if any_of(repeats := values == before):
            saturated = find_saturation(self._recent.rows.T, values, repeats & self._habits.seldom_repeats & ~at_rest)
            _flag(quality, saturated, Quality.SATURATED)
            shows_a_value = usable & ~saturated
        band = self._habits.memory.quiet_band
        frozen, flat_limits = self._freezes.find(times, values, before, shows_a_value, at_rest, band)
        if any_of(frozen):
            _flag(quality, frozen & (self._is_measurement | self._has_frozen_limit), Quality.FROZEN)

        if self._habits.is_due(self.last_at, float(times[-1])):
            # One input at zero does teach, as it may be a flow that is often shut.
            teaches = ((quality == Quality.GOOD.value) | (quality == Quality.COLLAPSED.value)) & ~is_stopped[:, None]
            self._habits.probe(self.last_at, times, values, before, teaches)
        gaps = times - np.concatenate([[self.last_at], times[:-1]])
        usual_gaps = self._count_gaps(gaps)
        outages = self._count_outages(times, quality, is_stopped, gaps > LONG_GAP * usual_gaps)
        outages_then = _gather(self._recent.outages, outages[:, None].repeat(values.shape[1], axis=1), places)
        comparable = usable & (outages_then[2, :-1] == outages[:, None])
        self._jumps.find(times, np.concatenate([values[None], earlier[:, :-1]]), comparable)
        self._pass_on_jumps(times, values)

        rows = np.concatenate([self._recent.rows, values.T], axis=1)[:, -ROWS_LOOKED_AT:]
        self._recent = RecentMemory(earlier[::-1, -1].T.copy(), outages_then[::-1, -1].T.copy(), rows)
        self._counts.last_at = float(times[-1])
        self._counts.rows += len(times)
        return np.maximum(flat_limits, _GAP_MARGIN * usual_gaps[:, None])

    def _pass_on_jumps(self, times: Floats, values: Floats) -> None:
        """A calculated input jumps with its tags."""
        passed_on = []
        for jump in takewhile(lambda jump: jump.at >= times[0], reversed(self.jumps)):
            if jump.at <= times[-1] and jump.input in self._inputs:
                readings = calculated.by_name(self._inputs, values[times.searchsorted(jump.at)])
                passed_on += calculated.passed_on(self._settings, jump, readings)
        if passed_on:
            self._jumps.add(passed_on)

    def _find_stops(self, times: Floats, values: Floats, quality: Codes) -> Bools:
        """Also marks an input that has collapsed while the plant runs."""
        good = np.where(quality == Quality.GOOD.value, values, np.nan)
        is_stopped = stops.is_not_running(self._settings, self._inputs, good)
        showing = np.zeros(good.shape, dtype=bool)
        if any_of(collapsed := self._habits.is_collapsed(good)):
            collapsed &= self._is_measurement
            if not self._settings.running:
                steady_inputs = int(np.count_nonzero(self._habits.is_steady & self._is_measurement))
                is_stopped = stops.looks_stopped(collapsed, steady_inputs)
                showing = collapsed
            _flag(quality, collapsed & ~is_stopped[:, None], Quality.COLLAPSED)
        self.stops = stops.with_next_rows(self.stops, times, is_stopped, showing, self._inputs)
        return is_stopped

    def _count_gaps(self, gaps: Floats) -> Floats:
        """Returns the usual gap at each row."""
        is_gap = np.isfinite(gaps)
        octaves = np.log2(np.maximum(np.where(is_gap, gaps, 1), 0.001)).round()
        counts = self._counts.gaps + is_gap.cumsum()
        sums = self._counts.gap_octaves + octaves.cumsum()
        self._counts.gaps = int(counts[-1])
        self._counts.gap_octaves = int(sums[-1])
        return _usual_gaps(counts, sums)

    def _count_outages(self, times: Floats, quality: Codes, is_stopped: Bools, follows_a_gap: Bools) -> Floats:
        """Returns the count at each row. Over an outage the plant has had time to move, so a step across it is none."""
        is_outage = is_stopped | follows_a_gap
        if any_of(quality != Quality.GOOD.value):
            unread = (quality == Quality.MISSING.value) | (quality == Quality.BAD.value)
            # A sensor's only input may be bad because of its instrument.
            is_outage |= unread.all(axis=1) if len(self._inputs) > 1 else quality[:, 0] == Quality.MISSING.value
        for stop in reversed(self.stops):
            settled_at = stop.end + self._settings.lag_range
            if settled_at < times[0]:
                break
            is_outage |= (times >= stop.end) & (times < settled_at)
        outages: Floats = self._counts.outages + is_outage.cumsum(dtype=float)
        self._counts.outages = int(outages[-1])
        return outages

    def _restore(self, state: WatchState) -> None:
        names, stored_names = list(self._inputs), list(state.inputs)
        self._counts = deepcopy(state.counts)
        _copy_rows(self._recent, names, state.recent, stored_names)
        _copy_rows(self._freezes.memory, run_names(self._inputs), state.runs, run_names(state.inputs))
        _copy_rows(self._habits.memory, names, state.habits, stored_names)
        _copy_rows(self._jumps.memory, names, state.steps, stored_names)
        self._jumps.found = list(state.jumps)
        self.stops = list(state.stops)


def _flag(quality: Codes, where: Bools, mark: Quality) -> None:
    """A reading keeps the first mark that it gets."""
    if any_of(where):
        quality[where & (quality == Quality.GOOD.value)] = mark


def _next_update(rows: int) -> int:
    if rows < _ROWS_BETWEEN_UPDATES:
        return max(_FIRST_UPDATE, 1 << rows.bit_length())
    return (rows // _ROWS_BETWEEN_UPDATES + 1) * _ROWS_BETWEEN_UPDATES


def _usual_gaps(counts: Any, octaves: Any) -> Floats:
    return np.where(counts >= _GAPS_TO_LEARN, np.exp2(octaves / np.maximum(counts, 1)), 0.0)


def _places_of_last_usable(usable: Bools) -> Any:
    """Before each row and after the last, where the three last usable values are, the newest first.

    The shape is (3, n + 1, inputs or 1). The places count the three remembered values first, and then the rows.
    """
    rows, inputs = usable.shape
    if all_of(usable):
        return _NEWEST_FIRST + np.arange(rows + 1)[:, None]
    is_usable = np.concatenate([np.ones((3, inputs), dtype=bool), usable])
    latest = np.maximum.accumulate(np.where(is_usable, np.arange(rows + 3)[:, None], 0))
    columns = np.arange(inputs)
    first = latest[2:]
    second = latest[first - 1, columns]
    return np.array([first, second, latest[second - 1, columns]])


def _gather(remembered: Floats, rows: Floats, places: Any) -> Floats:
    gathered: Floats = np.concatenate([remembered.T, rows])[places, np.arange(rows.shape[1])]
    return gathered


def _copy_rows(memory: Any, names: list[str], stored: Any, stored_names: list[str]) -> None:
    """From one dataclass of arrays to another of its kind, for the rows whose names are in both."""
    stored_rows = {name: row for row, name in enumerate(stored_names)}
    rows = [row for row, name in enumerate(names) if name in stored_rows]
    sources = [stored_rows[names[row]] for row in rows]
    for field in fields(memory):
        getattr(memory, field.name)[rows] = getattr(stored, field.name)[sources]
