"""The signals that a real site may have beyond plain instruments. The evaporator has each only if it is asked for."""

from dataclasses import dataclass

from softsensor.simulator.analyser import AnalyserSettings
from softsensor.simulator.lab import LabSettings
from softsensor.simulator.process.grades import GRADES

# Each name is both a column of the history and a node.
PUMP, ANALYSER, ANALYSER_VALID, GRADE = "Pump", "Analyser", "AnalyserValid", "Grade"
LAB_INPUT = "Lin"
# A historian exports these tags as words. A pump's state is its place in the list, so False is Off.
STATES = {PUMP: ("Off", "On"), GRADE: tuple(GRADES)}
FEED_LAB = LabSettings(noise=1.0)  # the same share of the concentration as the product's assays have

SiteValue = float | bool | str


@dataclass(frozen=True)
class Signals:
    lab_input: bool = False  # Lin is a lab result, and no instrument shows it
    pump: bool = False  # the feed pump's state, which is off in a stop
    analyser: AnalyserSettings | None = None
    grades: bool = False  # the plant makes three grades in turn, and a tag names the present one


NO_SIGNALS = Signals()


def as_number(value: SiteValue, tag: str) -> float:
    """The value as a `TagSeries` holds it."""
    return float(STATES[tag].index(value) if isinstance(value, str) else value)
