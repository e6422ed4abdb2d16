"""Puts a plant's history into the store, with or without a daemon running on it."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from softsensor.adapters.store.records.records import Records
from softsensor.adapters.store.sensor.repository import SensorRepository
from softsensor.adapters.store.store import Store
from softsensor.core.assays.intake import Receipt, reconcile
from softsensor.core.records import AuditEntry, LabResult
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.levels import Level, levels
from softsensor.core.signals.readings import Readings
from softsensor.core.signals.watch import InputWatch
from softsensor.core.times import iso
from softsensor.errors import UserError
from softsensor.numerics.types import Floats

MOST_CELLS = 15_000_000  # of one sensor's tags, if they have times of their own
_CLOCK_SLACK = 600.0


@dataclass
class Imported:
    new_rows: int = 0
    period: tuple[float, float] | None = None  # of the tags
    coverage: dict[str, float] = field(default_factory=dict)  # the share of it for which each input is good
    receipts: list[Receipt] = field(default_factory=list)
    paired: int = 0  # of the sensor's assays, as they now stand


def check_history(
    settings: SensorSettings, readings: Readings | None, results: Sequence[LabResult], simulated: bool
) -> None:
    """Refuses what can only have been misread, before anything is stored."""
    now = _now(results, simulated)
    latest = {"tags": readings.times[-1] if readings else 0, "assays": max((r.drawn_at for r in results), default=0)}
    for kind, at in latest.items():
        if at > now + _CLOCK_SLACK and not simulated:
            raise UserError(
                f"the {kind} run to {iso(at)}, which is in the future; check --timezone and the order of day and month,"
                " or leave those rows out with --to now"
            )
    receipts = reconcile(results, "import", [], {}, settings, 1, now)
    if receipts and all(receipt.kind == "refused" for receipt in receipts):
        raise UserError(f"no assay can be used: {receipts[0].reason}")


def import_history(
    store: Store,
    sensor: str,
    settings: SensorSettings,
    readings: Readings | None,
    results: Sequence[LabResult],
    who: str,
    origin: str,
) -> Imported:
    """Each part is all or nothing, and a second run changes nothing, so one that was cut short can be run again."""
    now, repository, done = _now(results, store.simulated), SensorRepository(store, sensor, settings), Imported()
    holds = repository.imported.holds
    if readings:
        holds = _import_tags(repository, readings, AuditEntry(now, who, sensor, "import tags", origin), done)
    done.receipts, _ = repository.take(results, "import", holds, AuditEntry(now, who, sensor, "import assays", origin))
    done.paired = repository.count_paired(now)
    return done


def imported_levels(records: Records, sensor: str) -> dict[str, Level]:
    return {name: Level(**level) for name, level in records.get_state(sensor, "imported_levels", {}).items()}


def _now(results: Sequence[LabResult], simulated: bool) -> float:
    """A simulator's clock may run ahead of ours."""
    return max([time.time(), *(result.reported_at or result.drawn_at for result in results if simulated)])


def _import_tags(repository: SensorRepository, readings: Readings, by: AuditEntry, done: Imported) -> Floats:
    """Returns how long each input's value holds in this history."""
    gaps = np.diff(readings.times)
    # Hourly rows are judged as hourly, as in a backtest, however often the live sensor samples.
    period = max(repository.settings.sample_period, float(np.median(gaps)) if len(gaps) else 0.0)
    watch = InputWatch(repository.settings.model_copy(update={"sample_period": period}))
    screened = watch.screen(readings)
    holds, first, last = watch.holds, float(readings.times[0]), float(readings.times[-1])
    done.new_rows = repository.samples.import_readings(repository.sensor, repository.inputs, screened)
    done.period = first, last
    for name, quality, hold in zip(repository.inputs, screened.quality.T, holds, strict=True):
        done.coverage[name] = float(gaps[(quality[:-1] == 0) & (gaps <= hold)].sum()) / (last - first or 1)
    learnt = _learn(repository, watch, screened)
    with_new_windows = repository.pair_again(first, last, holds)
    records = repository.records
    changed = {key: value for key, value in learnt.items() if value != records.get_state(repository.sensor, key)}
    if changed or done.new_rows or with_new_windows:
        with records.transaction():
            for key, value in changed.items():
                records.put_state(repository.sensor, key, value)
            records.touch(repository.sensor)
            records.add_audit(replace(by, detail=f"{done.new_rows} rows from {by.detail}"))
    return holds


def _learn(repository: SensorRepository, watch: InputWatch, screened: Readings) -> dict[str, object]:
    """What this import and the earlier ones show together, by its key in the store."""
    latest, other = (
        (watch, repository.imported) if watch.last_at >= repository.imported.last_at else (repository.imported, watch)
    )
    latest.learn_from(other)
    repository.imported = latest
    known = imported_levels(repository.records, repository.sensor)
    for name, level in levels(repository.settings, screened).items():
        if name not in known or level.span >= known[name].span:
            known[name] = level
    return {
        "imported_watch": latest.snapshot(),
        "imported_levels": {name: asdict(level) for name, level in known.items()},
    }
