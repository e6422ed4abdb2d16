"""How far an estimate can be trusted, why, and what to do about it."""

from dataclasses import dataclass, field

from softsensor.core.output.causes import CAUSES
from softsensor.core.output.situation import Situation
from softsensor.core.records import Status
from softsensor.core.signals.readings import Quality
from softsensor.model import Estimate

STATUSES_WITH_A_VALUE = (Status.GOOD, Status.UNCERTAIN, Status.SETTLING, Status.TRANSITION)


@dataclass(frozen=True, slots=True)
class Assessment:
    causes: dict[str, str]  # in words, by key, the gravest first
    estimate: Estimate | None = None  # also when it is not to be shown, so that a backtest can score it
    faults: dict[str, Quality] = field(default_factory=dict)  # the inputs that are not good
    grade: float | None = None  # as a number; None with no grade tag, or while the grade is not known
    correction: float = 0.0  # the analyser's part of the value

    @property
    def status(self) -> Status:
        """That of the gravest cause. It is good if there are only notices."""
        for key in self.causes:
            if CAUSES[key].status is not Status.GOOD:
                return CAUSES[key].status
        return Status.GOOD

    @property
    def notices(self) -> dict[str, str]:
        """The causes that do not shed the loop by themselves."""
        return {key: words for key, words in self.causes.items() if CAUSES[key].status is Status.GOOD}

    @property
    def reason(self) -> str:
        return "; ".join(self.causes.values())

    @property
    def remedy(self) -> str:
        return next((CAUSES[key].remedy for key in self.causes), "")

    @property
    def shown(self) -> Estimate | None:
        return self.estimate if self.status in STATUSES_WITH_A_VALUE else None


def judge(now: Situation) -> Assessment:
    causes = {}
    for key, cause in CAUSES.items():
        if words := cause.check(now):
            causes[key] = words
            if cause.hides_the_rest:
                break
    grade = now.grade.grade if now.grade else None
    correction = now.analyser.correction if now.analyser else 0.0
    return Assessment(causes, now.estimate, now.faults, grade, correction)
