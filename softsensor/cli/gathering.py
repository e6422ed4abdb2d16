"""Gathers what `softsensor import` is to store, for each sensor, before any of it is stored."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import numpy as np

from softsensor.adapters.files import ReadOptions, read_assays, read_tags
from softsensor.adapters.files.columns import candidates
from softsensor.cli.file_options import FileOptions, read_options
from softsensor.commissioning.exporting import is_assay_export
from softsensor.commissioning.importing import MOST_CELLS
from softsensor.config import Config
from softsensor.config.history import HistorySettings
from softsensor.core.assays.claims import PRODUCT
from softsensor.core.records import LabResult
from softsensor.core.signals.readings import Quality, Readings, TagSeries
from softsensor.errors import UserError
from softsensor.studies.data.lab_columns import LabRounds, busiest_of
from softsensor.studies.data.other_sensors import replayed, with_other_sensors
from softsensor.studies.data.screening import in_words
from softsensor.studies.data.signals import Exports, lab_series, product_files
from softsensor.studies.plant import Plant, exported_tags, stored_results, tags_with_a_history

_CHECK_THE_PERIOD = "check --from and --to, and the sensor's `history` in the config"


class Gathered:
    def __init__(
        self, config: Config, sensors: list[str], typed: HistorySettings, files: FileOptions, say: Callable[[str], None]
    ) -> None:
        self.results: dict[str, list[LabResult]] = {}
        self.columns: dict[str, str] = {}  # what the lab's files call each product
        self.lab_inputs: dict[str, dict[str, list[LabResult]]] = {name: {} for name in sensors}
        self._config = config
        self._sensors = sensors
        self._periods = {name: config.sensors[name].history.under(typed).periods(config.zone) for name in sensors}
        self._files = files
        self._say = lru_cache(maxsize=None)(say)  # A sensor's tags are worked out twice, and that is said once.
        self._own_tags: Callable[[str], Readings | None] = lambda sensor: None
        self._values: dict[str, TagSeries] = {}  # of the sensors that others use

    def take_results(
        self, source: Literal["assay_sql", "assay_influxdb"], read: Callable[[str, str], list[LabResult]]
    ) -> None:
        """`read` takes a sensor and an analysis. It refuses the product if no analysis has that source."""
        for sensor in self._sensors:
            analyses = self._config.sensors[sensor].analyses
            for analysis in [name for name in analyses if getattr(analyses[name], source)] or [PRODUCT]:
                if analysis == PRODUCT:
                    self.results[sensor] = self._in_periods(sensor, read(sensor, analysis))
                else:
                    self.lab_inputs[sensor][analysis] = self._in_periods(sensor, read(sensor, analysis))

    def take_tags(self, readings: Mapping[str, Readings]) -> None:
        self._own_tags = readings.get

    def read_assays(self, paths: Sequence[Path], typed_column: str) -> None:
        for sensor in self._sensors:
            settings = self._config.sensors[sensor]
            if all(map(is_assay_export, paths)):  # The config's choices are about the lab's own files.
                lab = read_assays(paths, ReadOptions(decimal_comma=False), "value")
            else:
                options, column = self._lab_options(sensor), typed_column or settings.lab_files.column
                lab = read_assays(product_files(paths, self._config, sensor, options, column), options, column, sensor)
            if any(candidates(settings.lab_column(name), [lab.column]) for name in settings.lab_inputs):
                continue
            self._say(f"assays for {sensor}: {lab.summary}")
            self.results[sensor] = self._in_periods(sensor, lab.results)
            self.columns[sensor] = lab.column
            if lab.results and not self.results[sensor]:
                raise UserError(f"no assay was drawn in that period; {_CHECK_THE_PERIOD}")

    def read_tags(self, paths: Sequence[Path], lab_files: Sequence[Path]) -> None:
        """The lab inputs may be in either kind of file. The product's results must have been gathered first."""
        history = read_tags(paths, read_options(self._files, self._config.tag_options())) if paths else None
        columns = history.columns if history else {}
        busiest = busiest_of(history.series) if history else None
        exports = {}
        for sensor in self._sensors:
            results = self.results.get(sensor) or stored_results(self._config, sensor)
            rounds = LabRounds(busiest, results, self._lab_options(sensor).turnaround)
            exports[sensor] = Exports(columns, rounds, lab_files, partial(self._lab_options, sensor))
            for name, found in exports[sensor].lab_results(self._config.sensors[sensor]).items():
                self.lab_inputs[sensor][name] = self._in_periods(sensor, found)
        if history:
            self._say(f"tags: {history.summary}")
            # One sensor's at a time, as many may share a large export.
            self._own_tags = lru_cache(maxsize=1)(lambda sensor: self._file_tags(sensor, exports[sensor]))

    def tags(self, sensor: str) -> Readings | None:
        """With the values of the other sensors that it uses."""
        settings = self._config.sensors[sensor]
        if not (readings := self._own_tags(sensor)):
            return None
        return with_other_sensors(
            readings, settings, {name: self._value(name, sensor) for name in settings.other_sensors}
        )

    def _value(self, sensor: str, user: str) -> TagSeries:
        if sensor not in self._values:
            settings = self._config.sensors[sensor]
            readings = self.tags(sensor) if sensor in self._sensors else None
            if not (readings and self.results.get(sensor)):
                self._say(f"{user} gets no past values of {sensor}; for those, import the tags and assays of both.")
                return TagSeries(np.zeros(0), np.zeros(0))
            self._say(f"{user} uses the value of {sensor}, so the history of {sensor} is replayed.")
            lab_inputs = lab_series(settings, self.lab_inputs[sensor])
            plant = Plant(sensor, settings, readings, self.results[sensor], self._config.zone, lab_inputs=lab_inputs)
            self._values[sensor] = replayed(plant)
        return self._values[sensor]

    def _file_tags(self, sensor: str, exports: Exports) -> Readings | None:
        settings, periods = self._config.sensors[sensor], self._periods[sensor]
        wanted = {name: column or name for name, column in exported_tags(settings).items()}
        absent = [name for name, column in wanted.items() if not candidates(column, exports.columns)]
        has_a_tag = len(absent) < len(wanted)
        if self.lab_inputs[sensor] and not has_a_tag:
            return None
        # A tag that has a history may be left out, as when only a new input is imported. Any other may be misnamed.
        left_alone = tags_with_a_history(self._config, sensor).intersection(absent) if absent and has_a_tag else set()
        empty = dict.fromkeys((wanted[name] for name in left_alone), TagSeries(np.zeros(0), np.zeros(0)))
        try:
            rows, findings = replace(exports, columns={**exports.columns, **empty}).readings(settings, MOST_CELLS)
        except UserError as error:
            others = ", or choose sensors with --sensor" if len(self._config.sensors) > 1 else ""
            raise UserError(f"{sensor}: {error}{others}") from None
        if left_alone:
            rows.quality[:, [name in left_alone for name in settings.read_tags]] = Quality.MISSING
            self._say(f"{sensor}: the files lack {', '.join(sorted(left_alone))}, whose history stays as it is.")
        for sentence in in_words(findings):
            self._say(f"{sensor}: {sentence}")
        first, last = rows.times.searchsorted(periods.start), rows.times.searchsorted(periods.end, side="right")
        if first == last:
            raise UserError(f"the files have no tags in that period; {_CHECK_THE_PERIOD}")
        return rows[int(first) : int(last)]

    def _lab_options(self, sensor: str, analysis: str = PRODUCT) -> ReadOptions:
        return read_options(self._files, self._config.lab_options(sensor, analysis))

    def _in_periods(self, sensor: str, results: Iterable[LabResult]) -> list[LabResult]:
        return [result for result in results if self._periods[sensor].holds(result.drawn_at)]
