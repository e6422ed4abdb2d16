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
from softsensor.simulator.evaporator import OPERATOR_GAIN, STEAM_RANGE, TAGS, TARGET
from softsensor.simulator.lab import LabSettings

# Lambda tuning for the plant's step response: 3.2 g/L per t/h, dead time 13 min, time constant 22 min.
GAIN, RESET = 0.2, 22 * MINUTE
# For control on assays alone: t/h for each g/L of the change in error, and of the error.
LAB_TUNINGS = list(itertools.product((-0.05, 0, 0.025, 0.05, 0.1, 0.15), (0, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.25)))
SETTLING = 2 * 3600.0
# In minutes. The controller's period is well under the dead time, and an open loop needs to be looked at less often.
CONTROL_EVERY, LOOK_EVERY = 4, 20
# So long after `ok_for_control` is true again, the operator returns the loop to automatic.
OPERATOR_DELAY = 15 * MINUTE
OPEN_LOOP_SEEDS = 5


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


def control_on_sensor(seed, days):
    """The loop of the manual: it sheds to manual when `ok_for_control` is false, and an operator returns it."""
    sensed = SensedPlant(seed)
    plant, steam, tally = sensed.plant, Steam(sensed.plant), Tally(sensed.plant)
    not_ok_at = -np.inf
    for _ in range(days * 1440 // CONTROL_EVERY):
        assays, published = len(sensed.assays), sensed.step(CONTROL_EVERY)
        not_ok_at = max([not_ok_at, *(shown.at for shown in published if not shown.ok_for_control)])
        automatic = plant.now - not_ok_at > OPERATOR_DELAY
        steam.act(published[-1].control_value if automatic else None, GAIN, GAIN * CONTROL_EVERY * MINUTE / RESET)
        # In manual, operators answer each lab result and do nothing else.
        if len(sensed.assays) > assays and not automatic:
            steam.act(sensed.assays[-1].value, 0, OPERATOR_GAIN)
        tally.add(plant.truth - TARGET, automatic)
    deviation, automatic = tally.columns
    return rmse(deviation), automatic.mean()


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
    """For a 3% step of the Lin instrument: whether Lin is named before any assay, and the error left after three."""
    sound, faulty = copy.deepcopy(sensed), copy.deepcopy(sensed)
    faulty.plant.miscalibrate("Lin", gain=1.03)
    start, added, flagged = sensed.plant.now, [], False
    while (count := sum(result.drawn_at > start for result in faulty.assays[-5:])) <= 3:
        right, shown = sound.step(LOOK_EVERY)[-1], faulty.step(LOOK_EVERY)[-1]
        flagged |= count == 0 and "Lin stepped" in shown.reason and "Lin stepped" not in right.reason
        if count == 3 and shown.value is not None:
            added.append(shown.value - right.value)
    return flagged, rmse(np.array(added))


def open_loop(seed, days, time_error):
    """The error against the truth, and the share of time with no value; with true draw times, also the Lin trial."""
    sensed = SensedPlant(seed, time_error)
    tally = Tally(sensed.plant)
    for _ in range(days * 1440 // LOOK_EVERY):
        shown = sensed.step(LOOK_EVERY)[-1]
        tally.add(np.nan if shown.value is None else shown.value - sensed.plant.truth)
    errors = tally.columns[0]
    sensed.plant.cleaning = False
    return rmse(errors[~np.isnan(errors)]), np.isnan(errors).mean(), None if time_error else lin_step(sensed)


def closed_loop_verdicts(pool, seeds, days):
    jobs = [(pool.submit(control_on_sensor, seed, days), pool.submit(control_on_assays, seed, days)) for seed in seeds]
    print("seed  on assays  on the sensor  in automatic")
    ratios = []
    for seed, (on_sensor, on_assays) in zip(seeds, jobs, strict=True):
        (ours, automatic), lab = on_sensor.result(), min(on_assays.result())
        print(f"{seed:4} {lab:10.2f} {ours:14.2f} {automatic:13.0%}", flush=True)
        ratios.append(ours / lab)
    return [
        (f"deviation ÷ that of control on assays, mean: {np.mean(ratios):.2f} [0.5]", np.mean(ratios) <= 0.5),
        (f"the same, worst seed: {max(ratios):.2f} [1]", max(ratios) <= 1),
    ]


def open_loop_verdicts(pool, seeds, days):
    jobs = [[pool.submit(open_loop, seed, days, time_error) for time_error in (0.0, 30 * MINUTE)] for seed in seeds]
    print("seed  error  with ±30 min | Lin flagged  left after 3 assays")
    rows = []
    for seed, (exact, wrong_times) in zip(seeds, jobs, strict=True):
        (error, unanswered, (flagged, left)), (late, also_unanswered, _) = exact.result(), wrong_times.result()
        print(f"{seed:4} {error:6.2f} {late:13.2f} | {'yes' if flagged else 'no':>11} {left:20.2f}", flush=True)
        rows.append((flagged or left <= error, error, late, max(unanswered, also_unanswered)))
    caught, errors, lates, unanswered = np.array(rows).T
    # A backtest or a report has only the assays to score against, and their noise adds to both errors.
    growth = np.hypot(rmse(lates), LabSettings.noise) / np.hypot(rmse(errors), LabSettings.noise) - 1
    print(f"Against the true concentration, wrong draw times add {rmse(lates) / rmse(errors) - 1:.0%} to the error.")
    return [
        (f"Lin step flagged, or within the usual error: {caught.sum():.0f} of {len(rows)} [all]", caught.all()),
        (f"draw times wrong by up to ±30 minutes, error against assays: +{growth:.0%} [under 25%]", growth < 0.25),
        (f"time with no value while the plant runs: {max(unanswered):.1%} [under 1%]", max(unanswered) < 0.01),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=15, choices=range(2, 31), metavar="2..30")
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(1, 11)))
    parser.add_argument("--processes", type=int, default=None)
    arguments = parser.parse_args()
    print(f"Simulated evaporator, {arguments.days} days for each seed. Deviations and errors are RMS, in g/L.")
    with ProcessPoolExecutor(arguments.processes) as pool:
        verdicts = closed_loop_verdicts(pool, arguments.seeds, arguments.days)
        verdicts += open_loop_verdicts(pool, arguments.seeds[:OPEN_LOOP_SEEDS], arguments.days)
    return exit_code(verdicts)


if __name__ == "__main__":
    sys.exit(main())
