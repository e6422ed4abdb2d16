"""What a cause can look at. A cause that needs a new fact gets it from a new field here."""

from dataclasses import dataclass

from softsensor.core.analyser.correction import AnalyserState
from softsensor.core.grades.transitions import GradeState
from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.records import PlantEvent
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived.lab import LabInputs
from softsensor.core.signals.readings import Quality
from softsensor.core.signals.watch import InputWatch
from softsensor.model import Estimate


@dataclass(frozen=True)
class SensorFacts:
    """What the engine knows that does not change from one sample to the next."""

    settings: SensorSettings
    fitted: Fitted
    registry: ModelRegistry
    plant_events: tuple[PlantEvent, ...]
    watch: InputWatch
    in_service: bool
    refit_failed: bool
    model_is_outdated: bool
    clock_is_wrong: bool
    window_revision: int
    lab_inputs: LabInputs


@dataclass(slots=True)
class Situation:
    """What the engine sees at one moment."""

    at: float
    sensor: SensorFacts
    estimate: Estimate | None
    faults: dict[str, Quality]  # the inputs that are not good, and the tags behind them or behind `running`
    is_blind: bool  # no input is good, or only the lab's are
    is_cleaning: bool
    is_stopped: bool
    is_settling: bool
    follows_an_upset: bool  # no assay has been drawn since a stop or a cleaning
    sparse: list[str]  # good inputs whose window is mostly missing
    jumped: list[str]  # inputs that have stepped further than they ever do
    grade: GradeState | None  # None if the sensor has no grades
    analyser: AnalyserState | None
