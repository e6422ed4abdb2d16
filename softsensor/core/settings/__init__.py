"""What an engineer can set about one sensor's behaviour."""

from softsensor.core.settings.fields import Duration, Name, Period, Section
from softsensor.core.settings.output import ControlSettings, Spec
from softsensor.core.settings.sensor import MAX_INPUTS, SensorSettings
from softsensor.core.settings.tags import (
    ANALYSER,
    ANALYSER_VALID,
    GRADE,
    AnalyserSettings,
    GradeSettings,
    InputSettings,
    OtherSensor,
    TagSettings,
    ValidityTag,
)

__all__ = [
    "ANALYSER",
    "ANALYSER_VALID",
    "GRADE",
    "MAX_INPUTS",
    "AnalyserSettings",
    "ControlSettings",
    "Duration",
    "GradeSettings",
    "InputSettings",
    "Name",
    "OtherSensor",
    "Period",
    "Section",
    "SensorSettings",
    "Spec",
    "TagSettings",
    "ValidityTag",
]
