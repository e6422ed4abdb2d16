import numpy as np
import pytest
from numpy.testing import assert_array_equal

from softsensor.adapters.store.database import StoreError
from softsensor.adapters.store.samples.block_table import BlockTable
from softsensor.core.records import Prediction, Sample, Status
from softsensor.core.signals.readings import Quality
from tests.support.stored import DAY, INPUTS, T0, noisy_samples, open_store, readings, sample

NAN = np.nan


@pytest.mark.parametrize("seed", range(4))
def test_any_period_reads_back_exactly_wherever_it_was_packed(store, seed):
    rng, names = np.random.default_rng(seed), ["a", "b", "c", "d"]
    written, at = [], T0
    for _ in range(6):
        inputs = tuple(rng.permutation(names)[: rng.integers(1, 5)].tolist())
        for _ in range(rng.integers(1, 500)):
            at += round(rng.uniform(0.01, 9), 3)
            numbers = [rng.normal() if rng.random() < 0.8 else None for _ in range(5)]
            status = list(Status)[rng.integers(6)]
            prediction = Prediction(
                at, status, f'"{status}" 温度\n', *numbers, rng.random() < 0.5, int(rng.integers(9))
            )
            quality = rng.integers(0, 8, len(inputs), np.uint8)
            written.append(Sample("Lout", inputs, rng.normal(size=len(inputs)), quality, prediction))
            store.samples.append([written[-1], sample(at, sensor="other")])
        store.samples.maintain(at + DAY * rng.choice([0, 0, 2]))
    times = np.array([s.prediction.at for s in written])

    assert store.samples.last_time("Lout") == at
    for start, end in [(T0, at), (times[3], times[3]), *np.sort(rng.uniform(T0 - 99, at + 99, (8, 2)))]:
        table = store.samples.predictions("Lout", start, end)
        assert list(table) == [s.prediction for s in written if start <= s.prediction.at <= end]
        assert [p for part in store.samples.prediction_blocks("Lout", start, end) for p in part] == list(table)
        expected = written[max(0, (times <= start).sum() - 1) : (times <= end).sum()]
        found = store.samples.readings("Lout", names, start, end)
        assert found.times.tolist() == [s.prediction.at for s in expected]
        for column, name in enumerate(names):
            values = [dict(zip(s.inputs, s.values, strict=True)).get(name, NAN) for s in expected]
            codes = [dict(zip(s.inputs, s.quality, strict=True)).get(name, Quality.MISSING) for s in expected]
            assert_array_equal(found.values[:, column], values)
            assert_array_equal(found.quality[:, column], codes)
    asked = [*rng.uniform(T0, at, 5), T0 - 1, at + DAY, times[7]]
    latest = [written[row - 1].prediction if (row := (times <= t).sum()) else None for t in asked]
    assert store.samples.predictions_at("Lout", asked) == latest


def test_an_unknown_sensor_has_nothing(store):
    samples = store.samples
    assert samples.last_time("Lout") is None
    assert samples.readings("Lout", INPUTS, 0, T0).values.shape == (0, 2)
    assert len(samples.predictions("Lout")) == len(samples.trend("Lout", 0, T0).times) == 0
    assert (samples.predictions_at("Lout", [T0]), samples.predictions_at("Lout", [])) == ([None], [])


def test_importing_twice_changes_nothing_and_overlaps_merge(store):
    history = readings(T0 + np.arange(12_000), np.random.default_rng(0).normal(size=(12_000, 2)))
    history.values[5, 0], history.quality[5, 0] = NAN, Quality.BAD
    assert store.samples.import_readings("Lout", INPUTS, history[:9000]) == 9000
    assert store.samples.import_readings("Lout", INPUTS, history[4000:]) == 3000
    size = store.outbox.counts().store_bytes
    assert store.samples.import_readings("Lout", INPUTS, history) == 0
    assert store.outbox.counts().store_bytes == size

    history.values[4096, 1] = 7.0
    assert store.samples.import_readings("Lout", INPUTS, history) == 1
    found = store.samples.readings("Lout", INPUTS)
    assert_array_equal(found.values, history.values)
    assert_array_equal(found.quality, history.quality)
    assert_array_equal(store.samples.readings("Lout", INPUTS, T0 + 8191.5, T0 + 8193).values, history.values[8191:8194])
    assert store.samples.last_time("Lout") is None


def test_tags_imported_one_by_one_hold_their_values_between_each_others_rows(store):
    store.samples.import_readings("Lout", INPUTS, readings([0, 10], [[1, NAN], [2, NAN]]))
    store.samples.import_readings("Lout", ["F1"], readings([5, 10, 15], [7, 8, 9]))
    assert_array_equal(store.samples.readings("Lout", INPUTS).values, [[1, NAN], [1, 7], [2, 8], [NAN, 9]])


def test_a_backfill_mends_an_outage_and_leaves_good_live_readings_alone(store):
    store.samples.append([sample(t, readings=(NAN, NAN) if t in (10, 15) else (1, 1)) for t in (0, 5, 10, 15, 20, 25)])
    store.samples.append([sample(100, readings=(1, 1))])
    times = [2, 5, 8, 12, 22, 60]
    store.samples.import_readings("Lout", INPUTS, readings(times, np.repeat(times, 2)))
    found = store.samples.readings("Lout", INPUTS)
    merged = dict(zip(found.times, found.values[:, 0], strict=True))
    assert merged == {0: 1, 5: 1, 10: 8, 12: 12, 15: 12, 20: 1, 25: 1, 60: 60, 100: 1}
    assert not found.quality.any()


def test_an_import_is_unseen_until_whole_and_one_too_large_leaves_nothing(tmp_path, monkeypatch):
    history, seen = readings(np.arange(60_000), np.random.default_rng(0).normal(size=(60_000, 2))), []
    with open_store(tmp_path, max_megabytes=1) as store, open_store(tmp_path) as reader:
        put = BlockTable.put
        monkeypatch.setattr(
            BlockTable, "put", lambda *a: seen.append(len(reader.samples.readings("s", INPUTS))) or put(*a)
        )
        size = store.outbox.counts().store_bytes
        with pytest.raises(StoreError, match="max_megabytes"):
            store.samples.import_readings("s", INPUTS, history)
        assert store.outbox.counts().store_bytes == size
        assert store.samples.import_readings("s", INPUTS, history[:20_000]) == 20_000
        assert set(seen) == {0}
        assert len(reader.samples.readings("s", INPUTS)) == 20_000


@pytest.mark.parametrize("packed", [False, True])
def test_a_thinned_trend_keeps_spikes_gaps_and_the_worst_status(store, packed, monkeypatch):
    monkeypatch.setattr("softsensor.adapters.store.samples.trend._CELLS_AT_ONCE", 7000)
    rows = noisy_samples(9000)
    rows[1000] = sample(T0 + 5000, 99.0, (-7.0, 50.0))
    rows[2000] = sample(T0 + 10_000, 50.0, (50.0, NAN), status=Status.UNCERTAIN)
    rows[3000] = sample(T0 + 15_000, None, (50.0, 50.0), status=Status.OUT_OF_SERVICE)
    store.samples.append(rows[:6000] + rows[6020:])
    if packed:
        store.samples.maintain(T0)

    trend = store.samples.trend("Lout", 0, T0 + 30 * DAY, points=300)

    assert 250 < len(trend.times) <= 300
    assert (np.diff(trend.times) >= 0).all()
    assert (trend.inputs, trend.times[0], trend.times[-1]) == (INPUTS, T0, T0 + 5 * 8999)
    assert (np.nanmax(trend.value), np.nanmax(trend.upper), np.nanmin(trend.values[:, 0])) == (99, 100, -7)
    assert not (trend.lower > trend.value).any()

    def near(mask):
        return sorted(set(np.round((trend.times[mask] - T0) / 1000).tolist()))

    assert near(np.isnan(trend.value)) == [15, 30]
    assert near(np.isnan(trend.values[:, 1])) == near(trend.quality[:, 1] > 0) == [10, 30]
    assert [near(trend.status == s.code) for s in (Status.UNCERTAIN, Status.OUT_OF_SERVICE)] == [[10], [15]]


def test_a_short_trend_is_the_samples_themselves(store):
    store.samples.append([sample(at, value=at) for at in (0, 5, 10, 15, 1000)])
    assert_array_equal(store.samples.trend("Lout", 5, 2000).value, [5, 10, 15, NAN, 1000])


@pytest.mark.parametrize("seed", range(3))
def test_predictions_at_scattered_times_are_the_last_ones_before_each(store, seed):
    rng = np.random.default_rng(seed)
    times = T0 + rng.choice([60.0, 9000.0], 900, p=[0.97, 0.03]).cumsum()
    for part in np.split(times, 9):
        store.samples.append([sample(at) for at in part.tolist()])
        if part[-1] < times[-1]:
            store.samples.maintain(part[-1] + 2 * DAY)
    asked = np.append(rng.uniform(T0 - 9000, times[-1] + 9000, 25), rng.choice(times, 5).repeat(2))
    expected = [times[row] if row >= 0 else None for row in times.searchsorted(asked, "right") - 1]
    assert [one and one.at for one in store.samples.predictions_at("Lout", asked)] == expected
