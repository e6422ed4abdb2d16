import numpy as np
import pytest

from softsensor.simulator.evaporator import DEAD_STEPS, STEAM_RANGE, TAGS
from softsensor.simulator.process.effects import HEAT_CAPACITY, Train

USUAL = {"T1": 76, "F1": 420 / 60, "Lin": 160, "T2": 166, "F2": 41 / 60, "condenser": 40, "loss": 0.025, "scale": 0.3}


def run(train, minutes, **changes):
    return np.array([train.step(*(USUAL | changes).values()) for _ in range(minutes)])


def inventory(train):
    vessels = [*train.effects, train.flash]
    return np.sum([(v.volume, v.caustic, v.volume * HEAT_CAPACITY * v.temperature) for v in vessels], axis=0)


@pytest.mark.parametrize("seed", range(5))
def test_water_caustic_and_heat_balance_through_upsets(seed):
    rng, train = np.random.default_rng(seed), Train()
    before = inventory(train)
    for _ in range(30):
        load = rng.choice([0, 1, 1, 1])
        feed, steam = load * rng.uniform(340, 500) / 60, load * rng.uniform(*STEAM_RANGE) / 60
        product = run(train, rng.integers(1, 200), F1=feed, F2=steam, Lin=rng.uniform(140, 180), scale=rng.random())
        assert np.all((product > 100) & (product < 700))
    total = train.totals
    crossed = (
        total.feed - total.product - total.evaporated,
        total.caustic_in - total.caustic_out,
        total.heat_in - total.heat_out,
    )
    assert inventory(train) - before == pytest.approx(crossed, abs=1e-4)


def test_the_steady_state_is_that_of_a_real_train():
    train = Train()
    run(train, 600)
    evaporated = train.totals.evaporated
    [product] = run(train, 1)
    evaporated = train.totals.evaporated - evaporated
    assert product == pytest.approx(USUAL["Lin"] * USUAL["F1"] / (USUAL["F1"] - evaporated))
    assert 3 < evaporated / USUAL["F2"] < 4.5  # steam economy
    temperatures = [effect.temperature for effect in train.effects]
    assert temperatures == sorted(temperatures, reverse=True)
    assert USUAL["condenser"] < temperatures[-1] < temperatures[0] < 140


@pytest.mark.parametrize(("name", "sign"), [*((name, tag.sign) for name, tag in TAGS.items()), ("scale", "-")])
def test_each_gain_has_its_stated_sign_and_settles_within_two_hours(name, sign):
    train = Train()
    steady = run(train, 600)[-1]
    response = run(train, 400, **{name: USUAL[name] * 1.02}) - steady
    assert (response[-1] > 0) == (sign == "+")
    assert response[120 - DEAD_STEPS] == pytest.approx(response[-1], rel=0.03)
    assert abs(response[5]) < 0.2 * abs(response[-1])
