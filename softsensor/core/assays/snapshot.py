"""A sensor's assays and plant events, and the training data that follows from them."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from softsensor.core.records import Assay, AssayOutcome, PlantEvent, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals import plant_events as events
from softsensor.core.signals.history import project
from softsensor.core.signals.jumps import Jump
from softsensor.model.dataset import WINDOW_STEPS, Dataset

_NO_TAGS = "no tags are stored for its draw time"
_BACKLOG = 10


@dataclass(frozen=True)
class Selection:
    """The assays that a model may learn from, and why the others are left out."""

    data: Dataset
    ids: tuple[int, ...]  # of the rows of data
    outcomes: dict[int, AssayOutcome]  # of every assay, before the model has judged any
    paired: int  # rows that have tags

    def digest(self, without: frozenset[int] = frozenset()) -> str:
        """Changes when, and only when, the rows do."""
        rows = np.array([assay_id not in without for assay_id in self.ids], dtype=bool)
        data = self.data
        parts = (data.drawn_at, data.values, data.forced, data.windows)
        return hashlib.sha256(b"".join(part[rows].tobytes() for part in parts)).hexdigest()


@dataclass(frozen=True)
class TrainingSnapshot:
    """A copy that can be worked on away from the loop."""

    settings: SensorSettings
    entries: tuple[tuple[Assay, Window], ...]
    events: tuple[PlantEvent, ...]
    stops: tuple[float, ...]
    jumps: tuple[Jump, ...] = ()

    def select(self, inputs: tuple[str, ...], step: float) -> Selection:
        entries = sorted(_spread_backlog(self.entries), key=lambda entry: (entry[0].reported_at, entry[0].drawn_at))
        assays = [assay for assay, _ in entries]
        drawn_at = np.array([assay.drawn_at for assay in assays])
        cells = np.array([project(window, inputs, step) for _, window in entries], dtype=float)
        cells = cells.reshape(len(assays), WINDOW_STEPS + 1, len(inputs))
        in_stop = events.apply_events(self.events, self.settings, inputs, step, drawn_at, cells)
        has_tags = ~np.isnan(cells).all(axis=(1, 2))
        excluded = np.zeros(len(assays), dtype=bool)
        for event in self.events:
            if event.kind == "excluded":
                excluded |= events.during(event, drawn_at)
        forced = np.array([assay.decision == "forced" for assay in assays], dtype=bool)
        retracted = np.array([assay.decision == "retracted" for assay in assays], dtype=bool)
        unsettled = in_stop[:, 0] | (in_stop.mean(axis=1) > 0.5)
        # Later entries outrank earlier ones.
        rules = [
            (~has_tags, AssayOutcome("taken", f"{_NO_TAGS}, so it only corrects the bias")),
            (drawn_at < drawn_at[has_tags].min(initial=np.inf), AssayOutcome("unused", _NO_TAGS)),
            (unsettled & ~forced, AssayOutcome("unused", "it was drawn during a stop or just after one")),
            (excluded & ~forced, AssayOutcome("unused", "it was drawn in an excluded period")),
            (retracted, AssayOutcome("retracted")),
        ]
        outcomes = dict.fromkeys((assay.id for assay in assays), AssayOutcome("taken"))
        for applies, outcome in rules:
            outcomes.update((assays[row].id, outcome) for row in np.flatnonzero(applies))
        used = np.array([outcome.state == "taken" for outcome in outcomes.values()], dtype=bool)
        data = Dataset(
            drawn_at=drawn_at[used],
            reported_at=np.array([assay.reported_at for assay in assays])[used],
            values=np.array([assay.value for assay in assays])[used],
            windows=cells[used],
            forced=forced[used],
            breaks=events.breaks(self.events, self.stops),
            step=step,
        )
        ids = tuple(assays[row].id for row in np.flatnonzero(used))
        return Selection(data, ids, outcomes, int((used & has_tags).sum()))


def _spread_backlog(entries: tuple[tuple[Assay, Window], ...]) -> list[tuple[Assay, Window]]:
    """Old results that were loaded in one go count as reported in their own time, at the quickest one's turnaround.

    A model is tuned on how well earlier reports foretell each assay, and as they stand these have no earlier reports.
    """
    first_report = min((assay.reported_at for assay, _ in entries), default=0.0)
    turnarounds = [assay.reported_at - assay.drawn_at for assay, _ in entries if assay.drawn_at < first_report]
    if len(turnarounds) < _BACKLOG:
        return list(entries)
    quickest = min(turnarounds)
    return [
        (replace(assay, reported_at=assay.drawn_at + quickest) if assay.drawn_at < first_report else assay, window)
        for assay, window in entries
    ]
