"""One analysis of one sensor: its assays, and the ways in which claims about them come in."""

from collections.abc import Mapping, Sequence
from math import inf

from softsensor.adapters.store.lab.batches import Batches
from softsensor.adapters.store.lab.by_hand import ByHand
from softsensor.adapters.store.lab.claim_book import ClaimBook
from softsensor.adapters.store.lab.noted_samples import NotedSamples
from softsensor.adapters.store.records.assays import Revision
from softsensor.adapters.store.records.records import Records
from softsensor.core.assays.claims import PRODUCT, Claim
from softsensor.core.assays.intake import Arrival
from softsensor.core.assays.settlement import Intake
from softsensor.core.records import Assay, AssayOutcome, AuditEntry, LabResult
from softsensor.core.settings import SensorSettings


class LabRecord:
    """Each change is all or nothing, and is stored with its audit entry."""

    def __init__(self, records: Records, sensor: str, settings: SensorSettings, analysis: str = PRODUCT) -> None:
        """An `analysis` other than the product is named after the input that it feeds."""
        valid_range = settings.valid_range if analysis == PRODUCT else settings.inputs[analysis].valid_range
        self._records = records
        self._sensor = sensor
        self._book = ClaimBook(records, sensor, analysis, valid_range)
        self.files = Batches(self._book)
        self.noted = NotedSamples(self._book)
        self.by_hand = ByHand(self._book, self.noted)

    def assays(self, start: float = -inf, end: float = inf, include_retired: bool = False) -> list[Assay]:
        return self._records.assays(self._sensor, start, end, include_retired, self._book.analysis)

    def revisions(self, assay_id: int) -> list[Revision]:
        return self._book.revisions(assay_id)

    def claims(self, assay_id: int) -> list[Claim]:
        """All that has been said about the assay's sample, oldest first."""
        return [claim for claim, _ in self._book.claims.of_assay(assay_id)]

    def outcome(self, assay_id: int) -> AssayOutcome | None:
        return self._records.outcome(self._sensor, assay_id)

    def outcomes(self) -> dict[int, AssayOutcome]:
        return self._records.outcomes(self._sensor)

    def save_outcomes(self, outcomes: Mapping[int, AssayOutcome]) -> None:
        self._records.set_outcomes(self._sensor, outcomes)

    def take(self, results: Sequence[LabResult], feed: str, by: AuditEntry, is_whole_list: bool = False) -> Intake:
        """From a feed such as "opcua". A database gives its whole list at each poll, and a node only its latest."""
        arrival = Arrival(feed, feed, by.who, by.at)
        plan, intake = self._book.plan_listing(results, arrival, is_whole_list)
        if not plan.added:
            return intake
        with self._records.transaction():
            # Another process may have changed the record meanwhile.
            plan, intake = self._book.plan_listing(results, arrival, is_whole_list)
            self._book.commit(plan, by, cause=f"reported by {feed}")
            self._book.audit_corrections(intake.changes, by)
        return intake
