import numpy as np
import pytest

from softsensor.errors import UserError
from softsensor.simulator.evaporator import TAGS, Evaporator
from softsensor.simulator.response import step_response


@pytest.mark.parametrize(("tag", "gain"), [("T1", 0.65), ("F1", -0.4), ("Lin", 1.1), ("T2", 0.14), ("F2", 3.2)])
def test_each_input_acts_after_the_dead_time_with_about_its_usual_gain(tag, gain):
    response = step_response(Evaporator(1), tag, 1.0)
    assert len(response) == 241
    assert not response[:13].any()
    assert response[-1] == pytest.approx(gain, rel=0.3)
    assert response[120] == pytest.approx(response[-1], rel=0.05)


def test_it_is_what_a_moved_set_point_does_and_leaves_the_plant_alone():
    asked, moved, unmoved = (Evaporator(2, cleaning=False) for _ in range(3))
    for plant in (asked, moved, unmoved):
        plant.steam_set_point = 41.0
        plant.step_to(plant.now + 7200)
    response = step_response(asked, "F2", 2.0, minutes=59)
    moved.steam_set_point += 2.0
    untouched = unmoved.record(1 / 24).truth
    assert response == pytest.approx(moved.record(1 / 24).truth - untouched, abs=0.3)
    assert np.array_equal(asked.record(1 / 24).truth, untouched)


def test_only_the_moved_input_moves():
    plant = Evaporator(1)
    plant.keep_steady()
    before = plant.record(0.5).tags
    plant.move("Lin", 5)
    after = plant.record(0.5).tags
    changes = {tag: after[tag].values.mean() - before[tag].values.mean() for tag in TAGS}
    assert changes == pytest.approx(dict.fromkeys(TAGS, 0) | {"Lin": 5}, abs=0.3)


def test_a_stopped_plant_and_an_unknown_input_are_explained():
    plant = Evaporator(1)
    with pytest.raises(UserError, match="name one of T1"):
        step_response(plant, "steam", 1)
    plant.stop_for_cleaning()
    plant.step_to(plant.now + 600)
    with pytest.raises(UserError, match="past the stop"):
        step_response(plant, "F2", 1)
