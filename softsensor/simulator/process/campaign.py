"""What happens to the evaporator from outside, ten days at a time. It depends only on the seed and the date."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from softsensor.numerics.types import Floats
from softsensor.simulator.process.effects import STEP
from softsensor.simulator.process.streams import Stream

HOUR = round(3600 / STEP)
CAMPAIGN_STEPS = 240 * HOUR
USUAL_FEED = 420.0  # m³/h
USUAL_STEAM = 41.0  # t/h
STEAM_FOR_FEED = 0.07  # t/m³; the operators' rule of thumb, a little short of what the plant needs


@dataclass(frozen=True)
class Campaign:
    cleaning: range  # the steps of its one stop, counted from 1970
    # For each step: T1, F1, Lin, T2, the operators' F2, condenser temperature, share of heat lost.
    rows: list[list[float]]


def seed_with_no_stop(start: float, end: float, least: int = 0) -> int:
    """The first seed whose plant runs through a period of a few days. The times are in seconds."""
    first, last = int(start / STEP), int(end / STEP)
    numbers = range(first // CAMPAIGN_STEPS, last // CAMPAIGN_STEPS + 1)

    def runs(seed: int) -> bool:
        stops = (plan_campaign(seed, number).cleaning for number in numbers)
        return all(stop.stop <= first or stop.start > last for stop in stops)

    return next(filter(runs, count(least)))


def plan_campaign(seed: int, number: int) -> Campaign:
    rng = np.random.default_rng([seed, Stream.CAMPAIGN, number])
    stop = number * CAMPAIGN_STEPS + int(rng.integers(0, 72 * HOUR))
    cleaning = range(stop, stop + int(rng.integers(4 * HOUR, 8 * HOUR)))
    steps = np.arange(CAMPAIGN_STEPS)

    def moves(size: float, hours_apart: float, minutes_each: float) -> Floats:
        """Ramps between random levels at random times. It is zero at both ends, so that campaigns join."""
        ramp = minutes_each * 60 / STEP
        gaps = ramp + rng.exponential(hours_apart * HOUR - ramp, int(2 * CAMPAIGN_STEPS / (hours_apart * HOUR)) + 2)
        starts = np.cumsum(gaps) - ramp
        starts = starts[starts < CAMPAIGN_STEPS - ramp]
        levels = np.concatenate([[0], size * rng.normal(size=len(starts)).clip(-2.5, 2.5)])
        levels[-1] = 0
        knots = np.concatenate([[0], np.column_stack([starts, starts + ramp]).ravel()])
        return np.asarray(np.interp(steps, knots, np.repeat(levels, 2)[:-1]))

    daylight = -np.cos(2 * np.pi * (steps / (24 * HOUR) - 0.125))
    rate_changes = moves(25, 10, 10)
    columns = [
        76 + moves(2.5, 7, 60) + moves(0.6, 1, 30) + daylight,
        USUAL_FEED + rate_changes + moves(5, 1.5, 20),
        160 + moves(6, 10, 40) + moves(1.2, 2, 60),  # feed tanks are switched, and each is layered
        166 + moves(3.5, 5, 20) + moves(1, 0.7, 15),
        USUAL_STEAM + STEAM_FOR_FEED * rate_changes + moves(2.3, 8, 3),
        40 + 1.0 * daylight + moves(1.2, 30, 600),
        0.025 + moves(0.003, 14, 180),
    ]
    return Campaign(cleaning, np.column_stack(columns).tolist())
