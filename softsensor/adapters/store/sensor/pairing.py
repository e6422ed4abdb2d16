"""Pairs each assay with the window of tags before its draw. The window is stored, so it outlives the readings."""

from collections.abc import Mapping, Sequence

import numpy as np

from softsensor.adapters.store.records.records import Records
from softsensor.adapters.store.sensor.tags import StoredTags
from softsensor.core.records import Assay, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import history_span, project, window_step
from softsensor.numerics.types import Floats


class Pairing:
    def __init__(self, records: Records, sensor: str, settings: SensorSettings, tags: StoredTags) -> None:
        self._records = records
        self._sensor = sensor
        self._settings = settings
        self._tags = tags

    def all(self, stale_after: Floats) -> list[tuple[Assay, Window]]:
        """Every assay that has not retired from the training set."""
        return self._paired(self._records.assays(self._sensor), stale_after)

    def of(self, assays: Sequence[Assay], stale_after: Floats) -> list[tuple[Assay, Window]]:
        """Those of these assays that have not retired."""
        if not assays:
            return []
        times = [assay.drawn_at for assay in assays]
        in_use = {assay.id for assay in self._records.assays(self._sensor, min(times), max(times))}
        return self._paired([assay for assay in assays if assay.id in in_use], stale_after)

    def pair_again(self, start: float, end: float, stale_after: Floats) -> bool:
        """For the assays that new readings from `start` to `end` can matter to. Returns whether a window changed."""
        assays = self._records.assays(self._sensor, start, end + history_span(self._settings))
        return bool(self._improve(assays, self._stored(assays), stale_after))

    def offer(self, windows: Mapping[int, Window]) -> None:
        """Windows that were cut elsewhere, by assay id. Each is kept unless the one that is stored is fuller."""
        stored = self._records.windows(self._sensor)
        inputs, step = tuple(self._settings.read_tags), window_step(self._settings)
        for assay_id, offered in windows.items():
            window = Window(inputs, step, project(offered, inputs, step))
            if assay_id not in stored or _is_better(window, than=stored[assay_id]):
                self._records.set_window(self._sensor, assay_id, window)

    def _paired(self, assays: Sequence[Assay], stale_after: Floats) -> list[tuple[Assay, Window]]:
        windows = self._stored(assays)
        # Those that were cut under other settings are cut again, where the readings are still there.
        unpaired = [assay for assay in assays if not self._is_current(windows.get(assay.id))]
        windows |= self._improve(unpaired, windows, stale_after)
        return [(assay, windows[assay.id]) for assay in assays]

    def _stored(self, assays: Sequence[Assay]) -> dict[int, Window]:
        return self._records.windows(self._sensor, ids=[assay.id for assay in assays])

    def _is_current(self, window: Window | None) -> bool:
        if window is None:
            return False
        return window.inputs == tuple(self._settings.read_tags) and window.step == window_step(self._settings)

    def _improve(self, assays: Sequence[Assay], windows: dict[int, Window], stale_after: Floats) -> dict[int, Window]:
        better = {}
        for assay in assays:
            window = self._tags.window(assay.drawn_at, stale_after)
            old = windows.get(assay.id)
            if old is None or _is_better(window, than=old):
                better[assay.id] = window
        if better:
            with self._records.transaction():
                for assay_id, window in better.items():
                    self._records.set_window(self._sensor, assay_id, window)
        return better


def _is_better(window: Window, than: Window) -> bool:
    """It differs, and it is at least as full. Old readings expire, and a window cut from what is left is worse."""
    old_cells = project(than, window.inputs, window.step)
    is_same_shape = (than.inputs, than.step) == (window.inputs, window.step)
    if is_same_shape and np.array_equal(window.cells, old_cells, equal_nan=True):
        return False
    known = np.isfinite(window.cells).sum()
    return bool(known > 0 and known >= np.isfinite(old_cells).sum())
