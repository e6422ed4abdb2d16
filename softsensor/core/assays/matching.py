"""Finds the claims that are about one sample, whatever order they came in.

Two claims are *linked* if they may be one sample (`are_linked`). Links are followed from the closest to the
loosest, and one is skipped if it would join claims that cannot be one sample (`_are_apart`).
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

from softsensor.core.assays.claims import Claim, same_value

# One system gives a draw time with its seconds, and another leaves them out.
MINUTE = 60.0
# A person's draw time and the lab's seldom agree to the minute, and "10min ago" moves while a person retries.
TYPED_SPAN = 1800.0
# Some labs use the same sample numbers each day. No link is longer than this.
LONGEST_LINK = 12 * 3600.0
# A result that is rounded to four figures moves by at most this share.
_ROUNDING = 5e-4


def ids_differ(one: str, other: str) -> bool:
    return bool(one and other) and one.casefold() != other.casefold()


def ids_match(one: str, other: str) -> bool:
    return bool(one) and one.casefold() == other.casefold()


def values_agree(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=_ROUNDING)


def _is_numbered(sample_id: str) -> bool:
    """An id with no digit, such as "Outlet", names a sampling point and not a sample."""
    return any(character.isdigit() for character in sample_id)


def _gap(one: Claim, other: Claim) -> float:
    return abs(one.drawn_at - other.drawn_at)


def _agree(one: Claim, other: Claim) -> bool:
    return values_agree(one.value, other.value)


def _span(one: Claim, other: Claim) -> float:
    """How far apart the draw times of one sample may be, where something besides the time ties the claims."""
    share_a_number = ids_match(one.sample_id, other.sample_id) and _is_numbered(one.sample_id)
    return LONGEST_LINK if share_a_number else TYPED_SPAN


def _share_an_id(one: Claim, other: Claim) -> bool:
    return ids_match(one.sample_id, other.sample_id) and _gap(one, other) <= _span(one, other)


def _is_by_hand(claim: Claim) -> bool:
    return claim.kind in ("typed", "corrected")


def are_linked(one: Claim, other: Claim) -> bool:
    if ids_differ(one.sample_id, other.sample_id):
        return False
    if one.kind == "noted":
        return _may_answer(other, one)
    if other.kind == "noted":
        return _may_answer(one, other)
    if _is_by_hand(one) and _is_by_hand(other):
        return same_value(one.value, other.value) and _gap(one, other) <= _span(one, other)
    if one.kind == other.kind == "reported":
        return _reports_are_linked(one, other)
    if _gap(one, other) < MINUTE:
        return True
    if _agree(one, other):
        return _gap(one, other) <= _span(one, other)
    return ids_match(one.sample_id, other.sample_id) and _gap(one, other) <= TYPED_SPAN


def _reports_are_linked(one: Claim, other: Claim) -> bool:
    gap = _gap(one, other)
    if gap >= MINUTE:
        # The lab has put the draw time right.
        return _share_an_id(one, other) and same_value(one.value, other.value)
    lacks_seconds = one.drawn_at % MINUTE == 0 or other.drawn_at % MINUTE == 0
    return gap == 0 or lacks_seconds or _agree(one, other)


def _may_answer(result: Claim, noted: Claim) -> bool:
    if not (result.is_result and result.counts):
        return False
    came_before = (result.at, result.id) < (noted.at, noted.id)
    was_reported_before = result.dated is not None and result.dated < noted.drawn_at
    return not (came_before or was_reported_before) and _gap(result, noted) <= _span(result, noted)


def is_result_of(result: Claim, noted: Claim) -> bool:
    """Whether the result names the noted sample, and does not merely lie near it."""
    was_filled_in = result.kind == "typed" and result.drawn_at == noted.drawn_at
    return was_filled_in or ids_match(result.sample_id, noted.sample_id)


@dataclass(eq=False)
class _Statement:
    """Claims that say the same thing. A daily export repeats each result many times, and they are matched once."""

    claims: list[Claim]
    origins: set[str] = field(default_factory=set)

    @property
    def claim(self) -> Claim:
        return self.claims[0]


_Sample = list[_Statement]


def _content(claim: Claim) -> tuple[float, str, float, str, bool, int]:
    value = 0.0 if claim.kind == "noted" else claim.value
    own_id = 0 if claim.is_result else claim.id
    return claim.drawn_at, claim.kind, value, claim.sample_id.casefold(), claim.counts, own_id


def _statements(claims: Iterable[Claim]) -> list[_Statement]:
    """In the order of their content, which does not depend on the order of arrival."""
    alike = defaultdict(list)
    for claim in sorted(claims, key=lambda claim: claim.id):
        alike[_content(claim)].append(claim)
    return [_Statement(alike[key], {claim.origin for claim in alike[key]}) for key in sorted(alike)]


def _links(statements: Sequence[_Statement]) -> list[tuple[_Statement, _Statement]]:
    # Forcing and retracting say nothing new about which sample is meant.
    linkable = [statement for statement in statements if statement.claim.kind not in ("forced", "retracted")]
    claims = [statement.claim for statement in linkable]
    pairs = sorted({*_near_in_time(claims), *_with_one_number(claims)})
    return [(linkable[one], linkable[other]) for one, other in pairs if are_linked(claims[one], claims[other])]


def _near_in_time(claims: Sequence[Claim]) -> Iterator[tuple[int, int]]:
    times = [claim.drawn_at for claim in claims]
    for index, claim in enumerate(claims):
        reach = MINUTE if claim.kind == "reported" and not claim.sample_id else TYPED_SPAN
        for other in range(bisect_left(times, claim.drawn_at - reach), bisect_right(times, claim.drawn_at + reach)):
            if other != index:
                yield min(index, other), max(index, other)


def _with_one_number(claims: Sequence[Claim]) -> Iterator[tuple[int, int]]:
    recent: dict[str, list[int]] = {}
    for index, claim in enumerate(claims):
        if _is_numbered(claim.sample_id):
            number = claim.sample_id.casefold()
            earlier = [other for other in recent.get(number, []) if _gap(claims[other], claim) <= LONGEST_LINK]
            yield from ((other, index) for other in earlier)
            recent[number] = [*earlier, index]


def _replacements(statements: Sequence[_Statement]) -> Iterator[tuple[_Statement, _Statement]]:
    by_id = {claim.id: statement for statement in statements for claim in statement.claims}
    for statement in statements:
        for claim in statement.claims:
            yield from ((statement, by_id[former]) for former in claim.replaces if former in by_id)


def _is_loose(one: Claim, other: Claim) -> bool:
    """A loose link gives a home to a claim that has none, but never makes one sample of two."""
    if one.kind == "noted":
        return not is_result_of(other, one)
    if other.kind == "noted":
        return not is_result_of(one, other)
    return not (one.counts and other.counts)


def _looseness(link: tuple[_Statement, _Statement]) -> tuple[bool, float, bool, float]:
    one, other = link[0].claim, link[1].claim
    gap = _gap(one, other)
    return _is_loose(one, other), gap // MINUTE, not _agree(one, other), gap


def _has_result(sample: _Sample) -> bool:
    return any(statement.claim.is_result and statement.claim.counts for statement in sample)


def _is_overruled(claim: Claim, sample: _Sample) -> bool:
    """Whether a person's correction has taken the place of what the claim says about its sample."""
    corrections = [statement.claim for statement in sample if statement.claim.kind == "corrected"]
    last = max(corrections, key=lambda correction: correction.id, default=claim)
    return last is not claim and (_is_by_hand(claim) or _gap(claim, last) >= MINUTE)


def _are_never_one(first: _Statement, second: _Statement) -> bool:
    one, other = first.claim, second.claim
    if ids_differ(one.sample_id, other.sample_id):
        return True
    if one.kind == other.kind == "noted" or (one.is_decision and other.is_decision):
        return True
    if one.id in other.apart_from or other.id in one.apart_from:
        return True
    if one.kind == other.kind == "reported":
        are_replicates = _gap(one, other) > 0 and not same_value(one.value, other.value)
        return are_replicates and not first.origins.isdisjoint(second.origins)
    earlier, later = sorted((one, other), key=lambda claim: claim.id)
    # What a person types after a retraction is a fresh start.
    return (earlier.kind, later.kind) == ("retracted", "typed") and not same_value(one.value, other.value)


def _contradict(first: _Statement, second: _Statement) -> bool:
    one, other = first.claim, second.claim
    if _is_by_hand(one) and _is_by_hand(other):
        # A correction is meant to differ from the entries that it corrects.
        return one.kind == other.kind and not are_linked(one, other)
    if one.kind == other.kind == "reported":
        if _gap(one, other) < MINUTE:
            return not are_linked(one, other)
        return not (_share_an_id(one, other) and first.origins.isdisjoint(second.origins))
    return False


def _are_apart(sample: _Sample, other_sample: _Sample) -> bool:
    both_have_results = _has_result(sample) and _has_result(other_sample)
    for one, other in product(sample, other_sample):
        if both_have_results and not (one.claim.counts and other.claim.counts):
            continue
        if _are_never_one(one, other):
            return True
        is_moot = _is_overruled(one.claim, sample) or _is_overruled(other.claim, other_sample)
        if not is_moot and _contradict(one, other):
            return True
    return False


class _Samples:
    """Statements in groups, which can only be joined."""

    def __init__(self, statements: Sequence[_Statement]) -> None:
        self.of = {statement: [statement] for statement in statements}

    def join(self, one: _Statement, other: _Statement) -> None:
        smaller, larger = sorted((self.of[one], self.of[other]), key=len)
        if smaller is not larger:
            larger.extend(smaller)
            self.of.update(dict.fromkeys(smaller, larger))

    def may_join(self, one: _Statement, other: _Statement) -> bool:
        sample, other_sample = self.of[one], self.of[other]
        if sample is other_sample:
            return False
        if _is_loose(one.claim, other.claim) and _has_result(sample) and _has_result(other_sample):
            return False
        # A typed time that has been corrected must not capture the sample that really was drawn then.
        was_mistyped = any(_is_by_hand(end.claim) and _is_overruled(end.claim, self.of[end]) for end in (one, other))
        are_both_values = "noted" not in (one.claim.kind, other.claim.kind)
        if was_mistyped and are_both_values and not _agree(one.claim, other.claim):
            return False
        return not _are_apart(sample, other_sample)

    def claims(self) -> list[list[Claim]]:
        groups = {id(group): group for group in self.of.values()}.values()
        return [sorted((c for statement in group for c in statement.claims), key=lambda c: c.id) for group in groups]


def match(claims: Iterable[Claim]) -> list[list[Claim]]:
    """The claims of each sample, oldest first."""
    statements = _statements(claims)
    samples = _Samples(statements)
    for one, other in _replacements(statements):
        samples.join(one, other)
    for one, other in sorted(_links(statements), key=_looseness):
        if samples.may_join(one, other):
            samples.join(one, other)
    return samples.claims()


def affected_by(changed: Collection[int], claims: Sequence[Claim], assay_ids: Mapping[int, int]) -> list[Claim]:
    """The claims whose sample can depend on the changed ones. `assay_ids` has the assay of each claim so far.

    Matching these alone gives the same samples as matching the whole record.
    """
    statements = _statements(claims)
    groups = _Samples(statements)
    for one, other in [*_replacements(statements), *_links(statements)]:
        groups.join(one, other)
    of_assay = defaultdict(set)
    for statement in statements:
        for claim in statement.claims:
            if claim.id in assay_ids:
                of_assay[assay_ids[claim.id]].add(statement)
    for members in of_assay.values():
        for one, other in combinations(members, 2):
            groups.join(one, other)
    return [claim for group in groups.claims() if any(claim.id in changed for claim in group) for claim in group]
