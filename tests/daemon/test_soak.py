"""The short form of `make soak`, and proof that its verdicts fail on the faults that they look for.

The short trials leave out the verdicts that need a quiet machine or a long run: recovery time, and most growth.
"""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.soak.failover import failover
from benchmarks.soak.kills import Tally, kills
from benchmarks.soak.outage import outage
from benchmarks.soak.server_faults import server_faults
from benchmarks.soak.year import early_and_late, growth_verdicts, year


def missed(verdicts):
    return [target for target, met in verdicts.items() if not met]


def test_kills_lose_nothing(tmp_path):
    figures, verdicts = kills(tmp_path, count=5)
    assert missed(verdicts) == [], figures


def test_no_stale_value_is_good_through_server_faults(tmp_path):
    figures, verdicts = server_faults(tmp_path, count=3, longest_pause=4)
    assert verdicts["no stale value is good"], figures


def test_no_stale_value_is_good_through_failovers(tmp_path):
    figures, verdicts = failover(tmp_path, count=3)
    assert verdicts["no stale value is good"], figures


def test_predictions_wait_for_influxdb(tmp_path):
    figures, verdicts = outage(tmp_path, points=5000)
    assert verdicts["every prediction is delivered"], figures
    assert verdicts["every reading is delivered"], figures


def test_an_accelerated_month_retunes_misses_no_sample_and_leaks_no_file(tmp_path):
    figures, verdicts = year(tmp_path, days=30, sample_period="30min", keep="3d")
    for target in ("it runs to the end with a model", "no sample is missed", "it retunes", "no growth of open files"):
        assert verdicts[target], figures


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("megabytes_a_year", "passes"), [(0, True), (10, False), (28, False)])
def test_the_year_trial_tells_a_leak_from_warming_up_and_peaks(seed, megabytes_a_year, passes):
    rng = np.random.default_rng(seed)
    days = np.linspace(0, 365, 1500)
    warming_up = np.interp(days, [0, 70], [140, 165])
    peaks = rng.choice([0, 30], len(days), p=[0.9, 0.1])
    memory = warming_up + peaks + rng.normal(0, 1, len(days)) + megabytes_a_year * days / 365
    assert growth_verdicts({"memory in MB": early_and_late(days, memory)}) == {"no growth of memory in MB": passes}


ASSAYS = {("one", "2026-01-01T00:00:00Z", 50.0)}
MODELS = {(1, 10.0, 2.0), (2, 12.0, 2.5)}
SOUND_RUN = Tally(
    kills=10,
    interrupted_retunes=2,
    assays=ASSAYS,
    kept_assays=ASSAYS,
    models=MODELS,
    kept_models=MODELS,
    has_serving_model=True,
    predictions=[("one", 1), ("one", 2)],
    points=[("one", 2), ("one", 1)],
)


@pytest.mark.parametrize(
    ("fault", "target"),
    [
        ({"models": set()}, "retunes finish"),
        ({"models": {(1, 10.0, 2.0)}}, "retunes finish"),
        ({"interrupted_retunes": 0}, "retunes are interrupted"),
        ({"kept_models": {(2, 12.0, 2.5)}}, "no model is lost"),
        ({"has_serving_model": False}, "no model is lost"),
        ({"kept_assays": set()}, "no assay is lost"),
        ({"assays": set()}, "assays and predictions are stored"),
        ({"failed_starts": 1}, "no start fails"),
        ({"points": [("one", 1)]}, "InfluxDB has each prediction once"),
        ({"points": [("one", 1), ("one", 2), ("one", 2)]}, "InfluxDB has each prediction once"),
    ],
)
def test_the_kill_trial_names_each_fault(fault, target):
    assert missed(replace(SOUND_RUN, **fault).verdicts()) == [target]
