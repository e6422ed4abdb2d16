"""The words that a grade's tag has shown. Samples hold only their numbers, and InfluxDB is sent both."""

from softsensor.adapters.opcua.values import TagValue

# A grade's tag that is really a message or a batch number must not fill the store.
_MOST_GRADE_NAMES = 500
_LONGEST_GRADE_NAME = 200


class GradeNames:
    def __init__(self, stored: dict[float, str]) -> None:
        self.by_number = stored  # It is replaced and never edited, as another thread may be saving it.

    def note(self, grade: TagValue) -> None:
        if grade.text is not None and grade.number not in self.by_number:
            names = [*self.by_number.items(), (grade.number, grade.text.strip()[:_LONGEST_GRADE_NAME])]
            self.by_number = dict(names[-_MOST_GRADE_NAMES:])
