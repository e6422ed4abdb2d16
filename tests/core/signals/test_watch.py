from itertools import pairwise

import numpy as np
import pytest

from softsensor.adapters.store.formats.watch import dump_watch, load_watch
from softsensor.core.signals.alignment import align
from softsensor.core.signals.detectors.stops import Stop
from softsensor.core.signals.readings import Quality, TagSeries
from softsensor.core.signals.watch import InputWatch
from tests.support import toy


def marks(values, **tag):
    watch = InputWatch(toy.settings(inputs={"a": tag}))
    noise = np.random.default_rng(0).normal(size=(len(values), 2))
    return watch.screen(toy.readings(60.0 * np.arange(len(values)), np.c_[values, noise])).quality[:, 0].tolist()


def test_a_value_out_of_range_or_a_dead_instruments_marker_is_not_good():
    assert marks([1, 11, np.nan, 2], valid_range=(0, 10)) == [0, Quality.OUT_OF_RANGE, Quality.BAD, 0]
    assert marks([1, 3.4e38, -np.inf, 2]) == [0, Quality.OUT_OF_RANGE, Quality.OUT_OF_RANGE, 0]


def test_a_spike_is_one_bad_reading_and_a_step_is_believed_at_the_second():
    assert marks([1, 1.1, 9, 1.2, 1.3, 9, 9.1], spike_limit=2) == [0, 0, Quality.SPIKE, 0, 0, Quality.SPIKE, 0]


def test_a_lively_tag_that_stops_moving_is_frozen_each_time():
    lively = np.arange(50.0)
    quality = marks(np.tile(np.r_[lively, np.full(30, 99)], 6))
    assert quality == ([0] * 61 + [Quality.FROZEN] * 19) * 6


def flow(rows, seed=0):
    """A simulated flow of about 400 that wanders, with noise of 2."""
    rng = np.random.default_rng(seed)
    return 400 + 20 * np.sin(np.arange(rows) / 70) + rng.normal(0, 2, rows)


@pytest.mark.parametrize("noise_left", [0.001, 0.01, 0.03])
@pytest.mark.parametrize("seed", range(3))
def test_a_tag_that_is_stuck_with_a_trace_of_its_noise_is_frozen_for_as_long_as_that_lasts(noise_left, seed):
    values = flow(4000, seed)
    values[1000:] = values[999] + np.random.default_rng(seed).normal(0, 2 * noise_left, 3000)
    quality = marks(values)
    assert (set(quality[:1000]), set(quality[1025:])) == ({0}, {Quality.FROZEN})


def test_a_tag_that_keeps_hitting_the_top_of_its_range_is_saturated_there():
    values = flow(2000)
    values[1000:] = np.minimum(415 + np.random.default_rng(0).normal(0, 2, 1000), 415)
    quality = np.array(marks(values))
    repeats = np.flatnonzero((values == 415) & (np.roll(values, 1) == 415))
    assert np.mean(quality[repeats] == Quality.SATURATED) > 0.9
    assert not quality[values < 415].any()


def test_a_flow_that_rests_at_zero_is_not_frozen():
    is_open = np.arange(3000) % 500 < 200
    assert set(marks(np.where(np.roll(is_open, -100), flow(3000), 0))[1100:]) == {0}


def test_a_tag_that_is_now_updated_more_slowly_soon_ceases_to_be_frozen():
    quality = marks(np.r_[flow(500), np.repeat(flow(20), 30)])
    assert (Quality.FROZEN in quality[500:600], Quality.FROZEN in quality[-300:]) == (True, False)


def three_flows(rows, zero):
    values = np.column_stack([flow(rows, seed) for seed in range(3)])
    for part, tags in zero:
        values[part, tags] = 0
    watch = InputWatch(toy.settings())
    return watch, values


def test_with_no_running_condition_a_stop_is_found_from_the_flows_and_teaches_nothing():
    stops = [slice(start, start + 480) for start in (600, 1300, 2000)]
    watch, values = three_flows(3000, [(stop, slice(2)) for stop in stops])
    values[2900:, 0] = values[2899, 0]
    quality = watch.screen(toy.readings(60.0 * np.arange(3000), values)).quality
    assert watch.stops == [Stop(60.0 * stop.start, 60.0 * stop.stop, ("a", "b")) for stop in stops]
    assert (quality[:2900].any(), set(quality[2915:, 0])) == (False, {Quality.FROZEN})


def test_one_flow_at_zero_is_a_bad_input_and_no_stop():
    watch, values = three_flows(1000, [(slice(900, None), 0)])
    quality = watch.screen(toy.readings(60.0 * np.arange(1000), values)).quality
    assert (watch.stops, set(quality[900:, 0])) == ([], {Quality.COLLAPSED})


def test_a_tag_that_is_usually_flat_for_long_is_not_frozen():
    assert set(marks(np.repeat(np.arange(40.0), 200))) == {0}


def test_outages_do_not_teach_that_a_tag_may_stay_flat():
    with_outages = np.tile(np.r_[np.arange(50.0), np.full(500, np.nan)], 4)
    assert marks(np.r_[with_outages, np.full(12, 99)])[-1] == Quality.FROZEN


@pytest.mark.parametrize(("frozen_tags", "noticed_after"), [(3, 125), (2, 905)])
def test_tags_that_all_freeze_together_are_noticed_sooner(frozen_tags, noticed_after):
    values = np.random.default_rng(0).normal(size=(300, 3))
    values[100:, :frozen_tags] = values[100, :frozen_tags]
    watch = InputWatch(toy.settings(sample_period="5s", lag_range="2h"))
    quality = watch.screen(toy.readings(5.0 * np.arange(-100, 200), values)).quality
    assert 5 * (np.argmax(quality[:, 0] == Quality.FROZEN) - 100) == noticed_after


def test_a_configured_limit_needs_no_learning():
    assert marks([1] * 5, frozen_after="2min") == [0, 0, 0, Quality.FROZEN, Quality.FROZEN]


def test_a_stop_is_noted_and_its_flat_tags_are_not_frozen():
    watch = InputWatch(toy.settings(running={"input": "a", "above": 0.5}))
    values = np.r_[np.arange(1.0, 51), np.zeros(60), np.arange(1.0, 11)]
    screened = watch.screen(toy.readings(60.0 * np.arange(120), np.tile(values[:, None], 3)))
    assert not screened.quality.any()
    assert watch.stops == [Stop(50 * 60.0, 110 * 60.0)]


@pytest.mark.parametrize("seed", range(4))
def test_batches_of_any_size_and_restarts_give_the_same_marks(seed):
    rng = np.random.default_rng(seed)
    values = np.column_stack([np.repeat(rng.normal(size=600), rng.zipf(2, 600).clip(1, 40))[:600] for _ in "abc"])
    values[rng.random(values.shape) < 0.03] = np.nan
    readings = toy.readings(np.cumsum(rng.exponential(60, 600)), values)
    settings = toy.settings(inputs={"a": {"spike_limit": 2}}, running={"input": "c", "above": -1.5})
    whole, pieces, quality = InputWatch(settings), InputWatch(settings), []
    expected = whole.screen(readings).quality
    edges = np.unique(np.r_[0, rng.integers(0, 600, 80), 600])
    for start, end in pairwise(edges):
        pieces = InputWatch(settings, load_watch(dump_watch(pieces.state())))
        quality.append(pieces.screen(readings[start:end]).quality)
    assert (expected == Quality.FROZEN).any()
    assert np.array_equal(np.concatenate(quality), expected)
    assert dump_watch(pieces.state()) == dump_watch(whole.state())


def test_aligned_tags_are_held_forward_and_never_back():
    aligned = align([TagSeries(np.array([0.0, 20]), np.array([1.0, 2])), TagSeries(np.array([10.0]), np.array([5.0]))])
    np.testing.assert_array_equal(aligned.values, [[1, np.nan], [1, 5], [2, 5]])
    assert aligned.quality.tolist() == [[0, Quality.BAD], [0, 0], [0, 0]]


@pytest.mark.parametrize(("most_cells", "rows"), [(np.inf, 1000), (2000, 200), (1, 100)])
def test_many_staggered_tags_are_thinned_but_not_below_their_own_rate(most_cells, rows):
    series = [TagSeries(np.arange(tag, 1000.0, 10), np.arange(tag, 1000.0, 10)) for tag in range(10)]
    aligned = align(series, most_cells=most_cells)
    assert (len(aligned), aligned.times[-1]) == (rows, 999)
    assert [set(column[np.isfinite(column)]) for column in aligned.values.T] == [set(tag.values) for tag in series]
