"""`softsensor.backtest`: the command's backtest, with frames in and frames out."""

from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from threadpoolctl import threadpool_limits

from softsensor.adapters.files import ReadOptions
from softsensor.config.history import HistorySettings
from softsensor.core.records import Prediction
from softsensor.core.times import parse_duration
from softsensor.errors import UserError
from softsensor.notebook.sensor import Sensor
from softsensor.notebook.tables import File, Table, as_files, as_times, published_frame
from softsensor.numerics.types import Progress, no_progress
from softsensor.studies.backtest import replay
from softsensor.studies.backtest.scoring import Scores, score, verdict, why_unscored
from softsensor.studies.data.choosing import DataChoice
from softsensor.studies.data.screening import in_words
from softsensor.studies.loading import Sources, load_plant
from softsensor.studies.plant import Plant

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_READ_OPTIONS = {option.name for option in fields(ReadOptions)}


class BacktestResult:
    """`notes` say what was read, and what was left out."""

    def __init__(self, plant: Plant, result: replay.Backtest, published: list[Prediction], notes: list[str]) -> None:
        scores = score(result)
        if scores is None:
            raise UserError(f"no assay could be scored: {why_unscored(result)}")
        self._plant = plant
        self._result = result
        self._scores: Scores = scores
        self._published = published
        self.notes = notes

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each assay, predicted at its draw, as in the command's `--predictions`."""
        frame = pd.DataFrame([draw.row for draw in self._result.draws], columns=replay.DRAW_COLUMNS)
        frame["sampled_at"] = as_times(frame["sampled_at"])
        return frame

    @cached_property
    def published(self) -> pd.DataFrame:
        """A row for each sample, indexed by time, as in the command's `--published`."""
        return published_frame(self._published)

    @property
    def scores(self) -> "pd.Series[float]":
        """The RMSE beside two baselines', the share that the 90% interval held, and the share of time in control."""
        scores = self._scores
        return pd.Series(
            {
                "rmse": scores.ours,
                "last_lab_rmse": scores.last_lab,
                "linear_rmse": scores.linear,
                "coverage": scores.coverage,
                "ok_for_control": self._result.control_time.share,
                "assays_scored": scores.scored.sum(),
            }
        )

    @property
    def conclusion(self) -> str:
        return verdict(self._plant, self._result, self._scores)

    @cached_property
    def sensor(self) -> Sensor:
        """As it stood at the end."""
        return Sensor(self._result.engine.portable(self._plant.sensor, self._plant.zone.key, simulated=False))

    def plot(self) -> "Figure":
        """The assays, with the predictions at their draws and their intervals, as a Plotly figure."""
        from plotly.graph_objects import Figure, Scatter

        rows, settings = self.predictions, self._plant.settings
        times = rows["sampled_at"].dt.tz_convert(self._plant.zone)
        above, below = rows["upper"] - rows["prediction"], rows["prediction"] - rows["lower"]
        bars = {"array": above, "arrayminus": below, "color": "#aab3bb", "width": 0}
        figure = Figure(
            [
                Scatter(name="Prediction, with its 90% interval", x=times, y=rows["prediction"], error_y=bars),
                Scatter(name="Assay", x=times, y=rows["assay"], mode="markers", marker={"color": "#22282e", "size": 5}),
            ],
            layout={"template": "plotly_white", "yaxis_title": settings.unit, "legend_orientation": "h"},
        )
        spec = settings.spec_of(None)
        for limit in (spec.low, spec.high) if spec else ():
            if limit is not None:
                figure.add_hline(limit, line_dash="dot", line_color="#b4530a")
        return figure

    def __repr__(self) -> str:
        return f"<Backtest: RMSE {self._scores.ours:.4g} over {self._scores.scored.sum()} assays. {self.conclusion}>"


def _data_choice(settings: dict[str, Any]) -> DataChoice:
    """Takes its keys out of `settings`."""

    def texts(key: str) -> tuple[str, ...]:
        given = settings.pop(key, ())
        return (given,) if isinstance(given, str) else tuple(given)

    start, end = (str(settings.pop(key, "")) for key in ("start", "end"))
    history = HistorySettings(start=start, end=end, exclude=texts("exclude"))
    return DataChoice(history, texts("keep"), texts("drop"), texts("lab_inputs"), texts("online"))


def backtest(
    tags: Table,
    assays: Table,
    *,
    config: File | None = None,
    sensor: str = "",
    assay_column: str = "",
    progress: Progress = no_progress,
    **settings: Any,
) -> BacktestResult:
    """Replays history through the daemon's engine, in the order in which it arrived.

    `tags` is a frame indexed by time. `assays` is one with `sampled_at`, `value` and, if known, `reported_at`. Either
    may be a path or a list of paths instead. `settings` are keys of a sensor's table in the config file, such as
    `spec=[230, 250]` or `lag_range="2h"`, and options for reading, such as `timezone` and `turnaround`. What is not
    given comes from `config`, or else from the data. `start`, `end`, `exclude`, `keep`, `drop`, `lab_inputs` and
    `online` choose the data, as the command's options do.
    """
    reading = {name: settings.pop(name) for name in _READ_OPTIONS & settings.keys()}
    if isinstance(turnaround := reading.get("turnaround"), str):
        try:
            reading["turnaround"] = parse_duration(turnaround)
        except ValueError as error:
            raise UserError(f"turnaround: {error}") from None
    choice = _data_choice(settings)
    notes: list[str] = []
    with as_files(tags, "tags") as tag_files, as_files(assays, "assays") as assay_files:
        config_file = Path(config) if config else None
        sources = Sources(tag_files, assay_files, config_file, sensor, assay_column, reading, settings, choice)
        plant, _ = load_plant(sources, notes.append)
    notes += in_words(plant.findings)
    published: list[Prediction] = []
    # The matrices are small, so more threads only wait for each other.
    with threadpool_limits(1):
        result = replay.backtest(plant, progress, lambda batch: published.extend(batch.predictions))
        return BacktestResult(plant, result, published, notes)
