"""Puts a plant's history into the store, with or without a daemon running on it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from softsensor.adapters.store.lab.batches import LabFile
from softsensor.adapters.store.sensor.repository import SensorRepository
from softsensor.adapters.store.store import Store
from softsensor.core.assays.claims import PRODUCT
from softsensor.core.assays.intake import refusal
from softsensor.core.assays.settlement import Receipt
from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.records import AuditEntry, LabResult
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import window_step
from softsensor.core.signals.levels import Level, levels
from softsensor.core.signals.readings import Quality, Readings
from softsensor.core.signals.watch import InputWatch
from softsensor.core.times import CLOCK_SLACK, iso
from softsensor.errors import UserError
from softsensor.numerics.types import Floats

MOST_CELLS = 15_000_000  # of one sensor's tags, if they have times of their own


@dataclass
class Imported:
    new_rows: int = 0
    period: tuple[float, float] | None = None  # of the tags
    coverage: dict[str, float] = field(default_factory=dict)  # the share of it for which each input is good
    receipts: Sequence[Receipt] = ()
    lab_inputs: dict[str, Sequence[Receipt]] = field(default_factory=dict)
    paired: int = 0  # of the sensor's assays, as they now stand


def check_history(
    settings: SensorSettings, readings: Readings | None, results: Sequence[LabResult], simulated: bool
) -> None:
    """Refuses what can only have been misread, before anything is stored."""
    now = _now(results, simulated)
    latest = {"tags": readings.times[-1] if readings else 0, "assays": max((r.drawn_at for r in results), default=0)}
    for kind, at in latest.items():
        if at > now + CLOCK_SLACK and not simulated:
            raise UserError(
                f"the {kind} run to {iso(at)}, which is in the future; check --timezone and the order of day and month,"
                " or leave those rows out with --to now"
            )
    refusals = [refusal(result, settings.valid_range, now) for result in results]
    if refusals and all(refusals):
        raise UserError(f"no assay can be used: {refusals[0]}")


def import_history(
    store: Store,
    sensor: str,
    settings: SensorSettings,
    readings: Readings | None,
    results: Sequence[LabResult],
    who: str,
    origin: str,
    column: str = "",
    accept: bool = False,
    lab_inputs: Mapping[str, Sequence[LabResult]] | None = None,
) -> Imported:
    """Each part is all or nothing, and a second run changes nothing, so one that was cut short can be run again.

    `column` is what the lab's files call the analysis. Results that look like another one need a person to `accept`.
    """
    lab_inputs = lab_inputs or {}
    now = _now([*results, *chain(*lab_inputs.values())], store.simulated)
    repository, done = SensorRepository(store, sensor, settings), Imported()
    files = {PRODUCT: LabFile("import", origin, results, column)}
    files |= {name: LabFile("import", origin, found) for name, found in lab_inputs.items()}
    importer = AuditEntry(now, who, sensor, "", "")
    for analysis, file in files.items():
        if not accept and (doubt := repository.record(analysis).files.preview(file, importer).doubt):
            meant = analysis or sensor
            raise UserError(f"{origin} may hold another analysis than {meant}: {doubt}; check it, or add --accept")
    stale_after = repository.tags.imported.stale_after
    if readings:
        by = AuditEntry(now, who, sensor, "import tags", origin)
        stale_after = _import_tags(repository, settings, readings, by, done)
    for analysis, file in files.items():
        done.lab_inputs[analysis] = repository.record(analysis).files.take(file, importer, accept).receipts
    done.receipts = done.lab_inputs.pop(PRODUCT)
    paired = tuple(repository.pairing.all(stale_after))
    events = tuple(event for event in repository.plant_events() if not event.cancelled)
    snapshot = TrainingSnapshot(settings, paired, events, (), lab_inputs=repository.lab_series())
    done.paired = snapshot.select(tuple(settings.inputs), window_step(settings)).paired
    return done


def _now(results: Sequence[LabResult], simulated: bool) -> float:
    """A simulator's clock may run ahead of ours."""
    return max([time.time(), *(result.reported_at or result.drawn_at for result in results if simulated)])


def _import_tags(
    repository: SensorRepository, settings: SensorSettings, readings: Readings, by: AuditEntry, done: Imported
) -> Floats:
    """Returns how long each input's value is carried forward in this history."""
    gaps = np.diff(readings.times)
    # Hourly rows are judged as hourly, as in a backtest, however often the live sensor samples.
    period = max(settings.sample_period, float(np.median(gaps)) if len(gaps) else 0.0)
    watch = InputWatch(settings.model_copy(update={"sample_period": period}))
    screened = watch.screen(readings)
    stale_after = watch.stale_after
    first, last = done.period = float(readings.times[0]), float(readings.times[-1])
    done.new_rows = repository.tags.add_history(screened)
    for name, quality, limit in zip(settings.read_tags, screened.quality.T, stale_after, strict=True):
        if (quality == Quality.MISSING).all():
            continue
        is_covered = (quality[:-1] == Quality.GOOD) & (gaps <= limit)
        done.coverage[name] = float(gaps[is_covered].sum()) / (last - first or 1)
    repository.tags.learn_from_import(watch)
    has_new_windows = repository.pairing.pair_again(first, last, stale_after)
    repository.save_import(
        _longer_known(repository.state.imported_levels(), levels(settings, screened)),
        has_changed=done.new_rows > 0 or has_new_windows,
        by=replace(by, detail=f"{done.new_rows} rows from {by.detail}"),
    )
    return stale_after


def _longer_known(earlier: dict[str, Level], latest: dict[str, Level]) -> dict[str, Level]:
    """For each input, its level in the import that covers more time."""
    longer = {name: level for name, level in latest.items() if name not in earlier or level.span >= earlier[name].span}
    return earlier | longer
