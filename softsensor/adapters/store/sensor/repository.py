"""One sensor's part of the store, in the engine's terms. Every method blocks, so the loop calls them in a thread."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import pairwise
from math import inf, isfinite
from typing import Any

import numpy as np

from softsensor.adapters.store.store import Store
from softsensor.core.assays.intake import SAME_SAMPLE_SPAN, Receipt, reconcile
from softsensor.core.engine import Engine
from softsensor.core.lifecycle.refit import Model
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.output.control import ControlState, Publisher
from softsensor.core.records import Assay, AuditEntry, LabResult, Status, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import TagHistory, history_span, project, window_step
from softsensor.core.signals.readings import Quality, Readings
from softsensor.core.signals.watch import InputWatch
from softsensor.core.times import iso
from softsensor.errors import NotFoundError, UserError
from softsensor.numerics.types import Floats

log = logging.getLogger(__name__)

_LONGEST_REPLAY = 86400.0
_SAMPLES_AT_ONCE = 20_000
_MOST_PARTS = 50
_CLOCK_SLACK = 60.0


class SensorRepository:
    def __init__(self, store: Store, sensor: str, settings: SensorSettings) -> None:
        self.records, self.samples = store.records, store.samples
        self.sensor, self.settings = sensor, settings
        self.inputs = tuple(settings.inputs)
        self.imported = self._watch("imported_watch")

    def _watch(self, key: str) -> InputWatch:
        watch = InputWatch(self.settings)
        if snapshot := self.records.get_state(self.sensor, key):
            watch.restore(snapshot)
        return watch

    def load(self, now: float) -> tuple[Engine, Publisher]:
        """As they were after the last stored sample. The engine still needs a refit."""
        engine = Engine(self.settings)
        engine.watch = self._watch("watch")
        if 0 < now < engine.watch.last_at - _CLOCK_SLACK:  # saved under a wrong clock, whose samples are gone
            engine.watch = InputWatch(self.settings)
        engine.watch.learn_from(self.imported)
        self._replay(engine, now)
        for event in self.records.events(self.sensor):
            engine.put_event(event)
        engine.assays = self.load_assays(engine.watch.holds)
        stored = self.records.get_state(self.sensor, "roster")
        roster = ModelRegistry(**stored | {"lineage": tuple(stored["lineage"])}) if stored else ModelRegistry()
        try:
            engine.adopt(roster, self.model(roster.serving) if roster.serving else None)
        except UserError as error:
            log.error("%s: model %d cannot serve, so a new one is trained: %s", self.sensor, roster.serving, error)
            engine.adopt(ModelRegistry(latest=roster.latest, out_of_service=roster.out_of_service), None)
        return engine, self._publisher()

    def _publisher(self) -> Publisher:
        publisher = Publisher(self.settings)
        [last] = self.samples.predictions_at(self.sensor, [inf])
        if last is None:
            return publisher
        state = ControlState(**self.records.get_state(self.sensor, "control", {}))
        # The state is saved a moment after the sample, so a kill can come between them.
        publisher.state = state if last.status is Status.GOOD else replace(state, good_since=None)
        if last.control_value is not None:
            publisher.written = last.at, last.control_value
        elif state.held is not None:
            publisher.written = -inf, state.held
        return publisher

    def _replay(self, engine: Engine, now: float) -> None:
        """The watch's snapshot is a little older than the last sample, so it sees the rest again."""
        now = now or self.samples.last_time(self.sensor) or self.imported.last_at
        seen_until = engine.watch.last_at
        start = min(now - history_span(self.settings), max(seen_until, now - _LONGEST_REPLAY))
        for rows in self._readings(start, now):
            # The row before the start may be months old, and a tag that has its value again is not frozen.
            seen = int(rows.times.searchsorted(max(seen_until, start), side="right"))
            engine.history.extend(rows[:seen], engine.watch.holds)
            if rest := rows[seen:]:
                judged = np.isin(rest.quality, (Quality.FROZEN, Quality.SPIKE))
                engine.observe(Readings(rest.times, rest.values, np.where(judged, np.uint8(0), rest.quality)))

    def _readings(self, start: float, end: float) -> Iterator[Readings]:
        """In parts, as a lag range of weeks holds millions of live samples."""
        if not isfinite(end):
            return
        length = max(_SAMPLES_AT_ONCE * self.settings.sample_period, (end - start) / _MOST_PARTS)
        for since, until in pairwise([start, *np.arange(start + length, end, length).tolist(), end]):
            rows = self.samples.readings(self.sensor, self.inputs, since, until)
            yield rows if since == start else rows[int(rows.times.searchsorted(since, side="right")) :]

    def history(self, until: float, holds: Floats) -> TagHistory:
        history = TagHistory(self.settings)
        for rows in self._readings(until - history_span(self.settings), until):
            history.extend(rows, self._holds_at(until, holds))
        return history

    def _holds_at(self, at: float, holds: Floats) -> Floats:
        """Imported rows may be much further apart than live ones."""
        is_imported = at - history_span(self.settings) <= self.imported.last_at
        return np.maximum(holds, self.imported.holds) if is_imported else holds

    def count_paired(self, now: float) -> int:
        """The assays that a model could learn from."""
        return self.load(now)[0].ledger().select(self.inputs, window_step(self.settings)).paired

    def load_assays(self, holds: Floats) -> dict[int, tuple[Assay, Window]]:
        windows, shape = self.records.windows(self.sensor), (self.inputs, window_step(self.settings))
        assays = self.records.assays(self.sensor)
        # Those cut under other settings are cut again, where the readings are still there.
        outdated = [a for a in assays if a.id not in windows or (windows[a.id].inputs, windows[a.id].step) != shape]
        windows |= self._improve(outdated, windows, holds)
        return {assay.id: (assay, windows[assay.id]) for assay in assays}

    def pair_again(self, start: float, end: float, holds: Floats) -> bool:
        """For the assays that new readings from `start` to `end` can matter to. Returns whether a window changed."""
        assays = self.records.assays(self.sensor, start, end + history_span(self.settings))
        return bool(self._improve(assays, self.records.windows(self.sensor), holds))

    def _improve(self, assays: Sequence[Assay], windows: dict[int, Window], holds: Floats) -> dict[int, Window]:
        better = {}
        for assay in assays:
            window, old = self.pair(assay.drawn_at, holds), windows.get(assay.id)
            known = np.isfinite(project(old, window.inputs, window.step)).sum() if old else -1
            if np.isfinite(window.cells).sum() >= max(known, old is not None) and not (old and _same(old, window)):
                better[assay.id] = window
        if better:
            with self.records.transaction():
                for assay_id, window in better.items():
                    self.records.set_window(self.sensor, assay_id, window)
        return better

    def pair(self, drawn_at: float, holds: Floats) -> Window:
        cells = self.history(drawn_at, holds).cells(drawn_at, self._holds_at(drawn_at, holds))
        return Window(self.inputs, window_step(self.settings), cells)

    def take(
        self, results: Sequence[LabResult], source: str, holds: Floats, by: AuditEntry
    ) -> tuple[list[Receipt], dict[int, Window]]:
        """Stores what is new or corrected, all or nothing. Returns the receipts, and the windows that were cut."""
        pair = cache(lambda drawn_at: self.pair(drawn_at, holds))
        # A dry run cuts the windows first, so that the transaction is short.
        receipts = self._reconcile(results, source, by.at)
        if not any(receipt.changed for receipt in receipts):
            return receipts, {}
        for assay in self._moved(receipts):
            pair(assay.drawn_at)
        with self.records.transaction():
            receipts = self._reconcile(results, source, by.at)
            windows = {assay.id: pair(assay.drawn_at) for assay in self._moved(receipts)}
            for receipt in receipts:
                if receipt.changed is None:
                    continue
                assay = receipt.changed
                self.records.add_assay(self.sensor, assay, by.at, by.who)
                if source == "hand" or receipt.kind == "corrected":
                    action = "add assay" if receipt.kind == "new" else "correct assay"
                    self.records.add_audit(replace(by, action=action, detail=describe(assay)))
            for assay_id, window in windows.items():
                self.records.set_window(self.sensor, assay_id, window)
            if by.action:
                self.records.add_audit(by)
        return receipts, windows

    def _reconcile(self, results: Sequence[LabResult], source: str, now: float) -> list[Receipt]:
        times = [result.drawn_at for result in results]
        span = min(times, default=0) - SAME_SAMPLE_SPAN, max(times, default=0) + SAME_SAMPLE_SPAN
        known = self.records.assays(self.sensor, *span, include_retired=True)
        if source != "hand":  # the lab goes on stating what an operator has since corrected
            known = sorted([*known, *self.records.overruled(self.sensor, *span)], key=lambda assay: assay.drawn_at)
        draws = {draw["sample_id"]: draw["drawn_at"] for draw in self.draws() if draw["sample_id"]}
        return reconcile(results, source, known, draws, self.settings, self.records.next_assay_id(self.sensor), now)

    def _moved(self, receipts: list[Receipt]) -> list[Assay]:
        """The assays that need a window: new ones, and those whose draw time changed."""
        changed = [receipt.changed for receipt in receipts if receipt.changed]
        stored = [self.records.assay(self.sensor, assay.id) for assay in changed]
        return [new for new, old in zip(changed, stored, strict=True) if not old or old.drawn_at != new.drawn_at]

    def assay(self, assay_id: int) -> Assay:
        if assay := self.records.assay(self.sensor, assay_id):
            return assay
        raise NotFoundError(f"{self.sensor} has no assay {assay_id}; list the assays to see their ids")

    def model(self, version: int) -> Model:
        if record := self.records.model(self.sensor, version):
            return Model.load(record)
        raise NotFoundError(f"{self.sensor} has no model {version}; list the models to see their versions")

    def draws(self) -> list[dict[str, Any]]:
        """The samples that were noted when they were taken, oldest first."""
        return list(self.records.get_state(self.sensor, "draws", []))

    def put_roster(self, before: ModelRegistry, roster: ModelRegistry, by: AuditEntry) -> None:
        with self.records.transaction():
            self.records.put_state(self.sensor, "roster", asdict(roster))
            self.records.add_audit(by)
            if roster.serving != before.serving:
                self.records.add_activation(self.sensor, by.at, roster.serving, by.action)


def _same(one: Window, other: Window) -> bool:
    alike = (one.inputs, one.step) == (other.inputs, other.step)
    return alike and np.array_equal(one.cells, other.cells, equal_nan=True)


def describe(assay: Assay) -> str:
    return f"assay {assay.id}: {assay.value:g}, drawn {iso(assay.drawn_at)}"
