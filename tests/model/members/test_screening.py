"""How a fit takes each new assay."""

from dataclasses import replace

import numpy as np
import pytest

from softsensor.model import fit
from softsensor.model.members.screening import left_out_scores
from softsensor.model.members.system import System
from tests.model.plants import NOISE, added, estimate, misses, plant, rms, trained

AT = 150


def test_ordinary_assays_are_all_taken():
    assert fit(trained(), plant()).held == {}


@pytest.mark.parametrize("mistake", [-4.0, 20.0, 1800.0, -1e300, np.nan])
@pytest.mark.parametrize("later", [0, 1, 10])
def test_a_wrong_assay_is_held_and_does_not_move_the_value(mistake, later):
    data, row = added(plant(), AT, mistake), AT + 1 + later
    assert list(fit(trained(), data[:row]).held) == [AT]
    without = estimate(plant()[np.delete(np.arange(200), AT)], row - 1)
    assert estimate(data, row).value == pytest.approx(without.value, abs=0.01 * NOISE)
    if later or np.isnan(mistake):
        assert estimate(data, row).upper == pytest.approx(without.upper, abs=0.05 * NOISE)
    else:
        # Until another assay has spoken, this one may be right.
        miss = data.values[AT] - fit(trained(), data[:row]).forward[AT]
        assert estimate(data, row).upper > without.value + min(abs(miss), 16)


def test_a_lab_that_turns_noisy_seldom_has_an_assay_held_back():
    noises = 4 * NOISE * np.random.default_rng(0).normal(size=(10, 60))
    held_back = [len(fit(trained(), added(plant(), slice(140, None), noise)).held) for noise in noises]
    assert np.mean(held_back) < 2


def test_the_reason_names_both_values():
    data = replace(plant(), values=np.where(np.arange(200) == AT, 2000, plant().values))
    reason = fit(trained(), data).held[AT]
    assert reason.startswith("2000 is far from")
    assert float(reason.split("(")[1].split(")")[0]) == pytest.approx(plant().values[AT], abs=4 * NOISE)


@pytest.mark.parametrize("mistakes", [(1800, 1800), (20, -20), (20, 1800)])
def test_two_wrong_assays_in_a_row_are_no_shift(mistakes):
    data = added(plant(), [AT, AT + 1], mistakes)
    assert sorted(fit(trained(), data).held) == [AT, AT + 1]
    assert abs(misses(data, range(AT + 2, AT + 6))).max() < 4 * NOISE


@pytest.mark.parametrize("shift", [1.5, -3.0, 10.0, 150.0])
def test_the_error_is_normal_within_three_assays_of_a_step(shift):
    data = added(plant(), slice(AT, None), shift)
    after = range(AT + 3, AT + 13)
    assert rms(misses(data, after)) < 1.5 * rms(misses(plant(), after))
    assert fit(trained(), data).held == {}
    assert estimate(data, AT + 12).bias - estimate(plant(), AT + 12).bias == pytest.approx(shift, rel=0.25)


def test_drift_is_followed_between_retunes():
    data = added(plant(), slice(120, None), -0.05 * np.arange(80))
    assert rms(misses(data, range(180, 200))) < 2.5 * NOISE
    assert estimate(data, 199).bias == pytest.approx(-3.1, abs=0.6)


def test_a_forced_assay_is_taken_and_the_next_ones_are_not_blamed():
    data = replace(added(plant(), AT, 20.0), forced=np.arange(200) == AT)
    assert misses(data, [AT + 1])[0] > 10
    assert fit(trained(), data).held == {}
    assert abs(misses(data, [AT + 2, AT + 3])).max() < 5 * NOISE


def test_after_a_cleaning_the_first_plausible_assay_is_taken():
    cleaned = replace(added(plant(), slice(AT, None), 12.0), breaks=np.array([plant().drawn_at[AT] - 600]))
    before = estimate(cleaned, AT)
    assert before.upper - before.lower > 10 * NOISE
    assert fit(trained(), cleaned[: AT + 1]).held == {}
    assert abs(misses(cleaned, [AT + 1])[0]) < 4 * NOISE
    assert list(fit(trained(), added(cleaned, AT, 1800.0)[: AT + 1]).held) == [AT]


def test_forward_estimates_use_only_what_had_been_reported():
    late = replace(plant(), reported_at=plant().drawn_at + 2.5 * np.diff(plant().drawn_at)[0])
    forward = fit(trained(), late).forward
    assert np.isnan(forward[:7]).all()
    live = fit(trained(), late[: AT - 2]).predict(late.windows[AT], late.drawn_at[AT])
    assert forward[AT] == pytest.approx(live.value, abs=0.02 * NOISE)
    changed = fit(trained(), added(late, AT - 2, NOISE)).forward
    assert changed[7 : AT + 1] == pytest.approx(forward[7 : AT + 1], abs=1e-9)
    assert changed[AT + 1] != pytest.approx(forward[AT + 1], abs=1e-4)


def test_a_fit_bounds_its_own_size():
    fitted = fit(replace(trained(), max_assays=60), added(plant(), 190, 50.0))
    assert np.isfinite(fitted.forward).sum() <= 75
    assert list(fitted.held) == [190]


def test_fouling_is_expected_to_go_with_a_cleaning():
    rows = np.arange(200)
    cleanings = plant().drawn_at[30::40] - 600
    data = replace(added(plant(), rows, 6 * np.expm1(-((rows + 10) % 40) / 40)), breaks=cleanings)
    assert abs(misses(data, [150, 190])).max() < 1.5  # the cleaning moves the product by 3.7


def test_left_out_scores_are_those_of_refits():
    rows = trained().units.rows(plant()[:30])
    system, held = System.of(trained().members[0], rows), np.isin(np.arange(30), [4, 20])
    matrix, expected = system.covariance(rows), []
    for row in range(30):
        others = ~held & (np.arange(30) != row)
        weights = np.linalg.solve(matrix[np.ix_(others, others)], matrix[row, others])
        spread = np.sqrt(matrix[row, row] - weights @ matrix[row, others])
        expected.append((system.targets[row] - weights @ system.targets[others]) / spread)
    assert left_out_scores(system, replace(rows, held_back=held)) == pytest.approx(expected, abs=1e-5)
