"""The simulated plant: the train of effects with its operators, instruments and lab. It does no I/O."""

from collections import deque
from dataclasses import dataclass
from typing import Literal

import numpy as np

from softsensor.core.records import LabResult
from softsensor.core.signals.readings import TagSeries
from softsensor.errors import UserError
from softsensor.numerics.types import Floats, Progress, no_progress
from softsensor.simulator import signals as site
from softsensor.simulator.analyser import Analyser
from softsensor.simulator.lab import Lab, LabSettings
from softsensor.simulator.process.campaign import CAMPAIGN_STEPS, HOUR, plan_campaign
from softsensor.simulator.process.effects import STEP, Train
from softsensor.simulator.process.grades import blending_at, grade_at
from softsensor.simulator.process.streams import Stream


@dataclass(frozen=True)
class Tag:
    unit: str
    sign: Literal["+", "-"]  # of its steady-state gain on Lout
    noise: float  # standard deviation of its instrument


TAGS = {
    "T1": Tag("°C", "+", 0.15),
    "F1": Tag("m³/h", "-", 2.0),
    "Lin": Tag("g/L", "+", 0.5),
    "T2": Tag("°C", "+", 0.2),
    "F2": Tag("t/h", "+", 0.2),
}
UNIT = "g/L"
TARGET = 240.0  # the Lout that the operators aim for
RUNNING_FEED = 250.0  # F1 is above this except in a stop
STEAM_RANGE = (0.0, 55.0)  # of the steam valve
DEFAULT_START = 1767225600.0  # 2026-01-01T00:00Z

DEAD_STEPS = 12  # in the product line, up to the sample point
FLOW_LAG = 2.0  # steps, of the feed and steam flow loops
STOP_STEPS = 10  # to ramp the flows down or up
SCALING_STEPS = 12 * 24 * HOUR  # time constant of the scale's growth
DESCALING_STEPS = 3 * HOUR  # to remove the thickest scale
OPERATOR_DEADBAND = 6.0  # g/L
OPERATOR_GAIN = 0.08  # t/h for each g/L; about a third of the full correction
NO_SAMPLE_AFTER_STOP = 3600.0  # seconds; the line still holds the liquor that stood in the stop
NO_TRIM_AFTER_STOP = 3 * 3600.0  # seconds; the operators let the plant settle before they answer an assay
RUN_UP_STEPS = 24 * HOUR  # after a cleaning, by which time the plant has forgotten what came before it
NOISE_SECONDS = 200_003  # a prime, so that rows of any period go through all of the noise before it repeats


class Evaporator:
    """The same seed gives the same plant at the same date, wherever it was started and however it is stepped."""

    def __init__(
        self,
        seed: int = 0,
        start: float = DEFAULT_START,
        *,
        cleaning: bool = True,
        lab: LabSettings | None = None,
        signals: site.Signals = site.NO_SIGNALS,
    ) -> None:
        self.seed = seed
        self.signals = signals
        self.cleaning = cleaning  # whether the planned stops take place
        self.steam_set_point: float | None = None  # F2 in t/h; None leaves it to the operators
        self.train = Train()
        self.scale = 0.0
        self.analyser = Analyser(seed, signals.analyser, DEFAULT_START) if signals.analyser else None
        self.instruments = dict(TAGS)
        if signals.lab_input:
            del self.instruments[site.LAB_INPUT]

        self._lab = Lab(seed, lab or LabSettings())
        self._feed_lab = Lab(seed, site.FEED_LAB, Stream.FEED_LAB)
        self._reported: list[LabResult] = []
        self._columns = [list(TAGS).index(name) for name in self.instruments]
        self._noise = np.random.default_rng([seed, Stream.INSTRUMENTS]).normal(size=(NOISE_SECONDS, len(TAGS)))
        self._noise *= [tag.noise for tag in TAGS.values()]
        self._gains = np.ones(len(TAGS))
        self._offsets = np.zeros(len(TAGS))

        self._pipe = deque([TARGET] * DEAD_STEPS)
        self._feed = self._steam = self._trim = self._throughput = 0.0
        self._extra_stop = range(0)
        self._restarted_at = 0.0
        self._steady_row: list[float] | None = None

        self._begin_run_up(self.analyser.remembers_from(start) if self.analyser else start)
        self._before = self._after = self._run_step()
        self.now = 0.0
        self.step_to(start)
        self.take_assays()
        self.take_feed_assays()

    def step_to(self, at: float) -> None:
        """Runs the plant up to a time. An earlier time changes nothing."""
        while self._step * STEP <= at:
            self._before, self._after = self._after, self._run_step()
        self.now = max(self.now, at)
        self._hear_from_lab(self.now)
        if self.analyser:
            self.analyser.show_until(self.now)

    def read(self) -> Floats:
        """What the instruments show now, in the order of `instruments`."""
        return self._measure(np.array(self._true_values()[:-1]), np.array(self.now))

    def read_site_tags(self) -> dict[str, site.SiteValue]:
        """What the pump, analyser and grade tags show now, for those that the plant has."""
        tags: dict[str, site.SiteValue] = {}
        if self.signals.pump:
            tags[site.PUMP] = self._throughput > 0
        if self.analyser:
            tags[site.ANALYSER] = self.analyser.value
            tags[site.ANALYSER_VALID] = self.analyser.is_valid(self.now)
        if self.signals.grades:
            tags[site.GRADE] = grade_at(self.seed, self.now)
        return tags

    @property
    def truth(self) -> float:
        """Lout at the sample point, which no instrument shows."""
        return self._true_values()[-1]

    @property
    def running(self) -> bool:
        return self._throughput == 1

    def take_assays(self) -> list[LabResult]:
        """The results reported since the last call."""
        reported, self._reported = self._reported, []
        return reported

    def take_feed_assays(self) -> list[LabResult]:
        """The results for Lin reported since the last call. There are none unless it is a lab input."""
        return self._feed_lab.report_until(self.now)

    def target(self, at: float) -> float:
        """The Lout that is wanted at the sample point. It follows the grade through each transition."""
        return TARGET + self._blending(at - DEAD_STEPS * STEP)

    def keep_steady(self) -> None:
        """From now on the inputs and the weather stay as they are, and nobody trims the steam or plans a stop."""
        self._steady_row = list(self._conditions(self._step - 1))
        self.cleaning = False

    def move(self, tag: str, change: float) -> None:
        """Steps one true input, by an amount in its unit. The plant is kept steady from now on."""
        if tag not in TAGS:
            raise UserError(f"the evaporator has no input {tag!r}; name one of {', '.join(TAGS)}")
        self.keep_steady()
        assert self._steady_row is not None
        if tag == "F2" and self.steam_set_point is not None:
            self.steam_set_point += change
        else:
            self._steady_row[list(TAGS).index(tag)] += change

    def miscalibrate(self, tag: str, *, gain: float = 1.0, offset: float = 0.0) -> None:
        """From now on the instrument shows gain × value + offset. The process is not changed."""
        column = list(TAGS).index(tag)
        self._gains[column] = gain
        self._offsets[column] = offset

    def stop_for_cleaning(self, seconds: float = 6 * 3600) -> None:
        """Starts an unplanned cleaning now."""
        self._extra_stop = range(self._step, self._step + round(seconds / STEP))

    def record(self, days: float, period: float = 60.0, progress: Progress = no_progress) -> "History":
        """Runs on for some days. The last row is one period before the new `now`."""
        start = self.now
        times = start + period * np.arange(round(days * 86400 / period), dtype=np.float64)
        rows = np.empty((len(times), len(TAGS) + 1))
        site_columns = {name: np.empty(len(times)) for name in self.read_site_tags()}
        for row, at in enumerate(times.tolist()):
            self.step_to(at)
            rows[row] = self._true_values()
            for name, value in self.read_site_tags().items():
                site_columns[name][row] = site.as_number(value, name)
            if row % 10_000 == 0:
                progress(row / len(times), f"day {(at - start) // 86400 + 1:.0f}")
        self.step_to(start + days * 86400)
        measured = self._measure(rows[:, :-1], times)
        tags = {name: TagSeries(times, measured[:, column].copy()) for column, name in enumerate(self.instruments)}
        for name, values in site_columns.items():
            tags[name] = TagSeries(times, values, states=site.STATES.get(name, ()))
        return History(times, tags, self.take_assays(), rows[:, -1].copy(), self.take_feed_assays())

    def _begin_run_up(self, start: float) -> None:
        """A cleaning wipes out the plant's past, so the run-up begins at one that is well over by the start."""
        self._campaign_number = int(start / STEP) // CAMPAIGN_STEPS
        self._campaign = plan_campaign(self.seed, self._campaign_number)
        if (self._campaign.cleaning.stop + RUN_UP_STEPS) * STEP > start:
            self._campaign_number -= 1
            self._campaign = plan_campaign(self.seed, self._campaign_number)
        self._step = self._campaign.cleaning.start

    def _true_values(self) -> tuple[float, ...]:
        share = self.now / STEP - (self._step - 1)
        if share == 0:
            return self._before
        return tuple(old + share * (new - old) for old, new in zip(self._before, self._after, strict=True))

    def _measure(self, values: Floats, times: Floats) -> Floats:
        noise = self._noise[times.astype(np.int64) % NOISE_SECONDS]
        shown: Floats = np.round(np.maximum(values + noise, 0) * self._gains + self._offsets, 3)
        return shown[..., self._columns]

    def _conditions(self, step: int) -> list[float]:
        """The step's row of its campaign."""
        if self._steady_row is not None:
            return self._steady_row
        number, row = divmod(step, CAMPAIGN_STEPS)
        if number != self._campaign_number:
            self._campaign_number = number
            self._campaign = plan_campaign(self.seed, number)
        return self._campaign.rows[row]

    def _blending(self, at: float) -> float:
        return blending_at(self.seed, at) if self.signals.grades else 0.0

    def _run_step(self) -> tuple[float, ...]:
        """Returns the true tags and Lout at the end of the step."""
        step = self._step
        self._hear_from_lab(step * STEP)
        feed_temperature, feed, concentration, steam_temperature, steam, condenser, loss = self._conditions(step)

        if (self.cleaning and step in self._campaign.cleaning) or step in self._extra_stop:
            self._throughput = max(0.0, self._throughput - 1 / STOP_STEPS)
            self.scale = max(0.0, self.scale - 1 / DESCALING_STEPS)
            self._trim = 0.0
            self._restarted_at = step * STEP
        else:
            self._throughput = min(1.0, self._throughput + 1 / STOP_STEPS)
            self.scale += (1 - self.scale) / SCALING_STEPS

        steam = steam + self._trim if self.steam_set_point is None else self.steam_set_point
        # The valve's interlock holds steam in proportion to the feed through a stop, whoever sets it.
        steam = min(max(steam, STEAM_RANGE[0]), STEAM_RANGE[1]) * self._throughput
        self._steam += (steam - self._steam) / FLOW_LAG
        self._feed += (feed * self._throughput - self._feed) / FLOW_LAG
        product = self.train.step(
            feed_temperature,
            self._feed / HOUR,
            concentration,
            steam_temperature,
            self._steam / HOUR,
            condenser,
            loss,
            self.scale,
        )
        self._step = step + 1
        at = self._step * STEP
        self._pipe.append(product + self._blending(at))
        truth = self._pipe.popleft()
        self._draw_samples(at, truth, concentration)
        return feed_temperature, self._feed, concentration, steam_temperature, self._steam, truth

    def _draw_samples(self, at: float, product: float, feed: float) -> None:
        has_settled = at > self._restarted_at + NO_SAMPLE_AFTER_STOP
        self._lab.sample(at, product if has_settled else None)
        if self.signals.lab_input:
            self._feed_lab.sample(at, feed if has_settled else None)
        if self.analyser:
            self.analyser.sample(at, product if self.running else None)

    def _hear_from_lab(self, until: float) -> None:
        """Operators answer an assay that is off target, so the history holds feedback as a real one does."""
        for result in self._lab.report_until(until):
            self._reported.append(result)
            error = self.target(result.drawn_at) - result.value
            operators_set_steam = self.steam_set_point is None and self._steady_row is None
            has_settled = result.drawn_at > self._restarted_at + NO_TRIM_AFTER_STOP
            if operators_set_steam and has_settled and abs(error) > OPERATOR_DEADBAND:
                self._trim += round(OPERATOR_GAIN * error, 1)


@dataclass(frozen=True)
class History:
    times: Floats  # (n,)
    tags: dict[str, TagSeries]  # all at `times`
    assays: list[LabResult]  # those reported by the end, in that order
    truth: Floats  # (n,)
    feed_assays: list[LabResult]  # the same as `assays`, for Lin if it is a lab input


def history(days: float, seed: int = 0, start: float = DEFAULT_START, period: float = 60.0) -> History:
    """The plant as its operators run it. For other conditions, set up an `Evaporator` and call `record`."""
    return Evaporator(seed, start).record(days, period)
