"""A sensor that samples every few seconds must learn from sparse history what its backtest learnt."""

import numpy as np
import pytest

from softsensor.adapters.store.sensor.repository import SensorRepository
from softsensor.commissioning.importing import import_history
from softsensor.core.records import LabResult
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import cut_window
from softsensor.core.signals.watch import InputWatch
from tests.support import toy
from tests.support.stored import DAY, INPUTS, T0, noisy_samples, open_store


def settings(**keys):
    return SensorSettings(inputs={name: {} for name in INPUTS}, **keys)


@pytest.mark.parametrize("spacing", [3600, DAY])
@pytest.mark.parametrize("rows_of_lag", [40, 0.5])
def test_hourly_or_daily_history_gives_the_backtests_windows(tmp_path, spacing, rows_of_lag):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 2))
    values[100:108, 0] = 1  # flat, but not for long enough to be frozen
    readings = toy.readings(T0 + spacing * np.arange(300), values)
    results = [LabResult(at + 0.9 * spacing, 5.0, at + spacing) for at in readings.times[::7].tolist()]
    live, studied = (settings(lag_range=rows_of_lag * spacing, sample_period=period) for period in (5, spacing))
    watch = InputWatch(studied)
    screened = watch.screen(readings)
    with open_store(tmp_path) as store:
        assert import_history(store, "Lout", live, readings, results, "test", "simulated").paired == len(results)
        windows = [window.cells for window in store.records.windows("Lout").values()]
    np.testing.assert_allclose(
        windows, [cut_window(studied, screened, r.drawn_at, watch.stale_after).cells for r in results]
    )


def test_a_window_read_in_parts_is_the_window_read_whole(tmp_path):
    long = settings(lag_range="3d")
    with open_store(tmp_path) as store:
        store.samples.append(noisy_samples(5000, step=61.0))
        at, stale_after = T0 + 300_000, np.full(2, 600.0)
        whole = cut_window(long, store.samples.readings("Lout", INPUTS), at, stale_after)
        np.testing.assert_allclose(
            SensorRepository(store, "Lout", long).tags.window(at, stale_after).cells, whole.cells, equal_nan=False
        )


def test_a_tag_that_starts_at_its_last_imported_value_is_not_frozen(tmp_path):
    history = toy.readings(T0 + 3600 * np.arange(100), np.random.default_rng(0).normal(size=(100, 2)))
    live, now = settings(lag_range="40h"), T0 + 100 * DAY
    with open_store(tmp_path) as store:
        import_history(store, "Lout", live, history, [], "test", "simulated")
        tracker = SensorRepository(store, "Lout", live).engine_state(now).tracker
    assert not tracker.take(toy.readings([now], history.values[-1:]), ()).quality.any()
