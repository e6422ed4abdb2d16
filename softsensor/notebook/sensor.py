"""A trained sensor in Python. It is the daemon's engine with one model and its assays, and it learns no further."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from softsensor.adapters.files import ReadOptions, read_tags
from softsensor.adapters.store.formats.sensor_file import read_sensor, write_sensor
from softsensor.core import events
from softsensor.core.advice.explain import Moment, explain_with
from softsensor.core.advice.moves import Move
from softsensor.core.advice.present import Present
from softsensor.core.advice.whatif import what_if
from softsensor.core.engine import EngineState
from softsensor.core.lifecycle.portable import PortableSensor
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.records import Prediction
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import cut_window
from softsensor.core.signals.readings import Readings
from softsensor.core.signals.tracker import InputTracker
from softsensor.core.signals.watch import InputWatch
from softsensor.errors import DeclinedError
from softsensor.notebook.tables import File, Table, Time, as_files, as_seconds, published_frame
from softsensor.studies.backtest.driver import OfflineDriver
from softsensor.studies.backtest.replay import sample_period
from softsensor.studies.plant import input_readings


class Sensor:
    """Get one from `softsensor.backtest(...).sensor`, or from `Sensor.load`.

    Each method takes tags as `softsensor.backtest` does. They should begin one `lag_range` before the first time that
    matters. The sensor knows all of its assays, so for a time before the last of them it is not a fair test.
    """

    def __init__(self, portable: PortableSensor) -> None:
        self._portable = portable
        self._zone = ZoneInfo(portable.timezone)

    @classmethod
    def load(cls, path: File) -> Self:
        """From `save`, or from `softsensor model export`."""
        return cls(read_sensor(Path(path)))

    def save(self, path: File) -> None:
        """As JSON, for `load` or `softsensor model import`."""
        write_sensor(Path(path), self._portable)

    @property
    def settings(self) -> SensorSettings:
        return self._portable.settings

    @property
    def inputs(self) -> pd.DataFrame:
        """Each input's dead time and lag in seconds, its weight from 0 to 1, and its settled gain."""
        responses = self._portable.model.record.responses
        table = pd.DataFrame([asdict(response) for response in responses.values()], index=list(responses))
        return table.drop(columns="span")

    def predict(self, tags: Table) -> pd.DataFrame:
        """What the daemon would publish at each row, if no further assay came."""
        _, _, predictions = self._run(self._readings(tags))
        return published_frame(predictions)

    def explain(self, tags: Table, start: Time | None = None, end: Time | None = None) -> pd.DataFrame:
        """Why the value moved from `start` to `end`, which are the first and last value if they are not given.

        There is a row for each input, for the lab's corrections and for the grade. Their `change` adds up to the whole.
        """
        driver, screened, predictions = self._run(self._readings(tags, end))
        since = -np.inf if start is None else as_seconds(start, self._zone)
        shown = [one for one in predictions if one.at >= since and one.value is not None]
        if len(shown) < 2:
            raise DeclinedError("fewer than two rows of that period have a value; choose a longer one")
        engine = driver.engine

        def moment(one: Prediction) -> Moment:
            assert one.value is not None
            window = cut_window(engine.settings, screened, one.at, engine.stale_after)
            return Moment(one.at, one.value, window, self._portable.model)

        found = explain_with(moment(shown[0]), moment(shown[-1]), engine.snapshot(), engine.fitted)
        rows = [*map(asdict, found.inputs), {"input": "the lab's corrections", "change": found.lab}]
        if self.settings.grade:
            rows.append({"input": "a change of grade", "change": found.grade})
        return pd.DataFrame(rows).set_index("input").rename_axis("due to")

    def what_if(self, tags: Table, moves: Mapping[str, str]) -> pd.DataFrame:
        """The response to moves such as `{"F2": "+5%"}` at the last row, indexed by the time since."""
        driver, _, _ = self._run(self._readings(tags))
        parsed = {name: Move.parse(str(move)) for name, move in moves.items()}
        response = what_if(Present(driver.engine.standpoint()), parsed)
        names = ("value", "half_width", "change", "change_half_width", "off_spec")
        columns = {name: column for name in names if (column := getattr(response, name)) is not None}
        return pd.DataFrame(columns, index=pd.to_timedelta(response.waits, unit="s").rename("after"))

    def __repr__(self) -> str:
        portable = self._portable
        return f"<Sensor {portable.name}: {len(portable.settings.inputs)} inputs, {len(portable.paired)} assays>"

    def _readings(self, tags: Table, end: Time | None = None) -> Readings:
        with as_files(tags, "tags") as paths:
            history = read_tags(paths, ReadOptions(timezone=self._portable.timezone))
        readings = input_readings(history.columns, self.settings)
        if end is None:
            return readings
        return readings[: max(int(readings.times.searchsorted(as_seconds(end, self._zone), side="right")), 1)]

    def _run(self, readings: Readings) -> tuple[OfflineDriver, Readings, list[Prediction]]:
        """Returns the driver after the last row, the readings with their quality marked, and what was published."""
        portable = self._portable
        settings = self.settings.model_copy(update={"sample_period": sample_period(self.settings, readings)})
        watch = InputWatch(settings)
        watch.learn_from(InputWatch(settings, portable.watch))
        state = EngineState(
            tracker=InputTracker(settings, watch),
            paired=portable.paired,
            plant_events=portable.plant_events,
            registry=ModelRegistry(lineage=(portable.model.record.version,), pinned=True),
            model=portable.model,
            lab_inputs=portable.lab_inputs,
        )
        last_report = max(assay.reported_at for assay, _ in portable.paired)
        driver = OfflineDriver(settings, self._zone, last_report, state=state)
        published = driver.send(events.SamplesTaken(readings))
        quality = np.concatenate([part.readings.quality[:, : len(settings.read_tags)] for part in published])
        screened = replace(readings, quality=quality)
        return driver, screened, [one for part in published for one in part.predictions]
