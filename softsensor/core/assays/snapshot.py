"""A sensor's assays and plant events, and the training data that follows from them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf

import numpy as np

from softsensor.core.assays.replicates import as_one, group_replicates, outvoted
from softsensor.core.grades.tag import GradeTag
from softsensor.core.records import Assay, AssayOutcome, PlantEvent, Window
from softsensor.core.settings import GRADE, SensorSettings
from softsensor.core.signals import plant_events
from softsensor.core.signals.analyser_log import AnalyserResults
from softsensor.core.signals.derived.lab import AsReported, LabInputs, LabValues
from softsensor.core.signals.detectors.jumps import Jump
from softsensor.core.signals.detectors.stops import Stop
from softsensor.core.signals.history import PlausibleRanges, project, remove_offsets
from softsensor.core.signals.inputs import complete_windows, discard_implausible
from softsensor.core.times import CLOCK_SLACK
from softsensor.model.dataset import WINDOW_STEPS, Dataset
from softsensor.numerics.types import ALL, Bools, Floats

_NO_TAGS = "no tags are stored for its draw time"
_IN_THE_FUTURE = "its draw time is in the future, so the clock was wrong when it was stored; correct its time"
_OUTVOTED = "it is far from the other results of the same sample; correct it or retract it"
_NO_GRADE = "the grade at its draw time is not known; import the history of the grade's tag"
_IN_TRANSITION = "it was drawn during a change of grade"
# So many results that were all drawn before the first report are a backlog.
_BACKLOG = 10


@dataclass(frozen=True)
class Selection:
    """The samples that a model may learn from, and why the other assays are left out."""

    data: Dataset
    ids: tuple[tuple[int, ...], ...]  # the assays behind each row of the data: one, or several replicates
    outcomes: dict[int, AssayOutcome]  # of every assay, before the model has judged any
    paired: int  # rows that have tags

    def digest(self, without: frozenset[int] = frozenset()) -> str:
        """Changes when, and only when, the rows do."""
        rows = np.array([ids[0] not in without for ids in self.ids], dtype=bool) if without else ALL
        data = self.data
        parts = [data.drawn_at, data.values, data.forced, data.windows]
        if data.grades is not None:
            parts.append(data.grades)
        digest = hashlib.sha256()
        for part in parts:
            digest.update(np.ascontiguousarray(part[rows]).data)
        return digest.hexdigest()


@dataclass(frozen=True)
class TrainingSnapshot:
    """A copy that can be worked on away from the loop."""

    settings: SensorSettings
    entries: tuple[tuple[Assay, Window], ...]
    events: tuple[PlantEvent, ...]
    stops: tuple[Stop, ...]
    jumps: tuple[Jump, ...] = ()
    now: float = inf
    plausible: PlausibleRanges = field(default_factory=dict)
    offsets: tuple[Jump, ...] = ()  # the jumps that assays have shown to be an instrument's
    lab_inputs: LabInputs = field(default_factory=dict)
    # For a study that scores on these rows. Each lab input is then as a display showed it, and not placed at its draw.
    lab_as_reported: bool = False
    analyser_results: AnalyserResults = field(default_factory=AnalyserResults)

    def select(self, inputs: tuple[str, ...], step: float) -> Selection:
        assays = _spread_backlog([assay for assay, _ in self.entries])
        drawn_at = np.array([assay.drawn_at for assay in assays])
        cells, in_stop = self.as_seen([window for _, window in self.entries], drawn_at, inputs, step)
        has_tags = np.asarray(~np.isnan(cells).all(axis=(1, 2)))
        grades = self.grades_of([window for _, window in self.entries], step)
        outcomes = self._outcomes(assays, drawn_at, has_tags, in_stop, grades)

        usable = [place for place, outcome in enumerate(outcomes) if outcome.state == "taken"]
        groups = _samples(assays, usable, step, outcomes)
        rows = [(as_one([assays[place] for place in group]), group) for group in groups]
        rows.sort(key=lambda row: (row[0].reported_at, row[0].drawn_at))
        samples = [sample for sample, _ in rows]
        groups = [group for _, group in rows]
        firsts = np.array([group[0] for group in groups], dtype=np.intp)
        data = Dataset(
            drawn_at=drawn_at[firsts],
            reported_at=np.array([sample.reported_at for sample in samples]),
            values=np.array([sample.value for sample in samples]),
            windows=cells[firsts],
            forced=np.array([sample.decision == "forced" for sample in samples], dtype=bool),
            breaks=plant_events.breaks(self.events, self.stops, self.settings),
            step=step,
            # A result that was entered twice is no second measurement.
            replicates=np.array([len({assays[place].value for place in group}) for group in groups], dtype=np.intp),
            grades=grades.latest[firsts] if grades else None,
        )
        ids = tuple([tuple([assays[place].id for place in group]) for group in groups])
        by_id = {assay.id: outcome for assay, outcome in zip(assays, outcomes, strict=True)}
        return Selection(data, ids, by_id, int(has_tags[firsts].sum()))

    def as_seen(self, windows: list[Window], at: Floats, inputs: tuple[str, ...], step: float) -> tuple[Floats, Bools]:
        """Stored windows as a model sees them, (n, ages, inputs), and their rows that are in a stop, (n, ages)."""
        names = tuple(dict.fromkeys((*inputs, *self.settings.signals)))
        cells = np.array([project(window, names, step) for window in windows], dtype=float)
        cells = cells.reshape(len(windows), WINDOW_STEPS + 1, len(names))
        lab: Mapping[str, LabValues] = self.lab_inputs
        if self.lab_as_reported:
            lab = {name: AsReported(series) for name, series in self.lab_inputs.items()}
        in_stop = complete_windows(self.settings, lab, self.events, self.stops, names, step, at, cells)
        remove_offsets(cells, names, step, at, self.offsets)
        discard_implausible(self.settings, names, cells, self.plausible)
        return np.ascontiguousarray(cells[..., : len(inputs)]), in_stop

    def grades_of(self, windows: list[Window], step: float) -> GradeTag | None:
        if self.settings.grade is None:
            return None
        cells = np.array([project(window, (GRADE,), step) for window in windows], dtype=float)
        return GradeTag.of(Window((GRADE,), step, cells.reshape(len(windows), WINDOW_STEPS + 1, 1)), self.settings)

    def _outcomes(
        self, assays: list[Assay], drawn_at: Floats, has_tags: Bools, in_stop: Bools, grades: GradeTag | None
    ) -> list[AssayOutcome]:
        excluded = np.zeros(len(assays), dtype=bool)
        for event in self.events:
            if event.kind == "excluded":
                excluded |= plant_events.during(event, drawn_at)
        forced = np.array([assay.decision == "forced" for assay in assays], dtype=bool)
        retracted = np.array([assay.decision == "retracted" for assay in assays], dtype=bool)
        unsettled = in_stop[:, 0] | (in_stop.mean(axis=1) > 0.5)
        lacks_a_grade = ~grades.is_known if grades else np.zeros(len(assays), dtype=bool)
        in_transition = grades.has_changed if grades else np.zeros(len(assays), dtype=bool)
        # Later rules outrank earlier ones.
        rules = [
            (~has_tags, AssayOutcome("taken", f"{_NO_TAGS}, so it only corrects the bias")),
            (in_transition & ~forced, AssayOutcome("unused", _IN_TRANSITION)),
            (lacks_a_grade, AssayOutcome("unused", _NO_GRADE)),
            (drawn_at < drawn_at[has_tags].min(initial=inf), AssayOutcome("unused", _NO_TAGS)),
            (unsettled & ~forced, AssayOutcome("unused", "it was drawn during a stop or just after one")),
            (excluded & ~forced, AssayOutcome("unused", "it was drawn in an excluded period")),
            (drawn_at > self.now + CLOCK_SLACK, AssayOutcome("unused", _IN_THE_FUTURE)),
            (retracted, AssayOutcome("retracted")),
        ]
        outcomes = [AssayOutcome("taken")] * len(assays)
        for applies, outcome in rules:
            for place in np.flatnonzero(applies).tolist():
                outcomes[place] = outcome
        return outcomes

    def first_future_draw(self) -> float:
        """Of the assays that are set aside because their draw times lie ahead; infinite if there is none."""
        draws = (assay.drawn_at for assay, _ in self.entries if assay.decision != "retracted")
        return min((at for at in draws if at > self.now + CLOCK_SLACK), default=inf)


def _samples(assays: list[Assay], usable: list[int], step: float, outcomes: list[AssayOutcome]) -> list[list[int]]:
    """The places of each sample's assays. A replicate that the others outvote is left out, and its outcome says so."""
    groups = [[usable[row] for row in group] for group in group_replicates([assays[place] for place in usable], step)]
    if len(groups) == len(usable):
        return groups
    low, high = np.percentile([assays[place].value for place in usable], [25, 75])
    for group in groups:
        for place, is_out in zip(
            list(group), outvoted([assays[place].value for place in group], high - low), strict=True
        ):
            if is_out and assays[place].decision != "forced":
                group.remove(place)
                outcomes[place] = AssayOutcome("held", _OUTVOTED)
    return groups


def _spread_backlog(assays: list[Assay]) -> list[Assay]:
    """Old results that were loaded in one go count as reported in their own time, at the quickest one's turnaround.

    A model is tuned on how well earlier reports foretell each assay, and as they stand these have no earlier reports.
    """
    first_report = min((assay.reported_at for assay in assays), default=0.0)
    turnarounds = [assay.reported_at - assay.drawn_at for assay in assays if assay.drawn_at < first_report]
    if len(turnarounds) < _BACKLOG:
        return assays
    quickest = min(turnarounds)
    return [
        replace(assay, reported_at=assay.drawn_at + quickest) if assay.drawn_at < first_report else assay
        for assay in assays
    ]
