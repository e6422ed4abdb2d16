"""Simulated time. Each clock's `reach(target)` waits a short while, and returns the time that the plant may run to."""

import asyncio
import time

from softsensor.errors import UserError

LONGEST_WAIT = 0.4  # real seconds; the caller's session answers nothing else meanwhile
LONGEST_STRIDE = 10 * 86400.0  # simulated seconds that can be computed well within that
MAX_FREE_SPEED = 1e6


class FreeClock:
    """Runs by itself, `speed` times as fast as real time."""

    def __init__(self, start: float, speed: float) -> None:
        if not 0 < speed <= MAX_FREE_SPEED:
            raise UserError(
                f"a free-running speed is above 0 and at most {MAX_FREE_SPEED:.0f}; "
                "to run as fast as possible, use --lockstep --speed 0"
            )
        self._now, self._speed = start, speed
        self._moved: float | None = None

    def tick(self) -> float:
        real = time.monotonic()
        self._now += min((real - (self._moved or real)) * self._speed, LONGEST_STRIDE)
        self._moved = real
        return self._now

    async def reach(self, target: float) -> float:
        await asyncio.sleep(min((target - self.tick()) / self._speed, LONGEST_WAIT))
        return self.tick()


class LockstepClock:
    """Moves only when asked, exactly to the target, and at most `speed` times as fast as real time (0: no limit)."""

    def __init__(self, start: float, speed: float) -> None:
        if not speed >= 0:
            raise UserError("the speed is not 0 or more; give a multiple of real time, or 0 for no limit")
        self._now, self._speed = start, speed
        self._moved: float | None = None  # None until it has caught up with its caller, who may be far ahead

    async def reach(self, target: float) -> float:
        if target <= self._now:
            return self._now
        goal, real = min(target, self._now + LONGEST_STRIDE), time.monotonic()
        if self._moved is not None and self._speed:
            wait = self._moved + (goal - self._now) / self._speed - real
            if wait > 0:
                await asyncio.sleep(min(wait, LONGEST_WAIT))
                if wait > LONGEST_WAIT:
                    return self._now
                real += wait
        if self._moved is not None or goal == target:
            self._moved = real
        self._now = max(self._now, goal)
        return self._now
