import pytest

from softsensor.core.assays.intake import refusal
from softsensor.core.records import LabResult
from tests.support import toy

NOW = toy.START
DRAW = NOW - 7200


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (LabResult(DRAW, float("nan")), "not a usable number"),
        (LabResult(DRAW, 415), "outside the valid range 0 to 100"),
        (LabResult(NOW + 3600, 41), "in the future"),
        (LabResult(DRAW, 41, DRAW - 1), "reported before it was drawn"),
        (LabResult(DRAW, 41, sample_id="S" * 101), "longer than 100 characters"),
        (LabResult(DRAW, 41, sample_id="S1\x1b[2J"), "control character"),
    ],
)
def test_a_bad_result_is_refused_with_its_reason(result, reason):
    assert reason in refusal(result, (0, 100), NOW)


def test_a_good_result_is_not_refused():
    assert refusal(LabResult(DRAW, 41, NOW, "试样 7"), (0, 100), NOW) == ""
