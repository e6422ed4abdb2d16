"""Three trials on the simulated evaporator: python -m benchmarks.closed_loop. It exits with 1 on a miss."""

import argparse
import copy
import itertools
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.sensed_plant import DAY, MINUTE, SensedPlant, commissioned_plant
from benchmarks.verdicts import exit_code
from softsensor.core.output.scores import rmse
from softsensor.core.records import Status
from softsensor.simulator.evaporator import OPERATOR_GAIN, STEAM_RANGE, TAGS, TARGET
from softsensor.simulator.lab import LabSettings

# Lambda tuning for the plant's step response: 3.2 g/L per t/h, dead time 13 min, time constant 22 min.
GAIN, RESET = 0.2, 22 * MINUTE
# For control on assays alone: t/h for each g/L of the change in error, and of the error.
LAB_TUNINGS = list(itertools.product((-0.05, 0, 0.025, 0.05, 0.1, 0.15), (0, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.25)))
SETTLING = 2 * 3600.0
LOOK_EVERY = 10  # minutes, where no controller needs each sample


class Steam:
    """A PI controller in velocity form, so that it neither winds up nor bumps when it returns from manual."""

    def __init__(self, plant):
        self._plant, self._error = plant, None
        plant.steam_set_point = float(plant.read()[list(TAGS).index("F2")]) if plant.running else 41.0

    def act(self, value, proportional, integral):
        """With no value it sheds to manual, and the steam stays."""
        error = None if value is None else TARGET - value
        if error is not None:
            move = proportional * (error - (error if self._error is None else self._error)) + integral * error
            self._plant.steam_set_point = min(max(self._plant.steam_set_point + move, STEAM_RANGE[0]), STEAM_RANGE[1])
        self._error = error


class Tally:
    """Collects figures while the plant makes product: not in a stop, nor just after one."""

    def __init__(self, plant):
        self._plant, self._stopped_at, self.rows = plant, -np.inf, []

    def add(self, *figures):
        if not self._plant.running:
            self._stopped_at = self._plant.now
        elif self._plant.now - self._stopped_at > SETTLING:
            self.rows.append(figures)

    @property
    def columns(self):
        return np.array(self.rows, dtype=float).T


def control_on_sensor(seed, days, sheds):
    """It follows the written value while there is one; or, if it `sheds`, only while `ok_for_control` is true."""
    sensed = SensedPlant(seed)
    plant, steam, tally = sensed.plant, Steam(sensed.plant), Tally(sensed.plant)
    for minute in range(days * 1440):
        assays, shown = len(sensed.assays), sensed.step()
        automatic = shown.ok_for_control if sheds else shown.status in (Status.GOOD, Status.UNCERTAIN)
        steam.act(shown.control_value if automatic else None, GAIN, GAIN * MINUTE / RESET)
        # In manual, operators answer each lab result and do nothing else.
        if len(sensed.assays) > assays and not automatic:
            steam.act(sensed.assays[-1].value, 0, OPERATOR_GAIN)
        tally.add(minute // 1440, plant.truth - TARGET, shown.ok_for_control)
    day, deviation, ok = tally.columns
    return rmse(deviation), max(rmse(deviation[day == number]) for number in np.unique(day)), ok.mean()


def control_on_assays(seed, days):
    """The RMS deviation under each tuning."""
    commissioned, deviations = commissioned_plant(seed)[0], []
    for tuning in LAB_TUNINGS:
        plant = copy.deepcopy(commissioned)
        steam, tally = Steam(plant), Tally(plant)
        for at in plant.now + np.arange(0, days * DAY, 5 * MINUTE):
            plant.step_to(float(at))
            for result in plant.take_assays():
                steam.act(result.value, *tuning)
            tally.add(plant.truth - TARGET)
        deviations.append(rmse(tally.columns[0]))
    return deviations


def lin_step(sensed):
    """What a 3% step of the Lin instrument adds to the estimate: at most, and after three assays; and if flagged."""
    sound, faulty = copy.deepcopy(sensed), copy.deepcopy(sensed)
    faulty.plant.miscalibrate("Lin", gain=1.03)
    start, added, flagged = sensed.plant.now, {count: [] for count in range(5)}, False
    while not added[4]:
        right, shown = sound.step(LOOK_EVERY), faulty.step(LOOK_EVERY)
        count = sum(result.drawn_at > start for result in faulty.assays[-5:])
        if shown.value is not None:
            added[min(count, 4)].append(shown.value - right.value)
        flagged |= count <= 3 and right.status is Status.GOOD and shown.status is not Status.GOOD
    return max(abs(shift) for shift in added[0] + added[1]), rmse(np.array(added[3])), flagged


def open_loop(seed, days, time_error):
    """The error against the true concentration; and, with true draw times, the Lin trial from the last day."""
    sensed = SensedPlant(seed, time_error)
    tally = Tally(sensed.plant)
    for _ in range(days * 1440 // LOOK_EVERY):
        shown = sensed.step(LOOK_EVERY)
        tally.add(np.nan if shown.value is None else shown.value - sensed.plant.truth)
    errors = tally.columns[0]
    sensed.plant.cleaning = False
    return rmse(errors[~np.isnan(errors)]), None if time_error else lin_step(sensed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=30, choices=range(2, 31), metavar="2..30")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--processes", type=int, default=None)
    arguments = parser.parse_args()
    trials = [(control_on_sensor, False), (control_on_sensor, True), (control_on_assays,)]
    trials += [(open_loop, 0.0), (open_loop, 30 * MINUTE)]
    print(f"Simulated evaporator, {arguments.days} days for each seed. Deviations and errors are RMS, in g/L.")
    print("seed    lab   ours  worst day  shedding  ok |  error  ±30 min | Lin shift  after 3  flagged")
    rows = []
    with ProcessPoolExecutor(arguments.processes) as pool:
        jobs = {s: [pool.submit(run, s, arguments.days, *more) for run, *more in trials] for s in arguments.seeds}
        for seed, futures in jobs.items():
            following, shedding, on_lab, (error, lin), (late, _) = (future.result() for future in futures)
            (ours, worst_day, _), (shed, _, ok), lab, (shift, left, flagged) = following, shedding, min(on_lab), lin
            print(
                f"{seed:4} {lab:6.2f} {ours:6.2f} {worst_day:10.2f} {shed:8.2f} {ok:4.0%} |"
                f" {error:6.2f} {late:8.2f} | {shift:9.2f} {left:8.2f}  {'yes' if flagged else 'no'}",
                flush=True,
            )
            rows.append((ours / lab, worst_day / lab, flagged or left <= error, error, late))
    ratios, worst_days, caught, errors, lates = np.array(rows).T
    growth = rmse(lates) / rmse(errors) - 1
    # A backtest or a report has only the assays to score against, and their noise adds to both errors.
    as_scored = np.hypot(rmse(lates), LabSettings.noise) / np.hypot(rmse(errors), LabSettings.noise) - 1
    print(f"Against assays, wrong draw times would add {as_scored:.0%} to the error.")
    return exit_code(
        [
            (f"deviation ÷ that of control on assays, worst seed: {max(ratios):.2f} [0.5]", max(ratios) <= 0.5),
            (f"stable throughout, worst day ÷ the same: {max(worst_days):.2f} [1]", max(worst_days) <= 1),
            (f"Lin step flagged, or within the usual error: {caught.sum():.0f} of {len(rows)} [all]", caught.all()),
            (f"draw times wrong by up to ±30 minutes: the true error grows by {growth:.0%} [under 25%]", growth < 0.25),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
