import asyncio
import math

import pytest

from softsensor.errors import UserError
from softsensor.simulator.clock import LONGEST_STRIDE, FreeClock, LockstepClock


def test_a_paced_clock_jumps_to_its_caller_once_and_then_keeps_its_pace():
    async def scenario():
        clock, far = LockstepClock(0, speed=1), 1.5 * LONGEST_STRIDE
        return far, [await clock.reach(target) for target in (0, far, far, far + 0.01, far + 3600)]

    far, times = asyncio.run(scenario())
    assert times == [0, LONGEST_STRIDE, far, far + 0.01, far + 0.01]


@pytest.mark.parametrize(
    ("clock", "speed"),
    [(FreeClock, 0), (FreeClock, math.inf), (FreeClock, math.nan), (LockstepClock, -1), (LockstepClock, math.nan)],
)
def test_an_impossible_speed_is_refused(clock, speed):
    with pytest.raises(UserError, match="speed"):
        clock(0, speed)
