import pytest

from softsensor.simulator.evaporator import RUNNING_FEED, Evaporator
from softsensor.simulator.process.campaign import plan_campaign, seed_with_no_stop
from softsensor.simulator.process.effects import STEP

DAY = 86400


@pytest.mark.parametrize("number", [2040, 2082, 2100])
def test_a_seed_is_found_whose_plant_runs_while_that_of_seed_0_is_cleaned(number):
    start = plan_campaign(0, number).cleaning.start * STEP - DAY
    seeds = 0, seed_with_no_stop(start, start + 2 * DAY)
    least_feeds = [Evaporator(seed, start).record(2).tags["F1"].values.min() for seed in seeds]
    assert least_feeds[0] < RUNNING_FEED < least_feeds[1]
