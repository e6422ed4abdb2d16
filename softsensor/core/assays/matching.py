"""Finds the claims that are about one sample, whatever order they came in.

Two claims are linked if they may be one sample (see `links`). Links are followed from the closest to the
loosest, and one is skipped if it would join claims that cannot be one sample (`_are_apart`).
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product

from softsensor.core.assays.claims import Claim, same_value
from softsensor.core.assays.links import (
    LONGEST_LINK,
    MINUTE,
    TYPED_SPAN,
    agree,
    are_linked,
    gap_between,
    ids_differ,
    is_by_hand,
    is_result_of,
    share_an_id,
)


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
    pairs = sorted({*_near_in_time(claims), *_with_one_id(linkable)})
    return [(linkable[one], linkable[other]) for one, other in pairs if are_linked(claims[one], claims[other])]


def _near_in_time(claims: Sequence[Claim]) -> Iterator[tuple[int, int]]:
    times = [claim.drawn_at for claim in claims]
    for index, claim in enumerate(claims):
        reach = MINUTE if claim.kind == "reported" else TYPED_SPAN
        for other in range(bisect_left(times, claim.drawn_at - reach), bisect_right(times, claim.drawn_at + reach)):
            if other != index:
                yield min(index, other), max(index, other)


def _with_one_id(statements: Sequence[_Statement]) -> Iterator[tuple[int, int]]:
    """An id such as "TK1" may be on every row for years, so reports are paired only if they could be one sample."""
    with_id = defaultdict(list)
    with_id_and_value = defaultdict(list)
    for index, statement in enumerate(statements):
        claim = statement.claim
        if claim.sample_id:
            with_id[claim.sample_id.casefold()].append(index)
            with_id_and_value[claim.sample_id.casefold(), f"{claim.value:.6g}"].append(index)

    def in_reach(indices: list[int], claim: Claim) -> list[int]:
        times = claim.drawn_at - LONGEST_LINK, claim.drawn_at + LONGEST_LINK
        first = bisect_left(indices, times[0], key=lambda index: statements[index].claim.drawn_at)
        last = bisect_right(indices, times[1], key=lambda index: statements[index].claim.drawn_at)
        return indices[first:last]

    for (sample_id, _), alike in with_id_and_value.items():
        for index in alike:
            own = statements[index]
            if own.claim.kind == "reported":
                others = [
                    other for other in in_reach(alike, own.claim) if own.origins.isdisjoint(statements[other].origins)
                ]
            else:
                others = in_reach(with_id[sample_id], own.claim)
            yield from ((min(index, other), max(index, other)) for other in others if other != index)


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
    gap = gap_between(one, other)
    return _is_loose(one, other), gap // MINUTE, not agree(one, other), gap


def _has_result(sample: _Sample) -> bool:
    return any(statement.claim.is_result and statement.claim.counts for statement in sample)


def _is_overruled(claim: Claim, sample: _Sample) -> bool:
    """Whether a person's correction has taken the place of what the claim says about its sample."""
    corrections = [statement.claim for statement in sample if statement.claim.kind == "corrected"]
    last = max(corrections, key=lambda correction: correction.id, default=claim)
    return last is not claim and (is_by_hand(claim) or gap_between(claim, last) >= MINUTE)


def _are_never_one(first: _Statement, second: _Statement) -> bool:
    one, other = first.claim, second.claim
    if ids_differ(one.sample_id, other.sample_id):
        return True
    if one.kind == other.kind == "noted" or (one.is_decision and other.is_decision):
        return True
    if one.id in other.apart_from or other.id in one.apart_from:
        return True
    if one.kind == other.kind == "reported":
        are_replicates = gap_between(one, other) > 0 and not same_value(one.value, other.value)
        return are_replicates and not first.origins.isdisjoint(second.origins)
    earlier, later = sorted((one, other), key=lambda claim: claim.id)
    # What a person types after a retraction is a fresh start.
    return (earlier.kind, later.kind) == ("retracted", "typed") and not same_value(one.value, other.value)


def _contradict(first: _Statement, second: _Statement) -> bool:
    one, other = first.claim, second.claim
    if is_by_hand(one) and is_by_hand(other):
        # A correction is meant to differ from the entries that it corrects.
        return one.kind == other.kind and not are_linked(one, other)
    if one.kind == other.kind == "reported":
        if gap_between(one, other) < MINUTE:
            return not are_linked(one, other)
        return not (share_an_id(one, other) and first.origins.isdisjoint(second.origins))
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
        was_mistyped = any(is_by_hand(end.claim) and _is_overruled(end.claim, self.of[end]) for end in (one, other))
        are_both_values = "noted" not in (one.claim.kind, other.claim.kind)
        if was_mistyped and are_both_values and not agree(one.claim, other.claim):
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
        for one, other in pairwise(members):
            groups.join(one, other)
    return [claim for group in groups.claims() if any(claim.id in changed for claim in group) for claim in group]
