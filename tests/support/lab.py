"""A lab record on a real store, with each way in as one call, and a clock that ticks at each."""

from datetime import UTC, datetime

from softsensor.adapters.store.lab.batches import LabFile
from softsensor.adapters.store.sensor.lab_record import LabRecord
from softsensor.core.records import AuditEntry, LabResult
from tests.support import toy
from tests.support.stored import open_store


def at(time, day=7):
    return datetime.fromisoformat(f"2027-03-{day:02}T{time}").replace(tzinfo=UTC).timestamp()


def row(time, value, sample_id="", reported=None):
    return LabResult(at(time), value, reported and at(reported), sample_id)


class Lab:
    def __init__(self, folder, analysis=""):
        self._folder, self._analysis = folder, analysis
        self.now = at("23:00")
        self._open()

    def _open(self):
        self.store = open_store(self._folder)
        self.record = LabRecord(self.store.records, "Lout", toy.settings(valid_range=(0, 5000)), self._analysis)

    def restart(self):
        self.store.close()
        self._open()

    def by(self, who="ann"):
        self.now += 1
        return AuditEntry(self.now, who, "Lout", "", "")

    def node(self, result):
        return self.record.take([result], "opcua", self.by("opcua"))

    def upload(self, *rows, name="lab.csv", column="", **options):
        return self.record.files.take(LabFile("upload", name, rows, column), self.by(), **options)

    def folder(self, *rows, name="export.csv", column="", saved_at=None):
        return self.record.files.take(LabFile("folder", name, rows, column, saved_at=saved_at), self.by("folder"))

    def type(self, result, who="ann"):
        return self.record.by_hand.enter(result, self.by(who))

    def decide(self, assay_id, decision, **changes):
        return self.record.by_hand.decide(assay_id, decision, self.by(), **changes)

    def set_state(self, intake, state):
        return self.record.files.set_state(intake.batch.id, state, self.by())

    def note(self, time, sample_id=""):
        return self.record.noted.note(sample_id, AuditEntry(at(time), "ann", "Lout", "", ""))

    def waiting(self):
        return [noted.id for noted in self.record.noted.waiting(self.now)]

    def standing(self):
        """The draw time and value of each assay that the model may use."""
        assays = [assay for assay in self.record.assays() if assay.decision != "retracted"]
        return [(datetime.fromtimestamp(a.drawn_at, UTC).time().isoformat(), a.value) for a in assays]
