"""One sensor's lab results, and the samples that were noted when they were taken."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from softsensor.adapters.store.records.records import Records
from softsensor.core.assays.intake import SAME_SAMPLE_SPAN, Receipt, reconcile
from softsensor.core.records import Assay, AssayOutcome, AuditEntry, LabResult
from softsensor.core.settings import SensorSettings
from softsensor.core.times import iso
from softsensor.errors import NotFoundError

_DRAWS_KEPT = 100


class LabRecord:
    def __init__(self, records: Records, sensor: str, settings: SensorSettings) -> None:
        self._records = records
        self._sensor = sensor
        self._settings = settings

    def assays(self, start: float = -inf, end: float = inf, include_retired: bool = False) -> list[Assay]:
        return self._records.assays(self._sensor, start, end, include_retired)

    def assay(self, assay_id: int) -> Assay:
        if assay := self._records.assay(self._sensor, assay_id):
            return assay
        raise NotFoundError(f"{self._sensor} has no assay {assay_id}; list the assays to see their ids")

    def outcomes(self) -> dict[int, AssayOutcome]:
        return self._records.outcomes(self._sensor)

    def save_outcomes(self, outcomes: Mapping[int, AssayOutcome]) -> None:
        self._records.set_outcomes(self._sensor, outcomes)

    def take(self, results: Sequence[LabResult], source: str, by: AuditEntry) -> list[Receipt]:
        """Stores what is new or corrected, all or nothing."""
        receipts = self._reconcile(results, source, by.at)
        if not any(receipt.changed for receipt in receipts):
            return receipts
        with self._records.transaction():
            # Another process may have stored some of them meanwhile.
            receipts = self._reconcile(results, source, by.at)
            for receipt in receipts:
                if receipt.changed is None:
                    continue
                self._put(receipt.changed, by)
                if source == "hand" or receipt.kind == "corrected":
                    action = "add assay" if receipt.kind == "new" else "correct assay"
                    self._records.add_audit(replace(by, action=action, detail=describe(receipt.changed)))
            if by.action:
                self._records.add_audit(by)
        return receipts

    def revise(self, assay: Assay, by: AuditEntry) -> None:
        with self._records.transaction():
            self._put(assay, by)
            # What an operator has looked at is back in the training set, however old.
            self._records.retire(self._sensor, [assay.id], retired=False)
            self._records.add_audit(by)

    def draws(self) -> list[dict[str, Any]]:
        """The samples that were noted when they were taken, oldest first."""
        return list(self._records.get_state(self._sensor, "draws", []))

    def note_draw(self, drawn_at: float, sample_id: str, by: AuditEntry) -> None:
        with self._records.transaction():
            draws = [*self.draws(), {"drawn_at": drawn_at, "sample_id": sample_id, "who": by.who}]
            self._records.put_state(self._sensor, "draws", draws[-_DRAWS_KEPT:])
            self._records.add_audit(by)

    def _put(self, assay: Assay, by: AuditEntry) -> None:
        old = self._records.assay(self._sensor, assay.id)
        if old and old.drawn_at != assay.drawn_at:
            # An assay that has no window is paired again when it is next loaded.
            self._records.set_window(self._sensor, assay.id, None)
        self._records.add_assay(self._sensor, assay, by.at, by.who)

    def _reconcile(self, results: Sequence[LabResult], source: str, now: float) -> list[Receipt]:
        times = [result.drawn_at for result in results]
        span = min(times, default=0) - SAME_SAMPLE_SPAN, max(times, default=0) + SAME_SAMPLE_SPAN
        known = self.assays(*span, include_retired=True)
        if source != "hand":
            # The lab goes on stating what an operator has since corrected.
            known = sorted([*known, *self._records.overruled(self._sensor, *span)], key=lambda assay: assay.drawn_at)
        draws = {draw["sample_id"]: draw["drawn_at"] for draw in self.draws() if draw["sample_id"]}
        next_id = self._records.next_assay_id(self._sensor)
        return reconcile(results, source, known, draws, self._settings, next_id, now)


def describe(assay: Assay) -> str:
    return f"assay {assay.id}: {assay.value:g}, drawn {iso(assay.drawn_at)}"
