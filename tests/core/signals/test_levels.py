import numpy as np
import pytest

from softsensor.core.signals.levels import levels
from tests.support import toy


@pytest.mark.parametrize("seed", range(5))
def test_a_factor_of_a_thousand_is_noticed_however_widely_a_tag_varies(seed):
    values = np.random.default_rng(seed).lognormal(3, [0.001, 0.2, 0.9], (500, 3))
    for level in levels(toy.settings(), toy.readings(np.arange(500), values)).values():
        assert [level.holds(level.middle * factor) for factor in (0.001, 0.97, 1.03, 1000)] == [
            False,
            True,
            True,
            False,
        ]
        assert level.likely_factor(level.middle / 1000) == 1000


def test_stops_and_bad_values_do_not_count():
    values = np.repeat([[0, 0, np.nan], [400, 80, np.nan]], 50, axis=0)
    found = levels(toy.settings(running={"input": "a", "above": 1}), toy.readings(np.arange(100), values))
    assert {name: level.low for name, level in found.items()} == {"a": 400, "b": 80}
