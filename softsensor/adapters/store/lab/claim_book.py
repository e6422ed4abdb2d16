"""Keeps the stored assays equal to what the stored claims add up to, and reads only the claims that can matter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from softsensor.adapters.store.records.assays import Revision
from softsensor.adapters.store.records.claims import Filed
from softsensor.adapters.store.records.records import Records
from softsensor.core.assays.claims import Claim
from softsensor.core.assays.intake import Arrival, check_in_range, latest_rows, news_in, refusal, row_key
from softsensor.core.assays.links import LONGEST_LINK
from softsensor.core.assays.matching import affected_by
from softsensor.core.assays.settlement import Change, Intake, Receipt, Settlement, settle
from softsensor.core.records import Assay, AuditEntry, LabResult
from softsensor.core.times import iso
from softsensor.errors import NotFoundError


@dataclass(frozen=True)
class Plan:
    """It holds only within the transaction in which it was made."""

    added: Sequence[Claim]
    affected: Sequence[Claim]
    settlement: Settlement


class ClaimBook:
    """One analysis of one sensor. Every change is a `plan` and then, unless it is only a preview, a `commit`."""

    def __init__(self, records: Records, sensor: str, analysis: str, valid_range: tuple[float, float] | None) -> None:
        self.records = records
        self.sensor = sensor
        self.analysis = analysis
        self.claims = records.claims(sensor, analysis)
        self._valid_range = valid_range

    def check(self, result: LabResult, now: float) -> None:
        check_in_range(result, self._valid_range, now)

    def revisions(self, assay_id: int) -> list[Revision]:
        """Oldest first."""
        if revisions := self.records.revisions(self.sensor, assay_id):
            return revisions
        raise NotFoundError(f"{self.sensor} has no assay {assay_id}; list the assays to see their ids")

    def plan(self, added: Sequence[Claim] = (), stored: Sequence[Filed] = ()) -> Plan:
        """`added` claims get their ids here. `stored` ones are to be settled again with them, as they are given."""
        first_id = self.claims.next_id()
        added = [replace(claim, id=first_id + index) for index, claim in enumerate(added)]
        affected, assay_ids = self._affected([*stored, *((claim, None) for claim in added)])
        assays = self._standing(assay_ids[c.id] for c in affected if c.id in assay_ids and c.kind != "noted")
        return Plan(added, affected, settle(affected, assay_ids, assays, self.records.next_assay_id(self.sensor)))

    def commit(self, plan: Plan, by: AuditEntry, cause: str) -> None:
        self.claims.add(plan.added)
        self.claims.file_under(plan.settlement.refiled)
        for change in plan.settlement.changes:
            self._revise(change, by, f"the same sample as assay {change.same_as}" if change.same_as else cause)

    def plan_listing(self, results: Sequence[LabResult], arrival: Arrival, is_whole: bool) -> tuple[Plan, Intake]:
        """For the results that a file or a feed lists, most of which it may have listed before."""
        refusals = [refusal(result, self._valid_range, arrival.at) for result in results]
        listed = [arrival.claim(result) for result, reason in zip(results, refusals, strict=True) if not reason]
        times = [claim.drawn_at for claim in listed]
        span = min(times, default=0) - LONGEST_LINK, max(times, default=0) + LONGEST_LINK
        earlier = self.claims.from_origin(arrival.origin, *span)
        plan = self.plan(news_in(listed, [claim for claim, _ in earlier], is_whole))
        assays = self._assays_by_row(earlier, plan)
        kinds = {change.after.id: change.kind for change in plan.settlement.changes}
        receipts = []
        for result, reason in zip(results, refusals, strict=True):
            if reason:
                receipts.append(Receipt(result, "refused", reason=reason))
                continue
            assay = assays.get(row_key(result))
            # Of two rows that are one sample, only the first counts as the change.
            kind = kinds.pop(assay.id, None) if assay else None
            receipts.append(Receipt(result, kind if kind in ("new", "corrected") else "unchanged", assay))
        return plan, Intake(plan.settlement.changes, receipts)

    def audit_corrections(self, changes: Iterable[Change], by: AuditEntry) -> None:
        for change in changes:
            if change.kind == "corrected":
                self.records.add_audit(replace(by, action="correct assay", detail=describe(change)))

    def _assays_by_row(self, earlier: Sequence[Filed], plan: Plan) -> dict[tuple[float, str], Assay | None]:
        assay_ids = _assay_ids(earlier)
        stored = self._standing(assay_ids.values())
        rows = latest_rows([*(claim for claim, _ in earlier), *plan.added])
        settled = plan.settlement.assay_of
        return {key: settled.get(row.id) or stored.get(assay_ids.get(row.id, 0)) for key, row in rows.items()}

    def _standing(self, assay_ids: Iterable[int]) -> dict[int, Assay]:
        latest = (self.revisions(assay_id)[-1] for assay_id in sorted(set(assay_ids)))
        return {revision.assay.id: revision.assay for revision in latest if not revision.is_withdrawn}

    def _revise(self, change: Change, by: AuditEntry, cause: str) -> None:
        assay = change.after
        if change.before is None or change.before.drawn_at != assay.drawn_at:
            # An assay that has no window is paired with the tags again.
            self.records.set_window(self.sensor, assay.id, None)
        self.records.add_assay(self.sensor, assay, by.at, by.who, cause, change.is_withdrawn, self.analysis)

    def _affected(self, changed: Sequence[Filed]) -> tuple[list[Claim], dict[int, int]]:
        """Reads outwards from the changed claims, until nothing that is unread could be linked to an affected one."""
        known = {claim.id: (claim, assay_id) for claim, assay_id in changed}
        changed_ids = set(known)
        affected = [claim for claim, _ in changed]
        assay_ids = _assay_ids(changed)
        read_periods: set[int] = set()
        read_assays: set[int] = set()
        while True:
            periods = _periods_around(affected) - read_periods
            # A correction may have moved a sample days away from its first claims.
            assays = {assay_ids[claim.id] for claim in affected if claim.id in assay_ids} - read_assays
            read_periods |= periods
            read_assays |= assays
            found = [filed for start, end in _spans(periods) for filed in self.claims.drawn(start, end)]
            found += [filed for assay_id in assays for filed in self.claims.of_assay(assay_id)]
            unread = {claim.id: (claim, assay_id) for claim, assay_id in found if claim.id not in known}
            if not unread:
                return affected, assay_ids
            known |= unread
            assay_ids = _assay_ids(known.values())
            affected = affected_by(changed_ids, [claim for claim, _ in known.values()], assay_ids)


def _assay_ids(claims: Iterable[Filed]) -> dict[int, int]:
    return {claim.id: assay_id for claim, assay_id in claims if assay_id}


def _periods_around(claims: Iterable[Claim]) -> set[int]:
    """Time is cut into periods as long as the longest link, so a link reaches no further than the next period."""
    periods = {int(claim.drawn_at // LONGEST_LINK) for claim in claims}
    return {period + step for period in periods for step in (-1, 0, 1)}


def _spans(periods: set[int]) -> Iterable[tuple[float, float]]:
    """The start and end of each run of periods."""
    for _, run in groupby(enumerate(sorted(periods)), key=lambda numbered: numbered[1] - numbered[0]):
        together = [period for _, period in run]
        yield together[0] * LONGEST_LINK, (together[-1] + 1) * LONGEST_LINK


def describe(change: Change) -> str:
    """For the audit log."""
    detail = f"assay {change.after.id}: {change.after.value:g}, drawn {iso(change.after.drawn_at)}"
    before = change.before
    if before and (before.value, before.drawn_at) != (change.after.value, change.after.drawn_at):
        detail += f"; it was {before.value:g}, drawn {iso(before.drawn_at)}"
    return detail
