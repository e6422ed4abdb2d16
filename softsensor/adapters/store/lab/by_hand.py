"""Results that people type, and their decisions about assays."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from softsensor.adapters.store.lab.claim_book import ClaimBook, Plan, describe
from softsensor.adapters.store.lab.noted_samples import NotedSamples
from softsensor.core.assays.claims import Decision, same_value
from softsensor.core.assays.intake import Arrival
from softsensor.core.assays.links import MINUTE, TYPED_SPAN, ids_differ, ids_match, values_agree
from softsensor.core.assays.settlement import Intake
from softsensor.core.records import Assay, AuditEntry, LabResult
from softsensor.errors import ConflictError, UserError

# A person who sees a typo held back types the right value within minutes, and with much the same draw time.
_RETYPED_WITHIN = 600.0
# Replicates differ by less than this share, and a slipped digit or point by more.
_TYPO_SHARE = 0.1
_VERBS = {"corrected": "correct", "forced": "force", "retracted": "retract"}


@dataclass(frozen=True, kw_only=True)
class HandIntake(Intake):
    assay: Assay
    entry: Literal["new", "repeat", "correction"]


class ByHand:
    def __init__(self, book: ClaimBook, noted: NotedSamples) -> None:
        self._book = book
        self._noted = noted
        self._records = book.records

    def fill_in(self, noted_id: int, value: float, sample_id: str, by: AuditEntry) -> HandIntake:
        with self._records.transaction():
            noted, assay_id = self._noted.by_id(noted_id, by.at)
            if ids_differ(sample_id, noted.sample_id):
                raise UserError(f"that sample was noted as {noted.sample_id!r}; leave the id out, or type a draw time")
            if assay_id is None:
                return self.enter(LabResult(noted.drawn_at, value, sample_id=sample_id or noted.sample_id), by)
            assay = self._book.revisions(assay_id)[-1].assay
            if not values_agree(assay.value, value):
                raise ConflictError(_is_there_already(assay))
            return HandIntake(assay=assay, entry="repeat")

    def enter(self, result: LabResult, by: AuditEntry) -> HandIntake:
        """A typed result never overwrites another, except the same person's typo of a moment ago."""
        self._book.check(result, by.at)
        with self._records.transaction():
            if typo := self._own_typo(result, by.who):
                return self.decide(typo.id, "corrected", by, result.value, result.drawn_at)
            plan = self._book.plan([Arrival("hand", "", by.who, by.at).claim(result, "typed")])
            assay = plan.settlement.assay_of[plan.added[0].id]
            new = next((change for change in plan.settlement.changes if change.kind == "new"), None)
            if new:
                # An earlier entry with another value, which the lab has put right, must not split off as a replicate.
                for known in self._near(result.drawn_at, TYPED_SPAN, result.sample_id):
                    if same_value(known.value, result.value):
                        return HandIntake(assay=known, entry="repeat")
                self._refuse_rival(result)
                self._records.add_audit(replace(by, action="add assay", detail=describe(new)))
            elif assay.decision == "retracted" or not values_agree(assay.value, result.value):
                raise UserError(_is_there_already(assay))
            self._book.commit(plan, by, cause="entered")
        return HandIntake(plan.settlement.changes, assay=assay, entry="new" if new else "repeat")

    def decide(
        self,
        assay_id: int,
        decision: Decision,
        by: AuditEntry,
        value: float | None = None,
        drawn_at: float | None = None,
        seen_revision: int | None = None,
    ) -> HandIntake:
        with self._records.transaction():
            old = self._as_seen(assay_id, seen_revision)
            value = old.value if value is None else value
            drawn_at = old.drawn_at if drawn_at is None else drawn_at
            if decision == "corrected":
                self._book.check(LabResult(drawn_at, value), by.at)
                self._refuse_taken_time(old, drawn_at)
            is_as_before = (drawn_at, value) == (old.drawn_at, old.value)
            if is_as_before and old.decision == decision:
                return HandIntake(assay=old, entry="repeat")
            plan = self._plan_decision(assay_id, decision, LabResult(drawn_at, value, sample_id=old.sample_id), by)
            assay = plan.settlement.assay_of[plan.added[0].id]
            self._book.commit(plan, by, cause=decision)
            # What an operator has looked at is back in the training set, however old.
            self._records.retire(self._book.sensor, [assay.id], retired=False)
            for change in plan.settlement.changes:
                if change.after.id == assay.id:
                    self._records.add_audit(replace(by, action=f"{_VERBS[decision]} assay", detail=describe(change)))
        return HandIntake(plan.settlement.changes, assay=assay, entry="correction")

    def _plan_decision(self, assay_id: int, decision: Decision, settled: LabResult, by: AuditEntry) -> Plan:
        """A decision is about the sample as the person saw it, and must not spread to the assays beside it."""
        filed = self._book.claims.of_assay(assay_id)
        own = tuple(claim.id for claim, _ in filed if claim.kind != "noted")
        claim = replace(Arrival("hand", "", by.who, by.at).claim(settled, decision), replaces=own)
        nearby = self._book.plan([claim], filed).affected
        others = tuple(other.id for other in nearby if other.is_result and other.counts and other.id not in own)
        return self._book.plan([replace(claim, apart_from=others)], filed)

    def _as_seen(self, assay_id: int, seen_revision: int | None) -> Assay:
        revisions = self._book.revisions(assay_id)
        last = revisions[-1]
        if seen_revision not in (None, len(revisions)):
            state = "retracted" if last.assay.decision == "retracted" else f"{last.assay.value:g}"
            raise ConflictError(
                f"{last.who} has changed assay {assay_id} since you looked, and it is now {state}; look at it again"
            )
        if last.is_withdrawn:
            raise ConflictError(f"assay {assay_id} has been withdrawn ({last.cause}), so it cannot be changed")
        return last.assay

    def _near(self, drawn_at: float, span: float, sample_id: str) -> list[Assay]:
        """The assays that stand near that time, except those whose ids show that they are other samples."""
        book = self._book
        assays = self._records.assays(book.sensor, drawn_at - span, drawn_at + span, True, book.analysis)
        return [a for a in assays if a.decision != "retracted" and not ids_differ(a.sample_id, sample_id)]

    def _own_typo(self, result: LabResult, who: str) -> Assay | None:
        near = self._near(result.drawn_at, _RETYPED_WITHIN, result.sample_id)
        if any(values_agree(assay.value, result.value) for assay in near):
            return None
        for assay in near:
            outcome = self._records.outcome(self._book.sensor, assay.id)
            is_held_back = outcome is not None and outcome.state == "held"
            claims = [claim for claim, _ in self._book.claims.of_assay(assay.id) if claim.kind != "noted"]
            is_own = all(claim.kind == "typed" and claim.who == who for claim in claims)
            if is_held_back and is_own and not math.isclose(assay.value, result.value, rel_tol=_TYPO_SHARE):
                return assay
        return None

    def _refuse_rival(self, result: LabResult) -> None:
        """Another value for a sample that is there already would be a second assay."""
        for assay in self._near(result.drawn_at, TYPED_SPAN, result.sample_id):
            if assay.drawn_at == round(result.drawn_at, 3) or ids_match(assay.sample_id, result.sample_id):
                raise UserError(_is_there_already(assay))

    def _refuse_taken_time(self, assay: Assay, drawn_at: float) -> None:
        if abs(drawn_at - assay.drawn_at) >= MINUTE and (others := self._near(drawn_at, MINUTE / 2, assay.sample_id)):
            raise UserError(f"assay {others[0].id} has that draw time; retract this one if they are the same sample")


def _is_there_already(assay: Assay) -> str:
    if assay.decision == "retracted":
        return f"assay {assay.id} is this sample, and has been retracted; an operator can force it back in"
    return f"assay {assay.id}, with the value {assay.value:g}, is this sample already; correct that assay instead"
