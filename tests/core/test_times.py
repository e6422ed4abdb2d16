import pytest

from softsensor.core.times import exact_duration, parse_duration


@pytest.mark.parametrize("seconds", [0, 0.01, 5, 90, 5100, 7200, 86400 * 400])
def test_durations_survive_being_written(seconds):
    assert parse_duration(exact_duration(seconds)) == seconds
