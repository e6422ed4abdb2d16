"""The toy plant's truth is 50 + 4 a(t − 3 min) − 2 b(t − 1 min)."""

from dataclasses import replace

import numpy as np
import pytest

from softsensor.core import events
from softsensor.core.advice.moves import Move, parse_moves
from softsensor.core.advice.present import Present
from softsensor.core.advice.targets import reach, stay_on_spec
from softsensor.core.advice.whatif import outlook, what_if
from softsensor.core.settings import SensorSettings, Spec
from softsensor.errors import DeclinedError, UserError
from softsensor.studies.backtest.replay import Replay
from tests.support import toy


def towards_the_middle(present, name, size):
    return size if present.levels[present.signals.index(name)] < 10 else -size


@pytest.mark.parametrize(("name", "gain"), [("a", 4), ("b", -2)])
def test_a_step_settles_at_the_true_gain_within_its_interval(present, name, gain):
    step = towards_the_middle(present, name, 0.5)
    response = what_if(present, {name: Move(step)})
    assert response.change[-1] == pytest.approx(gain * step, rel=0.1)
    assert abs(response.change[-1] - gain * step) < 2 * response.change_half_width[-1] < 1
    assert abs(response.change[0]) < 0.5 * abs(response.change[-1])
    np.testing.assert_allclose(response.value, outlook(present).value + response.change)


def test_the_outlook_starts_at_the_value_and_passes_through_what_is_published(toy_plant):
    sensor = toy.trained(toy_plant, 700)
    [shown] = sensor.feed(toy_plant.readings[700:701])
    coming = outlook(Present(sensor.engine.standpoint()))
    assert coming.value[0] == pytest.approx(shown.value, abs=0.1)
    assert (coming.value[3], coming.value[-1]) == pytest.approx((shown.ahead, shown.settled))


def test_the_setting_for_a_target_reaches_it_on_the_true_plant(present):
    response = reach(present, "a", 51).response
    [step] = response.steps
    assert response.value[-1] == pytest.approx(51, abs=0.01)
    assert 50 + 4 * (step.after - 10) - 2 * (present.levels[1] - 10) == pytest.approx(51, abs=0.5)


def test_a_surer_stay_on_spec_takes_more(present):
    assert stay_on_spec(present, "a", 0.95).is_at_limit
    present = Present(present.standpoint)
    present.spec = Spec(low=49, high=54)
    found = [stay_on_spec(present, "a", chance).response for chance in (0.6, 0.95)]
    assert [response.off_spec[-1] for response in found] == pytest.approx([0.4, 0.05], abs=0.01)
    assert found[0].steps[0].after < found[1].steps[0].after
    assert stay_on_spec(present, "a", 0.95, most=True).response.value[-1] > found[1].value[-1] > 49


def test_it_declines_outside_the_known_range(present):
    with pytest.raises(DeclinedError, match="outside the range that the assays cover"):
        what_if(present, {"a": Move(100, is_percent=True)})
    with pytest.raises(DeclinedError, match="out of reach"):
        reach(present, "a", 90)
    with pytest.raises(UserError, match="no input 'z'; name one of a, b, c"):
        what_if(present, {"z": Move(1)})


def test_it_declines_an_input_that_never_moved_alone_but_answers_for_the_pair(toy_plant):
    values = toy_plant.readings.values.copy()
    values[:, 2] = 2 * values[:, 0] + np.random.default_rng(0).normal(0, 0.05, len(values))
    tied = replace(toy_plant, readings=toy.readings(toy_plant.readings.times, values))
    present = Present(toy.trained(tied, 700).engine.standpoint())
    step = towards_the_middle(present, "a", 0.5)
    with pytest.raises(DeclinedError, match="never moved a on its own: it went with c"):
        what_if(present, {"a": Move(step)})
    with pytest.raises(DeclinedError, match="never moved a on its own"):
        reach(present, "a", 50)
    assert what_if(present, {"a": Move(step), "c": Move(2 * step)}).change[-1] == pytest.approx(4 * step, rel=0.1)


@pytest.mark.parametrize("own", [{"a": {}}, {}], ids=["a is an input too", "a is only a tag"])
def test_a_calculated_input_moves_with_its_source(toy_plant, own):
    inputs = own | {"b": {}, "c": {}, "net": {"expression": "2 * a - b"}}
    settings = SensorSettings.model_validate(toy.TABLE | {"inputs": inputs, "tags": {} if own else {"a": {}}})
    columns = ["abc".index(name) for name in settings.read_tags]
    readings = toy.readings(toy_plant.readings.times[:700], toy_plant.readings.values[:700, columns])
    replay = Replay(replace(toy_plant, settings=settings, readings=readings), training_delay=0)
    replay.run_until(readings.times[-1], with_sample=True)
    replay.report(*toy.assays(toy_plant.results, readings.times[-1]))
    replay.run_until(readings.times[-1], with_sample=True)
    present = Present(replay.driver.engine.standpoint())
    step = towards_the_middle(present, "a", 0.5)
    assert what_if(present, {"a": Move(step)}).change[-1] == pytest.approx(4 * step, rel=0.1)
    [found] = reach(present, "a", 51).response.steps
    assert 50 + 4 * (found.after - 10) - 2 * (toy_plant.readings.values[699, 1] - 10) == pytest.approx(51, abs=0.5)
    with pytest.raises(UserError, match="net is calculated; move what it is calculated from: "):
        what_if(present, {"net": Move(step)})


def test_it_declines_with_no_reading_or_no_value(toy_plant):
    sensor = toy.trained(toy_plant, 700)
    row = toy_plant.readings[700:701]
    sensor.feed(toy.readings(row.times, [[row.values[0, 0], np.nan, 10]]))
    present = Present(sensor.engine.standpoint())
    with pytest.raises(DeclinedError, match="b has no good reading"):
        what_if(present, {"b": Move(0.1)})
    step = towards_the_middle(present, "a", 0.5)
    assert what_if(present, {"a": Move(step)}).change[-1] == pytest.approx(4 * step, rel=0.15)
    sensor.send(events.ServiceChanged(in_service=False))
    with pytest.raises(DeclinedError, match="taken out of service"):
        Present(sensor.engine.standpoint())


@pytest.mark.parametrize(("text", "after"), [("+5%", 42), ("-1.5", 38.5), ("43", 43), ("to -5", -5), (" − 10 % ", 36)])
def test_a_move_is_a_change_or_a_setting(text, after):
    assert parse_moves([f"Steam flow={text}"])["Steam flow"].applied_to(40) == pytest.approx(after)


@pytest.mark.parametrize("texts", [["F2"], ["F2="], ["F2=5%"], ["F2=1,5"], ["F2=nan"], ["F2=1e999"], ["F2=1", "F2=2"]])
def test_an_unclear_move_is_refused(texts):
    with pytest.raises(UserError):
        parse_moves(texts)
