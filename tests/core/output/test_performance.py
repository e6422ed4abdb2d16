import numpy as np
import pytest

from softsensor.core.output.performance import Published, assess, not_ready_because
from softsensor.core.output.scores import last_lab_value
from softsensor.core.records import Assay, AssayOutcome, Prediction, Status


def rows(errors, state="taken"):
    """Assays that swing between 0 and 10, each published too low by its error, with an interval of ±1."""
    for index, error in enumerate(errors):
        truth = 10.0 * (index % 2)
        shown = Prediction(index, Status.GOOD, "", truth - error, truth - error - 1, truth - error + 1)
        yield Published(Assay(index, index, index + 0.5, truth, "hand"), AssayOutcome(state), shown)


def test_the_last_lab_value_is_the_latest_draw_that_has_been_reported():
    assert last_lab_value(np.array([0.0, 1, 2, 3, 4]), np.array([3.5, 1, 3, 9, 4])).tolist() == [-1, -1, 1, 2, 2]


def test_published_values_are_scored_against_taken_assays():
    result = assess([*rows([9, 0.5, 0.5, 0.5, 2.5]), *rows([50, 50], "held")], start=1)
    assert (result.bias, result.rmse, result.last_lab_rmse) == pytest.approx((1, 1.75**0.5, 10))
    assert (result.coverage, result.held) == (0.75, 1)


@pytest.mark.parametrize(
    ("errors", "availability", "tolerance", "reason"),
    [
        ([0.1, -0.1] * 15, 1, 1, ""),
        ([0.1, -0.1] * 15, 1, None, "no tolerance"),
        ([0.1] * 9, 1, 1, "only 8 of the"),
        ([0.5] * 30, 1, 1, "bias of 0.5"),
        ([0.9, -0.9] * 15, 1, 0.5, "0% of the errors were within ±0.5"),
        ([2, -2] * 15, 1, 3, "held only 0%"),
        ([0.1, -0.1] * 15, 0.5, 1, "good 50% of the time"),
    ],
)
def test_the_verdict_names_what_stands_in_the_way(errors, availability, tolerance, reason):
    reasons = not_ready_because(assess(list(rows(errors)), 0), availability, tolerance)
    assert [reason in text for text in reasons] == [True] * bool(reason)


def test_assays_that_were_held_back_count_against_readiness_until_they_are_retracted():
    taken, missed = list(rows([0.1, -0.1] * 13)), [3.0] * 6
    [reason] = not_ready_because(assess([*taken, *rows(missed, "held")], 0), 1, 1)
    assert reason.startswith("81% of the errors were within ±1, not 90%, counting 6 held back")
    assert not_ready_because(assess([*taken, *rows(missed, "retracted")], 0), 1, 1) == []
