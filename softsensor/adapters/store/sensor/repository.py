"""One sensor's part of the store. Every method blocks, so the daemon calls them in a thread."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from math import inf

from softsensor.adapters.store.lab.batches import LabFile
from softsensor.adapters.store.sensor.lab_record import LabRecord
from softsensor.adapters.store.sensor.models import ModelArchive
from softsensor.adapters.store.sensor.pairing import Pairing
from softsensor.adapters.store.sensor.published import PublishedRecord
from softsensor.adapters.store.sensor.state import SensorState
from softsensor.adapters.store.sensor.tags import StoredTags
from softsensor.adapters.store.store import Store
from softsensor.core.advice.explain import Moment
from softsensor.core.assays.claims import PRODUCT
from softsensor.core.engine import EngineState
from softsensor.core.events import ControlResumed
from softsensor.core.lifecycle.model import Model
from softsensor.core.output.control import ControlState, Written
from softsensor.core.records import Assay, AuditEntry, LabResult, PlantEvent, Prediction, Status, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived.lab import LabInputs, LabSeries
from softsensor.core.signals.history import live_span
from softsensor.core.signals.levels import Level
from softsensor.core.signals.tracker import InputTracker
from softsensor.core.signals.watch import InputWatch
from softsensor.core.times import CLOCK_SLACK
from softsensor.errors import NotFoundError, UserError
from softsensor.numerics.types import Floats

log = logging.getLogger(__name__)

# After a restart, the watch judges again at most so much of what it had not saved.
_LONGEST_CATCH_UP = 86400.0


class SensorRepository:
    def __init__(self, store: Store, sensor: str, settings: SensorSettings) -> None:
        self._records = store.records
        self._samples = store.samples
        self._sensor = sensor
        self._settings = settings
        self.state = SensorState(store.records, sensor)
        self.tags = StoredTags(store.samples, sensor, settings, InputWatch(settings, self.state.imported_watch()))
        self.lab = LabRecord(store.records, sensor, settings)
        self.lab_inputs = {name: LabRecord(store.records, sensor, settings, name) for name in settings.lab_inputs}
        self.pairing = Pairing(store.records, sensor, settings, self.tags)
        self.models = ModelArchive(store.records, sensor, self.state)
        self.published = PublishedRecord(store.samples, sensor, settings, self.lab)

    def engine_state(self, now: float) -> EngineState:
        """As it was after the last stored sample."""
        tracker = self._tracker(now)
        registry = self.state.registry()
        return EngineState(
            tracker=tracker,
            paired=self.pairing.all(tracker.watch.stale_after),
            plant_events=self.plant_events(),
            registry=registry,
            model=self._serving_model(registry.serving),
            in_service=self.state.in_service(),
            last_retune_at=self.state.last_retune_at(),
            lab_inputs=self.lab_series(),
        )

    def record(self, analysis: str) -> LabRecord:
        """The product's, or that of the lab input of this name."""
        if analysis == PRODUCT:
            return self.lab
        if analysis not in self.lab_inputs:
            remedy = f"use one of {', '.join(self.lab_inputs)}" if self.lab_inputs else "set lab = true for that input"
            raise NotFoundError(f"{self._sensor} has no lab input {analysis!r}; {remedy}")
        return self.lab_inputs[analysis]

    def lab_series(self) -> LabInputs:
        return {name: LabSeries(record.assays()) for name, record in self.lab_inputs.items()}

    def last_control(self) -> ControlResumed:
        [last] = self._samples.predictions_at(self._sensor, [inf])
        if last is None:
            return ControlResumed(ControlState(), None, 0.0)
        state = self.state.control()
        if last.status is not Status.GOOD:
            # The state is saved a moment after the sample, so a kill can come between them.
            state = replace(state, good_since=None)
        written = None
        if last.control_value is not None:
            written = Written(last.at, last.control_value)
        elif state.last_value is not None:
            written = Written(-inf, state.last_value)
        return ControlResumed(state, written, last.at)

    def moments(self, start: float, end: float, stale_after: Floats) -> tuple[Moment, Moment]:
        """The first and the last sample of the period that had a value."""
        first, last = self.published.first_and_last_value(start, end)
        models = {version: self.models.model(version) for version in {first.model_version, last.model_version}}

        def moment(shown: Prediction) -> Moment:
            assert shown.value is not None
            return Moment(shown.at, shown.value, self.tags.window(shown.at, stale_after), models[shown.model_version])

        return moment(first), moment(last)

    def plant_events(self) -> list[PlantEvent]:
        """By id, cancelled ones included."""
        return self._records.events(self._sensor)

    def save_plant_event(self, event: PlantEvent, by: AuditEntry) -> None:
        with self._records.transaction():
            self._records.put_event(self._sensor, event)
            self._records.add_audit(by)

    def save_service(self, in_service: bool, by: AuditEntry) -> None:
        with self._records.transaction():
            self.state.save_service(in_service)
            self._records.add_audit(by)

    def take_paired(self, paired: Sequence[tuple[Assay, Window]], name: str, by: AuditEntry) -> list[Assay]:
        """Assays that come with their windows, as a lab file that can be undone. Returns those that they now are."""
        standing = [(assay, window) for assay, window in paired if assay.decision != "retracted"]
        results = [LabResult(one.drawn_at, one.value, one.reported_at, one.sample_id) for one, _ in standing]
        taken = {}
        with self._records.transaction():
            receipts = self.lab.files.take(LabFile("import", name, results), by).receipts
            for receipt, (_, window) in zip(receipts, standing, strict=True):
                if receipt.assay:
                    taken[receipt.assay] = window
            self.pairing.offer({assay.id: window for assay, window in taken.items()})
        return list(taken)

    def save_import(self, levels: dict[str, Level], has_changed: bool, by: AuditEntry) -> None:
        """What imported tags have shown. A running daemon is told if the import has changed anything."""
        with self._records.transaction():
            has_learnt = self.state.save_imported(self.tags.imported.state(), levels)
            if has_learnt or has_changed:
                self._records.touch(self._sensor)
                self._records.add_audit(by)

    def _tracker(self, now: float) -> InputTracker:
        watch = InputWatch(self._settings, self.state.watch())
        if 0 < now < watch.last_at - CLOCK_SLACK:
            # It was saved under a clock that was ahead.
            watch = InputWatch(self._settings)
        watch.learn_from(self.tags.imported)
        # A simulator's time is 0 until it has answered.
        now = now or self.tags.last_sample_at() or self.tags.imported.last_at
        start = min(now - live_span(self._settings), max(watch.last_at, now - _LONGEST_CATCH_UP))
        tracker = InputTracker(self._settings, watch)
        self.tags.recall_analyser(tracker.analyser_log, until=start)
        # The row before the start may be months old, and a tag that has that value again is not frozen.
        tracker.catch_up(self.tags.parts(start, now), seen_until=max(watch.last_at, start))
        return tracker

    def _serving_model(self, version: int) -> Model | None:
        try:
            return self.models.model(version) if version else None
        except UserError as error:
            log.error("%s: model %d cannot serve: %s", self._sensor, version, error)
            return None
