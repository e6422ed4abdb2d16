"""Splits a plant's assays into earlier ones to learn from, and later ones that only judge."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from softsensor.core.assays.intake import check_result
from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.lifecycle.retune import training_options
from softsensor.core.output.scores import last_lab_value
from softsensor.core.records import Assay
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import cut_window, window_step
from softsensor.core.signals.readings import Readings
from softsensor.core.signals.watch import InputWatch
from softsensor.errors import UserError
from softsensor.model import Dataset, Fit, fit, train
from softsensor.model.features.grades import offsets_of, on_one_level
from softsensor.numerics.scaling import Fences
from softsensor.numerics.types import Floats, Ints, Progress
from softsensor.studies.plant import Plant

LATER_SHARE = 0.3
# With fewer, the later ones are too few to judge by. More take time, and the oldest say little about today.
FEWEST_ASSAYS = 30
MOST_ASSAYS = 1200
# One slipped decimal point would swamp every method's RMSE. No model judges it, so that none is favoured.
_TYPO_FENCES = Fences(tail=0.05, widths=4.0)


@dataclass(frozen=True)
class Lssvm:
    """The product's model, tuned and fitted on the earlier assays."""

    fitted: Fit
    corrected: Floats  # its estimate of each later assay, when the assays reported by then have corrected it


@dataclass(frozen=True)
class Holdout:
    settings: SensorSettings
    data: Dataset
    earlier: Ints  # rows in order of draw, all reported before the first later one was drawn
    later: Ints
    typos: tuple[float, ...] = ()  # later assays that are not in the data
    grade_offsets: dict[str, float] = field(default_factory=dict)  # taken out of the assays, by the grade's name

    def notes(self) -> list[str]:
        values = ", ".join(f"{value:g}" for value in self.typos)
        notes = [f"Not scored, as they look mistyped: {values}."] if values else []
        if offsets := ", ".join(f"{offset:+.4g} for {name!r}" for name, offset in self.grade_offsets.items()):
            notes.append(f"All grades were put on one level. To get the product, add {offsets}.")
        return notes

    def last_lab_values(self) -> Floats:
        return self.data.values[last_lab_value(self.data.drawn_at, self.data.reported_at)[self.later]]

    def with_inputs(self, columns: Sequence[int]) -> "Holdout":
        inputs = list(self.settings.inputs.items())
        settings = self.settings.model_copy(update={"inputs": dict(inputs[column] for column in columns)})
        return replace(self, settings=settings, data=replace(self.data, windows=self.data.windows[:, :, columns]))

    def lssvm(self, progress: Progress) -> Lssvm:
        earlier = np.sort(self.earlier)
        training = train(self.data[earlier], training_options(self.settings), progress=progress)
        kept = earlier[training.keep]
        rows = np.union1d(kept, np.arange(earlier[-1] + 1, len(self.data.values)))
        corrected = fit(training.hyperparameters, self.data[rows]).forward[rows.searchsorted(self.later)]
        return Lssvm(fit(training.hyperparameters, self.data[kept]), corrected)


def hold_out(plant: Plant, progress: Progress) -> Holdout:
    data = _paired(plant, progress)
    rows = _rows_with_tags(data, len(plant.results))
    earlier, later = _split(data, rows)
    if data.grades is not None:
        data = _on_the_earlier_level(data, earlier)
        of_new_grades = np.isnan(data.values)
        if of_new_grades[later].all():
            raise UserError("the later assays are all of grades that the earlier ones lack; export a longer period")
        rows = rows[~of_new_grades[rows]]
        later = later[~of_new_grades[later]]
    if np.ptp(data.values[earlier]) == 0:
        raise UserError(
            f"the earlier assays are all {data.values[earlier[0]]:g}, so there is nothing to learn; "
            "name the right column with --assay-column, or export a period in which the product varies"
        )
    typos = later[_TYPO_FENCES.far_out(data.values[rows])[-len(later) :]]
    kept = np.setdiff1d(np.flatnonzero(np.isfinite(data.values)), typos)
    earlier = kept.searchsorted(earlier)
    later = kept.searchsorted(later[~np.isin(later, typos)])
    offsets = {plant.grade_names.get(grade, f"{grade:.15g}"): size for grade, size in data.grade_offsets.items()}
    return Holdout(plant.settings, data[kept], earlier, later, tuple(data.values[typos].tolist()), offsets)


def _rows_with_tags(data: Dataset, results: int) -> Ints:
    """In order of draw. `results` is how many the lab's files held."""
    rows = np.argsort(data.drawn_at, kind="stable")
    rows = rows[~np.isnan(data.windows[rows]).all(axis=(1, 2))]
    if len(rows) < FEWEST_ASSAYS:
        raise UserError(
            f"only {len(rows)} of the {results} assays are usable and have tags at their draw time, "
            f"and {FEWEST_ASSAYS} are needed; export a longer period from both, and check the time zone"
        )
    return rows


def _split(data: Dataset, rows: Ints) -> tuple[Ints, Ints]:
    """The earlier rows and the later. An assay that was still at the lab when the later ones began is in neither."""
    earlier, later = np.split(rows, [round((1 - LATER_SHARE) * len(rows))])
    earlier = earlier[data.reported_at[earlier] < data.drawn_at[later[0]]]
    if len(earlier) < FEWEST_ASSAYS // 2:
        raise UserError(
            f"only {len(earlier)} assays had been reported when the last {LATER_SHARE:.0%} began to be drawn; "
            "check the report times or --turnaround, or export a longer period"
        )
    return earlier, later


def _on_the_earlier_level(data: Dataset, earlier: Ints) -> Dataset:
    """With each grade's level, as the earlier assays show it, taken out. A grade that they lack has NaN for values."""
    assert data.grades is not None
    offsets = on_one_level(data[earlier]).grade_offsets
    values = np.where(np.isin(data.grades, list(offsets)), data.values - offsets_of(data.grades, offsets), np.nan)
    return replace(data, values=values, grades=None, grade_offsets=offsets)


def _paired(plant: Plant, progress: Progress) -> Dataset:
    """Each assay with the tags before its draw, screened as the engine would have by then."""
    settings = plant.settings
    raw = plant.readings
    watch = InputWatch(settings)
    screened = Readings(raw.times, raw.values, raw.quality.copy())
    results = [result for result in plant.results if result.drawn_at <= raw.times[-1] + settings.lag_range]
    results = results[-MOST_ASSAYS:]
    entries = []
    seen = 0
    for index, result in enumerate(results):
        progress(index / len(results), f"assay {index + 1} of {len(results)}")
        arrived = int(raw.times.searchsorted(result.drawn_at, side="right"))
        screened.quality[seen:arrived] = watch.screen(raw[seen:arrived]).quality
        seen = arrived
        reported_at = result.reported_at or result.drawn_at
        with suppress(UserError):
            check_result(result, settings, reported_at)
            assay = Assay(index, result.drawn_at, reported_at, result.value, "import", result.sample_id)
            entries.append((assay, cut_window(settings, screened, result.drawn_at, watch.stale_after)))
    snapshot = TrainingSnapshot(
        settings,
        tuple(entries),
        tuple(plant.events),
        tuple(watch.stops),
        lab_inputs=plant.lab_inputs,
        lab_as_reported=True,
    )
    return snapshot.select(tuple(settings.inputs), window_step(settings)).data
