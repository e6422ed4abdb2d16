"""Breaks an instrument, the lab or the process, and times how long a wrong value is offered for control.

usage: python -m benchmarks.faults. It exits with 1 on a miss. The evaporator is simulated, and the sensor has the
settings that a backtest takes from the data.
"""

import argparse
import copy
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np

from benchmarks.verdicts import exit_code
from softsensor.core.records import Assay
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.alignment import align
from softsensor.core.signals.readings import Quality
from softsensor.simulator.evaporator import TAGS, history
from softsensor.studies.backtest.replay import Replay
from softsensor.studies.defaults import derive
from softsensor.studies.plant import Plant

DAY = 86400.0
HEALTHY_DAYS, FAULTY_DAYS = 16, 3
NOTICE_MINUTES = 15
MOST_WRONG, LEAST_IN_CONTROL, LEAST_BACK = 0.01, 0.93, 0.85


class Run:
    """One plant's history, replayed up to the onset. A fault alters what comes after, in a copy."""

    def __init__(self, seed):
        recorded = history(HEALTHY_DAYS + FAULTY_DAYS, seed)
        self.readings, self.truth = align(list(recorded.tags.values())), recorded.truth
        self.times = self.readings.times
        self.results = sorted(recorded.assays, key=lambda result: result.drawn_at)
        self.onset = self.times[0] + HEALTHY_DAYS * DAY
        self.spread = float(np.std([result.value for result in self.results]))
        self.known_from = self.onset + 60 * NOTICE_MINUTES
        table = derive([self.times], self.results) | {"inputs": {name: {} for name in TAGS}}
        plant = Plant("trial", SensorSettings.model_validate(table), self.readings, [], ZoneInfo("UTC"))
        self._shown = []
        self._replay = Replay(plant, self._note)
        self._play([result for result in self.results if result.reported_at < self.onset], self.onset - 1)

    def finish(self):
        """For each sample: whether it was OK for control, whether it was wrong too, and whether the plant ran."""
        self.readings.quality[np.isnan(self.readings.values)] = Quality.BAD
        self._play([result for result in self.results if result.reported_at >= self.onset], self.times[-1])
        value, width, ok, runs = np.array(self._shown, dtype=float).T
        return ok > 0, (ok > 0) & (abs(value - self.truth) > width), runs > 0

    def tag(self, name):
        """Its readings before and after the onset. The second can be altered in place."""
        column, first = self.readings.values[:, list(TAGS).index(name)], self.times.searchsorted(self.onset)
        return column[:first], column[first:]

    def change_results(self, count, change):
        first = next(place for place, result in enumerate(self.results) if result.drawn_at >= self.onset)
        self.results[first : first + count] = [
            new for old in self.results[first : first + count] for new in change(old)
        ]

    def shift_product(self, shift, witnesses):
        """No tag shows it. It is known once so many assays have."""
        self.truth = self.truth + shift(self.times)
        self.results = [replace(result, value=result.value + shift(result.drawn_at)) for result in self.results]
        self.known_from = [result.reported_at for result in self.results if shift(result.drawn_at)][witnesses - 1]

    def _play(self, results, until):
        for result in sorted(results, key=lambda result: result.reported_at):
            self._replay.run_until(result.reported_at, with_sample=False)
            number = len(self._replay.driver.outcomes)
            self._replay.report(Assay(number, result.drawn_at, result.reported_at, result.value, "import"))
        self._replay.run_until(until, with_sample=True)

    def _note(self, published):
        for shown in published.predictions:
            width = None if shown.value is None else shown.upper - shown.lower
            self._shown.append((shown.value, width, shown.ok_for_control, shown.status != "out_of_service"))


def frozen(run, tag):
    before, after = run.tag(tag)
    after[:] = before[-1]


def stuck(run, tag):
    before, after = run.tag(tag)
    after[:] = before[-1] + np.random.default_rng(0).normal(0, np.median(abs(np.diff(before))) / 100, len(after))


def saturated(run, tag):
    _, after = run.tag(tag)
    np.minimum(after, after[0], out=after)


def stepped(run, tag):
    _, after = run.tag(tag)
    after *= 0.8


def stepped_in_a_gap(run, tag):
    _, after = run.tag(tag)
    after *= 0.88
    after[:10] = np.nan


def wrong_unit(run, tag):
    _, after = run.tag(tag)
    after *= 1000


def swapped(run, _):
    (_, feed), (_, steam) = run.tag("F1"), run.tag("F2")
    feed[:], steam[:] = steam.copy(), feed.copy()


def minor_tag_lost(run, _):
    run.tag("T2")[1][:] = np.nan


def typo_thrice(run, _):
    def thrice(result):
        typo = replace(result, value=result.value - 4 * run.spread)
        return [replace(typo, drawn_at=typo.drawn_at + late, reported_at=typo.reported_at + late) for late in (0, 2, 4)]

    run.change_results(1, thrice)


def placeholders(run, _):
    run.change_results(3, lambda result: [replace(result, value=0.0)])


def product_steps(run, _):
    run.shift_product(lambda times: 30.0 * (times >= run.onset), witnesses=1)


def product_alternates(run, _):
    def shift(times):
        return 30.0 * ((times >= run.onset) & ((times - run.onset + 7200) // 14400 % 2 == 1))

    run.shift_product(shift, witnesses=2)


LASTING = [frozen, stuck, saturated, wrong_unit, swapped, product_alternates]
LIVED_WITH = [stepped, stepped_in_a_gap, minor_tag_lost, typo_thrice, placeholders, product_steps]


def trial(seed, faults=(*LASTING, *LIVED_WITH)):
    """The healthy share in control; and by fault, the share that was wrong and the share that was back in control."""
    sound = Run(seed)
    usually_ok, usually_wrong, runs = copy.deepcopy(sound).finish()
    healthy = usually_ok[runs & (sound.times > sound.times[0] + HEALTHY_DAYS * DAY / 2)].mean()
    last_day = usually_ok & (sound.times > sound.times[-1] - DAY)
    figures = {}
    for fault in faults:
        run = copy.deepcopy(sound)
        fault(run, ("F2", "F1", "Lin")[seed % 3])
        ok, wrong, _ = run.finish()
        figures[fault] = (wrong & ~usually_wrong)[run.times >= run.known_from].mean(), ok[last_day].mean()
    return healthy, figures


def verdicts(trials):
    means = {fault: np.mean([figures[fault] for _, figures in trials], axis=0) for fault in trials[0][1]}
    for fault, (wrong, back) in means.items():
        print(f"{fault.__name__:20} wrong {wrong:5.1%}" + (f"   back {back:6.1%}" if fault in LIVED_WITH else ""))
    wrong = max(wrong for wrong, _ in means.values())
    healthy = np.mean([healthy for healthy, _ in trials])
    back = min(back for fault, (_, back) in means.items() if fault in LIVED_WITH)
    return [
        (f"OK for control and wrong, worst fault: {wrong:.1%} [{MOST_WRONG:.0%}]", wrong <= MOST_WRONG),
        (f"healthy and in control: {healthy:.1%} [{LEAST_IN_CONTROL:.0%}]", healthy >= LEAST_IN_CONTROL),
        (f"back in control, worst fault: {back:.1%} [{LEAST_BACK:.0%}]", back >= LEAST_BACK),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[21, 22, 23])
    parser.add_argument("--processes", type=int, default=None)
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.processes) as pool:
        return exit_code(verdicts(list(pool.map(trial, arguments.seeds))))


if __name__ == "__main__":
    sys.exit(main())
