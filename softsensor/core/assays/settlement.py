"""What some claims change in the record, worked out before anything is stored."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from softsensor.core.assays.claims import Claim, same_value
from softsensor.core.assays.links import MINUTE
from softsensor.core.assays.matching import match
from softsensor.core.assays.standing import keep_ids, standing_assay
from softsensor.core.records import Assay, LabResult


@dataclass(frozen=True, slots=True)
class Change:
    before: Assay | None  # None if the assay is new, or had been withdrawn
    after: Assay
    is_withdrawn: bool = False  # no result stands behind it any more, so the engine sees it as retracted
    same_as: int | None = None  # the assay that a withdrawn one proved to be

    @property
    def kind(self) -> Literal["new", "corrected", "withdrawn", "unchanged"]:
        """A draw time that only gains its seconds, or an assay that gains its sample id, is `unchanged` to people."""
        if self.is_withdrawn:
            return "withdrawn"
        if self.before is None:
            return "new"
        return "corrected" if is_revised(self.before, self.after) else "unchanged"


def is_revised(before: Assay, after: Assay) -> bool:
    return not same_value(before.value, after.value) or abs(before.drawn_at - after.drawn_at) >= MINUTE


@dataclass
class Settlement:
    changes: list[Change] = field(default_factory=list)
    assay_of: dict[int, Assay] = field(default_factory=dict)  # by claim, for each claim whose sample has an assay
    refiled: dict[int, int | None] = field(default_factory=dict)  # the claims that move, with their new assay ids


def settle(
    claims: Sequence[Claim], assay_ids: Mapping[int, int], assays: Mapping[int, Assay], next_id: int
) -> Settlement:
    """`assay_ids` has the assay of each claim so far, and `assays` has those of them that are not withdrawn."""
    samples = sorted(match(claims), key=lambda sample: (sample[0].drawn_at, sample[0].id))
    inherited = keep_ids(samples, assay_ids)
    settlement = Settlement()
    for index, sample in enumerate(samples):
        assay = standing_assay(inherited.get(index, next_id), sample)
        if assay is None:
            waiting = [claim.id for claim in sample if claim.kind == "noted" and claim.id in assay_ids]
            settlement.refiled |= dict.fromkeys(waiting)
            continue
        if index not in inherited:
            next_id += 1
        settlement.assay_of |= {claim.id: assay for claim in sample}
        settlement.refiled |= {claim.id: assay.id for claim in sample if assay_ids.get(claim.id) != assay.id}
        if assay != assays.get(assay.id):
            settlement.changes.append(Change(assays.get(assay.id), assay))
    settlement.changes += _withdrawals(claims, assay_ids, assays, settlement.assay_of)
    return settlement


def _withdrawals(
    claims: Sequence[Claim], assay_ids: Mapping[int, int], assays: Mapping[int, Assay], assay_of: Mapping[int, Assay]
) -> list[Change]:
    still_standing = {assay.id for assay in assay_of.values()}
    moved = [claim for claim in claims if claim.is_result and claim.counts and claim.id in assay_ids]
    same_as = {assay_ids[claim.id]: assay_of[claim.id].id for claim in moved}
    return [
        Change(assay, replace(assay, decision="retracted"), is_withdrawn=True, same_as=same_as.get(assay.id))
        for assay in assays.values()
        if assay.id not in still_standing
    ]


@dataclass(frozen=True, slots=True)
class Receipt:
    """What became of one result."""

    result: LabResult
    kind: Literal["new", "corrected", "unchanged", "refused"]
    assay: Assay | None = None
    reason: str = ""  # why it was refused

    @property
    def is_outranked(self) -> bool:
        """Whether a later report or a person's decision stands in its place."""
        return self.assay is not None and not same_value(self.assay.value, self.result.value)


@dataclass(frozen=True)
class Intake:
    """What an action did to the record, or in a preview would do."""

    changes: Sequence[Change] = ()
    receipts: Sequence[Receipt] = ()

    @property
    def assays(self) -> list[Assay]:
        """Those that the engine must hear of."""
        return [change.after for change in self.changes]

    @property
    def digest(self) -> str:
        """Stands for what a preview showed. A new assay's id is left out, as any other result may take it first."""
        shown = [
            (change.kind, change.after.drawn_at, change.after.value, change.before and change.before.value)
            for change in self.changes
            if change.kind != "unchanged"
        ]
        return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]
