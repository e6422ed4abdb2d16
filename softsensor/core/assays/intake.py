"""Checks a lab result, and turns what a source lists into the claims that are news."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from softsensor.core.assays.claims import Claim, ClaimKind, same_value
from softsensor.core.assays.links import LONGEST_LINK, are_linked
from softsensor.core.records import LabResult
from softsensor.core.settings import SensorSettings
from softsensor.core.times import CLOCK_SLACK
from softsensor.errors import UserError
from softsensor.model import ABSURD

LONGEST_SAMPLE_ID = 100


def check_result(result: LabResult, settings: SensorSettings, now: float) -> None:
    check_in_range(result, settings.valid_range, now)


def check_in_range(result: LabResult, valid_range: tuple[float, float] | None, now: float) -> None:
    """For any analysis, given its own valid range."""
    if not abs(result.value) < ABSURD:
        raise UserError(f"{result.value} is not a usable number; enter the lab's result")
    if valid_range and not valid_range[0] <= result.value <= valid_range[1]:
        low, high = valid_range
        raise UserError(
            f"{result.value:g} is outside the valid range {low:g} to {high:g}; check the value and its unit"
        )
    if not 0 < result.drawn_at <= now + CLOCK_SLACK:
        when = "in the future" if result.drawn_at > now else "before 1970"
        raise UserError(f"the draw time is {when}; check the date and the time zone")
    if result.reported_at is not None and result.reported_at < result.drawn_at:
        raise UserError("it was reported before it was drawn; check both times")
    if len(result.sample_id) > LONGEST_SAMPLE_ID:
        raise UserError(f"the sample id is longer than {LONGEST_SAMPLE_ID} characters; check which column holds it")
    if any(character < " " or "\x7f" <= character <= "\x9f" for character in result.sample_id):
        raise UserError("the sample id has a line break or another control character; remove it")


def refusal(result: LabResult, valid_range: tuple[float, float] | None, now: float) -> str:
    """Why the result cannot be stored, or "" if it can."""
    try:
        check_in_range(result, valid_range, now)
    except UserError as error:
        return str(error)
    return ""


@dataclass(frozen=True)
class Arrival:
    """How some results came to us."""

    source: str
    origin: str
    who: str
    at: float
    saved_at: float | None = None  # of a file in the watch folder
    batch: int | None = None

    def claim(self, result: LabResult, kind: ClaimKind = "reported") -> Claim:
        """Its id is 0 until it is stored."""
        drawn_at = round(result.drawn_at, 3)
        dated = None if result.report_is_assumed else result.reported_at
        if dated is not None:
            reported_at = min(dated, self.at)
        elif self.saved_at is not None and drawn_at <= self.saved_at <= self.at:
            reported_at = self.saved_at
        else:
            reported_at = self.at
        return Claim(
            id=0,
            kind=kind,
            drawn_at=drawn_at,
            value=result.value,
            sample_id=result.sample_id,
            source=self.source,
            origin=self.origin,
            who=self.who,
            at=self.at,
            reported_at=reported_at,
            known_at=self.at if result.reported_at is None else min(result.reported_at, self.at),
            dated=dated,
            batch=self.batch,
        )


def row_key(row: Claim | LabResult) -> tuple[float, str]:
    """What a row of a file or a feed is known by."""
    return round(row.drawn_at, 3), row.sample_id.casefold()


def latest_rows(claims: Sequence[Claim]) -> dict[tuple[float, str], Claim]:
    """What one origin says now, given all its claims, oldest first."""
    replaced = {former for claim in claims for former in claim.replaces}
    return {row_key(claim): claim for claim in claims if claim.id not in replaced}


def news_in(listed: Sequence[Claim], earlier: Sequence[Claim], is_whole_list: bool) -> list[Claim]:
    """The listed claims that their origin has not made before, each naming the row that it changes.

    If this `is_whole_list` of the origin, a row that has left it may have come back with another draw time.
    """
    before = latest_rows(earlier)
    rows = {row_key(claim): claim for claim in sorted(listed, key=lambda claim: claim.dated or 0)}
    gone = [before[key] for key in sorted(before.keys() - rows.keys())] if is_whole_list else []
    news = []
    for key, claim in sorted(rows.items()):
        former = before.get(key)
        if former and same_value(former.value, claim.value) and claim.dated in (None, former.dated):
            continue
        former = former or _take_moved(claim, gone)
        news.append(replace(claim, replaces=(former.id,)) if former else claim)
    return news


def _take_moved(claim: Claim, gone: list[Claim]) -> Claim | None:
    first = bisect_left(gone, claim.drawn_at - LONGEST_LINK, key=lambda row: row.drawn_at)
    last = bisect_right(gone, claim.drawn_at + LONGEST_LINK, key=lambda row: row.drawn_at)
    return next((gone.pop(index) for index in range(first, last) if are_linked(gone[index], claim)), None)
