"""The time in control and the stops, as a backtest sums them up."""

from dataclasses import replace

from softsensor.config.history import Periods
from softsensor.studies.backtest.replay import backtest
from tests.support import toy

PLANT = toy.plant(assays=80)


def test_an_excluded_period_does_not_count_as_time_without_assays():
    periods = Periods(excluded=((PLANT.results[45].drawn_at, PLANT.results[70].drawn_at),))
    with_a_gap = replace(PLANT, results=[result for result in PLANT.results if periods.holds(result.drawn_at)])
    assert backtest(with_a_gap).control_time.shed_by["assay_overdue"] > 0.25
    assert backtest(replace(with_a_gap, periods=periods)).control_time.shed_by["assay_overdue"] < 0.05


def test_a_stop_that_lasts_to_the_end_of_the_data_counts_until_then():
    values = PLANT.readings.values.copy()
    values[-21:] = 0
    found = backtest(replace(PLANT, readings=replace(PLANT.readings, values=values)))
    assert "20 min in all" in found.stops_in_words
