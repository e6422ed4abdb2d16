"""The kinds of input that are not read from a tag. To add one, write its class here and name it in `KINDS`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived import calculated
from softsensor.core.signals.derived.lab import LabInputs, LabSeries, LabValues
from softsensor.core.signals.history import cell_times
from softsensor.core.signals.readings import Readings
from softsensor.numerics.types import Floats

_NO_RESULTS = LabSeries()


class Windows(NamedTuple):
    names: tuple[str, ...]
    step: float
    at: Floats  # (n,), when each ends
    cells: Floats  # (n, ages, names)


class Kind(ABC):
    """Fills in its inputs' columns. Those of the tags and of earlier kinds are there, and the rest are missing."""

    @abstractmethod
    def inputs(self, settings: SensorSettings) -> tuple[str, ...]:
        """The sensor's inputs of this kind."""

    @abstractmethod
    def fill_readings(self, settings: SensorSettings, lab: LabInputs, signals: Readings) -> None:
        """The values that are shown and stored, and their quality. The columns are the settings' `signals`."""

    @abstractmethod
    def fill_windows(self, settings: SensorSettings, lab: Mapping[str, LabValues], windows: Windows) -> None:
        """The values that a model sees."""


class FromTheLab(Kind):
    def inputs(self, settings: SensorSettings) -> tuple[str, ...]:
        return settings.lab_inputs

    def fill_readings(self, settings: SensorSettings, lab: LabInputs, signals: Readings) -> None:
        for name in settings.lab_inputs:
            column = settings.signals.index(name)
            signals.values[:, column], signals.quality[:, column] = lab.get(name, _NO_RESULTS).latest(signals.times)

    def fill_windows(self, settings: SensorSettings, lab: Mapping[str, LabValues], windows: Windows) -> None:
        # Lab results alone are no ground for a value, so a window with no tag stays empty.
        has_tags = ~np.isnan(windows.cells).all(axis=(1, 2))
        times = cell_times(windows.at[has_tags], windows.step)
        for name in settings.lab_inputs:
            windows.cells[has_tags, :, windows.names.index(name)] = lab.get(name, _NO_RESULTS).values(times)


class Calculated(Kind):
    def inputs(self, settings: SensorSettings) -> tuple[str, ...]:
        return settings.calculation_order

    def fill_readings(self, settings: SensorSettings, lab: LabInputs, signals: Readings) -> None:
        calculated.fill_in(settings, signals)

    def fill_windows(self, settings: SensorSettings, lab: Mapping[str, LabValues], windows: Windows) -> None:
        for name, values in calculated.calculate(settings, calculated.by_name(windows.names, windows.cells)).items():
            windows.cells[..., windows.names.index(name)] = values


# A kind may rest on those before it.
KINDS: tuple[Kind, ...] = (FromTheLab(), Calculated())
