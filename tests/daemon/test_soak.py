"""The short form of `make soak`."""

from benchmarks.soak.kills import kills
from benchmarks.soak.outage import outage
from benchmarks.soak.server_faults import server_faults
from benchmarks.soak.year import year


def test_kills_lose_nothing(tmp_path):
    figures, misses = kills(tmp_path, count=5)
    assert misses == [], figures


def test_no_stale_value_is_good_through_server_faults(tmp_path):
    figures, misses = server_faults(tmp_path, count=3, longest_pause=4)
    assert "stale values were marked good" not in misses, figures


def test_predictions_wait_for_influxdb(tmp_path):
    figures, misses = outage(tmp_path, points=5000)
    assert "not all were delivered" not in misses, figures


def test_an_accelerated_month_misses_no_sample_and_leaks_no_file(tmp_path):
    figures, misses = year(tmp_path, days=30, sample_period="30min", keep="3d")
    assert [miss for miss in misses if miss.startswith(("it did not", "open files"))] == [], figures
