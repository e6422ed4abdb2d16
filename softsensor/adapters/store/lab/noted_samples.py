"""Samples that someone noted as they were taken, so that their results are paired with the right tags."""

import math
from dataclasses import replace

from softsensor.adapters.store.lab.claim_book import ClaimBook
from softsensor.core.assays.claims import Claim
from softsensor.core.assays.intake import Arrival
from softsensor.core.assays.links import MINUTE, ids_match
from softsensor.core.records import AuditEntry, LabResult
from softsensor.core.times import iso
from softsensor.errors import ConflictError, UserError

# A sample that has had no result for a week will get none.
_WAITS_FOR = 7 * 86400.0


class NotedSamples:
    def __init__(self, book: ClaimBook) -> None:
        self._book = book

    def waiting(self, now: float) -> list[Claim]:
        """Those with no result yet, oldest first."""
        return [noted for noted, assay_id in self._book.claims.noted(now - _WAITS_FOR) if assay_id is None]

    def note(self, sample_id: str, by: AuditEntry) -> Claim:
        with self._book.records.transaction():
            for noted in self.waiting(by.at):
                is_double_click = abs(by.at - noted.at) < MINUTE and noted.sample_id.casefold() == sample_id.casefold()
                if is_double_click:
                    return noted
            claim = Arrival("hand", "", by.who, by.at).claim(LabResult(by.at, math.nan, sample_id=sample_id), "noted")
            plan = self._book.plan([claim])
            self._book.commit(plan, by, cause="")
            self._book.records.add_audit(replace(by, action="take sample", detail=sample_id))
        return plan.added[0]

    def drop(self, noted_id: int, by: AuditEntry) -> Claim:
        claims = self._book.claims
        with self._book.records.transaction():
            noted, assay_id = self.by_id(noted_id, by.at)
            if assay_id is not None:
                raise ConflictError(f"that sample's result has arrived, as assay {assay_id}; retract it if it is wrong")
            dropping = replace(noted, id=claims.next_id(), kind="dropped", who=by.who, at=by.at, replaces=(noted.id,))
            claims.add([dropping])
            detail = f"{noted.sample_id or 'the sample'} drawn {iso(noted.drawn_at)}"
            self._book.records.add_audit(replace(by, action="drop sample", detail=detail))
        return noted

    def by_id(self, noted_id: int, now: float) -> tuple[Claim, int | None]:
        """With the id of the assay that is its result, if it has one."""
        for noted, assay_id in self._book.claims.noted(now - _WAITS_FOR):
            if noted.id == noted_id:
                return noted, assay_id
        raise ConflictError(f"noted sample {noted_id} is not waiting, or has been dropped; type the draw time instead")

    def by_sample_id(self, sample_id: str, now: float) -> Claim:
        """The one that waits. If none does, the last that did, so that a retry finds its own entry."""
        named = [row for row in self._book.claims.noted(now - _WAITS_FOR) if ids_match(sample_id, row[0].sample_id)]
        if not named:
            raise UserError("the draw time is missing; give the time when the sample was taken, or a noted sample id")
        waiting = [noted for noted, assay_id in named if assay_id is None]
        if len(waiting) > 1:
            raise UserError(f"{len(waiting)} samples wait under the id {sample_id!r}; give the draw time of one")
        return waiting[0] if waiting else named[-1][0]
