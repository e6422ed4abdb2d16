"""Readings and predictions: many, and bounded by age and size. Periods include both their ends."""

import json
import logging
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from math import inf

import numpy as np

from softsensor.adapters.store import reserve
from softsensor.adapters.store.database import StoreError
from softsensor.adapters.store.samples import importing, set_aside, upkeep
from softsensor.adapters.store.samples.block_table import OF_SENSOR, BlockTable
from softsensor.adapters.store.samples.blocks import ROW_FORMAT, Block, to_cells
from softsensor.adapters.store.samples.merge import merge
from softsensor.adapters.store.samples.series import Predictions
from softsensor.adapters.store.samples.trend import Trend, thin
from softsensor.adapters.store.settings import StoreSettings
from softsensor.core.records import Prediction, Sample
from softsensor.core.signals.readings import Readings

log = logging.getLogger(__name__)

_APPEND = f"INSERT INTO recent (layout, at, reason, cells, row_format) VALUES (?, ?, ?, ?, {ROW_FORMAT})"
_UNSTORED = 2000
_AGEING_STEP = 3600.0  # at most, in one round, so that a clock that leaps ahead for a while cannot empty the store


class Samples:
    def __init__(self, block_table: BlockTable, settings: StoreSettings, simulated: bool) -> None:
        self.settings = settings
        self.unrecorded_losses = 0  # samples that could not be stored, until the count itself can be
        self.unstored: deque[Sample] = deque(maxlen=_UNSTORED)  # the latest of them, which InfluxDB can still be given
        self._block_table, self._database = block_table, block_table.database
        self._problems = {"append": "", "maintain": ""}
        self._maintaining = threading.Lock()
        self._ageing_step = inf if simulated else _AGEING_STEP
        self._aged_until: float | None = self._database.value("SELECT max(aged_from) FROM blocks")

    @property
    def problem(self) -> str:
        """Why samples cannot be stored or tidied at present; empty when they can."""
        return self._problems["append"] or self._problems["maintain"]

    def append(self, samples: Sequence[Sample]) -> None:
        """One commit for a whole tick. Each sensor's times must rise. A failure is counted, never raised."""
        try:
            rows = [
                (self._block_table.layout_id(s.sensor, s.inputs), s.prediction.at, s.prediction.reason, to_cells(s))
                for s in samples
            ]
            with self._database.write() as db:
                db.executemany(_APPEND, rows)
                if self.unrecorded_losses:
                    db.execute("UPDATE counters SET value = value + ? WHERE name = 'lost'", [self.unrecorded_losses])
        except StoreError as error:
            self.unrecorded_losses += len(samples)
            self.unstored += samples
            self._database.set_patient(False)  # or a program that holds the file would delay every tick
            self._note("append", f"samples are being lost: {error}")
        else:
            if self.unrecorded_losses:
                self._database.set_patient(True)
            self.unrecorded_losses = 0
            self._note("append", "")

    def maintain(self, now: float) -> None:
        """Packs and prunes; it never raises. Call it about once a minute, off the event loop."""
        with self._maintaining:
            try:
                # If a full disk stops the packing, nothing is removed: unpacked rows would swallow all that was freed.
                upkeep.pack(self._block_table, now, self.settings.max_megabytes * 1e6)
                believed = now if self._aged_until is None else min(now, self._aged_until + self._ageing_step)
                self._aged_until = max(believed, self._aged_until or believed)
                set_aside.take_back(self._database, now)
                upkeep.expire(self._database, believed, self.settings)
                self._database.checkpoint()
                reserve.refill(self._database.path.parent)
            except (StoreError, OSError) as error:
                self._note("maintain", f"old samples cannot be packed or removed: {error}")
            else:
                self._note("maintain", "")

    def set_aside_after(self, now: float) -> int:
        """For samples that were stamped by a clock that was ahead. Returns how many there were."""
        with self._maintaining:
            self._aged_until = None
            return set_aside.set_aside_after(self._block_table, now)

    def import_readings(self, sensor: str, inputs: Sequence[str], readings: Readings) -> int:
        """Adds history, all or nothing. Returns the number of rows that were new or changed."""
        return importing.import_readings(
            self._block_table, sensor, tuple(inputs), readings, self.settings.max_megabytes * 1e6
        )

    def last_time(self, sensor: str) -> float | None:
        """Of the last live sample."""
        return self._span(sensor)[1]

    def readings(self, sensor: str, inputs: Sequence[str], start: float = -inf, end: float = inf) -> Readings:
        """Live and imported rows, from the last one at or before `start`."""
        imported = list(self._block_table.find(sensor, "imported", start, end))
        merged = merge(inputs, imported, list(self._block_table.find(sensor, "live", start, end)))
        first, stop = np.searchsorted(merged.times, [start, end], "right")
        return merged[max(0, first - 1) : stop]

    def predictions(self, sensor: str, start: float = -inf, end: float = inf) -> Predictions:
        return Predictions.of(self._live(sensor, start, end))

    def prediction_blocks(self, sensor: str, start: float = -inf, end: float = inf) -> Iterator[Predictions]:
        """The same rows as `predictions`, a few thousand at most at a time."""
        return (Predictions.of([block]) for block in self._live(sensor, start, end))

    def predictions_at(self, sensor: str, times: Iterable[float]) -> list[Prediction | None]:
        """For each time, the last prediction at or before it, however old."""
        wanted = np.fromiter(times, float)
        rising = np.unique(wanted)
        # Times that are close share one period; a block between two distant ones is never read.
        groups = np.split(rising, np.flatnonzero(np.diff(rising) > 3600) + 1) if len(rising) else []
        found: list[Prediction | None] = []  # for the first of the rising times
        latest = None
        periods = [(group[0], group[-1]) for group in groups]
        for block in self._block_table.find_in_periods(sensor, "live", periods):
            stamps, table = block.rows["at"], Predictions.of([block])
            reached = rising[len(found) : rising.searchsorted(stamps[-1], "right")]
            found += [table[row] if row >= 0 else latest for row in stamps.searchsorted(reached, "right") - 1]
            latest = table[len(stamps) - 1]
        found += [latest] * (len(rising) - len(found))
        return [found[place] for place in rising.searchsorted(wanted)]

    def trend(
        self, sensor: str, start: float, end: float, points: int = 1500, inputs: Sequence[str] | None = None
    ) -> Trend:
        """Live samples, thinned to at most `points` rows. The inputs are the sensor's latest unless they are given."""
        if inputs is None:
            latest = self._database.value(
                f"SELECT inputs FROM layouts WHERE id = coalesce("
                f"(SELECT layout FROM recent WHERE {OF_SENSOR} ORDER BY seq DESC LIMIT 1),"
                "(SELECT layout FROM blocks WHERE sensor = ? AND kind = 'live' ORDER BY last DESC))",
                sensor,
                sensor,
            )
            inputs = json.loads(latest or "[]")
        first, last = self._span(sensor)
        if first is None or last is None:
            first = last = 0.0
        return thin(self._live(sensor, start, end), inputs, max(start, first), min(end, last), points)

    def _span(self, sensor: str) -> tuple[float | None, float | None]:
        blocks = "FROM blocks WHERE sensor = ? AND kind = 'live' ORDER BY last"
        [(first, last)] = self._database.rows(
            f"SELECT min(at), max(at) FROM (SELECT at FROM recent WHERE {OF_SENSOR}"
            f" UNION ALL SELECT (SELECT first {blocks}) UNION ALL SELECT (SELECT last {blocks} DESC))",
            *[sensor] * 3,
        )
        return first, last

    def _live(self, sensor: str, start: float, end: float) -> Iterator[Block]:
        parts = (block.between(start, end) for block in self._block_table.find(sensor, "live", start, end))
        return (part for part in parts if len(part.rows))

    def _note(self, job: str, problem: str) -> None:
        if problem and not self._problems[job]:
            log.error("%s", problem)
        elif self._problems[job] and not problem:
            log.info("the store works again")
        self._problems[job] = problem
