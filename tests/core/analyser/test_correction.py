"""An analyser helps, and no fault of it gives a wrong value or sheds a healthy loop. The evaporator is simulated."""

import numpy as np
import pytest

from softsensor.core.analyser.calibration import calibrate
from softsensor.core.settings import ANALYSER, ANALYSER_VALID
from softsensor.simulator.analyser import AnalyserSettings
from softsensor.simulator.signals import Signals
from tests.support.site import DAY, HOUR, Site

SIGNALS = Signals(analyser=AnalyserSettings())
TRAINED_ON = 14 * DAY
RUN = 3 * DAY


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.fixture(scope="module")
def original():
    return Site(SIGNALS, 18, TRAINED_ON)


@pytest.fixture(scope="module")
def without():
    return Site(SIGNALS, 18, TRAINED_ON, analyser=None).run(RUN)


@pytest.fixture
def site(original):
    return original.copy()


def test_it_lowers_the_error_and_the_lab_sets_the_level(site, without):
    shown, errors = site.run(RUN)
    assert rms(errors) < 0.85 * rms(without[1])
    assert abs(errors.mean()) < 1
    assert site.sensor.fitted.calibration.bias == pytest.approx(6.6, abs=1)
    assert site.sensor.fitted.paired == len([a for a in site.history.assays if a.reported_at <= site.sensor.now])
    assert not any("drift" in one.reason or "analyser reads" in one.reason for one in shown[-HOUR:])


def fail_silently(values):
    values[:DAY] = 0


def freeze(values):
    values[:DAY] = values[0]


def stick_with_noise(values):
    values[:DAY] = values[0] + np.random.default_rng(0).normal(0, 0.7, DAY // 5).repeat(5)


def spike(values):
    for start, size in ((5, 30), (50, -9), (55, 400), (200, 8)):
        values[start : start + 5] += size


def recalibrate(values):
    values[10:] -= 6


def creep(values):
    values += np.linspace(0, 15, len(values))


@pytest.mark.parametrize("fault", [fail_silently, freeze, stick_with_noise, spike, recalibrate, creep])
def test_a_fault_offers_no_wrong_value_and_sheds_no_loop(site, without, fault):
    fault(site.column(ANALYSER))
    shown, errors = site.run(RUN)
    assert all(one.ok_for_control >= plain.ok_for_control for one, plain in zip(shown, without[0], strict=True))
    assert all(abs(error) <= one.upper - one.lower for one, error in zip(shown, errors, strict=True))
    # A fault that comes gradually looks like the model's error until the lab shows it up. After a
    # recalibration, the ratio runs from 1.07 to 1.19 with the seed of the search alone.
    assert rms(errors) < (1.3 if fault in (stick_with_noise, creep) else 1.25) * rms(without[1])


def test_an_invalid_analyser_is_a_notice_and_its_readings_count_for_nothing(site, without):
    site.column(ANALYSER_VALID)[:] = 0
    site.column(ANALYSER)[:] += 2
    shown, errors = site.run(6 * HOUR)
    assert (shown[-1].ok_for_control, site.causes["analyser_lost"]) == (True, "the analyser is not valid")
    assert errors[3 * HOUR :] == pytest.approx(without[1][3 * HOUR : 6 * HOUR])


def test_a_recalibration_is_noticed_and_then_learnt_from_the_lab(site):
    site.run(HOUR)
    site.column(ANALYSER)[:] += 10
    site.run(HOUR)
    assert "analyser_suspect" in site.causes
    site.run(DAY)
    assert site.sensor.fitted.calibration.bias == pytest.approx(16.5, abs=1.5)
    assert "analyser_suspect" not in site.causes
    assert "above the lab" in site.causes["analyser_drift"]


def test_a_result_steps_the_value_and_not_the_control_value(site):
    site.run(HOUR)
    plain = site.copy()
    change = np.flatnonzero(np.diff(site.column(ANALYSER)))[0] + 1
    site.column(ANALYSER)[change : change + 5] += 2
    moved, usual = site.run(change + 1)[0][-1], plain.run(change + 1)[0][-1]
    assert abs(moved.value - usual.value) > 0.2
    assert moved.control_value == pytest.approx(usual.control_value)


def test_one_sample_at_a_time_gives_the_same_as_a_batch(site):
    other = site.copy()
    for key in ("value", "control_value"):
        batch, single = site.run(5 * HOUR)[0], other.run(5 * HOUR, at_once=False)[0]
        assert [getattr(one, key) for one in single] == pytest.approx([getattr(one, key) for one in batch], abs=1e-6)


def test_later_readings_change_no_earlier_value(site):
    other = site.copy()
    other.column(ANALYSER)[5 * HOUR :] += 2
    usual, altered = site.run(8 * HOUR)[0], other.run(8 * HOUR)[0]
    assert usual[: 5 * HOUR] == altered[: 5 * HOUR]
    assert usual[5 * HOUR].value != altered[5 * HOUR].value


@pytest.mark.parametrize("seed", range(5))
def test_three_sources_show_whose_error_is_whose(seed):
    truth, analyser, lab, model = np.random.default_rng(seed).normal(0, [[9], [0.7], [1.5], [1.6]], (4, 200))
    analyser[50] += 80
    found = calibrate(truth + analyser + 5, truth + lab, truth + model)
    assert (found.bias, found.model_variance**0.5) == (pytest.approx(5, abs=1), pytest.approx(1.6, abs=0.35))
    assert calibrate(truth[:7], (truth + lab)[:7], (truth + model)[:7]) is None
