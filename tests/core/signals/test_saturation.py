import numpy as np
import pytest

from softsensor.core.signals.detectors.saturation import ROWS_LOOKED_AT, find_saturation


@pytest.mark.parametrize(("between", "is_saturated"), [(4.0, True), (np.nan, False), (5.0, False)])
def test_a_tag_is_saturated_only_if_it_was_seen_to_leave_its_limit(between, is_saturated):
    recent = np.full((ROWS_LOOKED_AT, 1), 5.0)
    recent[10:20] = between
    assert find_saturation(recent, np.array([[5.0]]), np.array([[True]])).item() == is_saturated
