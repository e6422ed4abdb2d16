"""Whether two claims, looked at alone, may be about one sample."""

import math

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


def gap_between(one: Claim, other: Claim) -> float:
    return abs(one.drawn_at - other.drawn_at)


def agree(one: Claim, other: Claim) -> bool:
    return values_agree(one.value, other.value)


def _span(one: Claim, other: Claim) -> float:
    """How far apart the draw times of one sample may be, where something besides the time ties the claims."""
    share_a_number = ids_match(one.sample_id, other.sample_id) and _is_numbered(one.sample_id)
    return LONGEST_LINK if share_a_number else TYPED_SPAN


def share_an_id(one: Claim, other: Claim) -> bool:
    return ids_match(one.sample_id, other.sample_id) and gap_between(one, other) <= _span(one, other)


def is_by_hand(claim: Claim) -> bool:
    return claim.kind in ("typed", "corrected")


def are_linked(one: Claim, other: Claim) -> bool:
    if ids_differ(one.sample_id, other.sample_id):
        return False
    if one.kind == "noted":
        return _may_answer(other, one)
    if other.kind == "noted":
        return _may_answer(one, other)
    if is_by_hand(one) and is_by_hand(other):
        return same_value(one.value, other.value) and gap_between(one, other) <= _span(one, other)
    if one.kind == other.kind == "reported":
        return _reports_are_linked(one, other)
    if gap_between(one, other) < MINUTE:
        return True
    if agree(one, other):
        return gap_between(one, other) <= _span(one, other)
    return ids_match(one.sample_id, other.sample_id) and gap_between(one, other) <= TYPED_SPAN


def _reports_are_linked(one: Claim, other: Claim) -> bool:
    gap = gap_between(one, other)
    if gap >= MINUTE:
        # The lab has put the draw time right.
        return share_an_id(one, other) and same_value(one.value, other.value)
    lacks_seconds = one.drawn_at % MINUTE == 0 or other.drawn_at % MINUTE == 0
    return gap == 0 or lacks_seconds or agree(one, other)


def _may_answer(result: Claim, noted: Claim) -> bool:
    if not (result.is_result and result.counts):
        return False
    came_before = result.id < noted.id
    was_reported_before = result.dated is not None and result.dated < noted.drawn_at
    return not (came_before or was_reported_before) and gap_between(result, noted) <= _span(result, noted)


def is_result_of(result: Claim, noted: Claim) -> bool:
    """Whether the result names the noted sample, and does not merely lie near it."""
    was_filled_in = result.kind == "typed" and result.drawn_at == noted.drawn_at
    return was_filled_in or ids_match(result.sample_id, noted.sample_id)
