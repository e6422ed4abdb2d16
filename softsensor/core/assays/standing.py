"""Which assay stands for a sample, given all that has been said about it.

A person's last decision outranks the lab, and the lab outranks a hand entry. Among the lab's claims the later
report stands. Saying a thing again does not make it later, so a file can be read any number of times.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import Literal

from softsensor.core.assays.claims import Claim, same_value
from softsensor.core.assays.links import MINUTE, is_result_of
from softsensor.core.records import Assay


def standing_claim(sample: Sequence[Claim]) -> Claim | None:
    """The claim whose value stands. None if the sample has no result, or only undone ones. Oldest claim first."""
    results = _results(sample)
    if not results:
        return None
    if decisions := [claim for claim in sample if claim.is_decision]:
        return decisions[-1]
    if reports := [claim for claim in results if claim.kind == "reported"]:
        return _latest_report(reports)
    # A retry of "10min ago" gives a later time than the one that was meant.
    return min(results, key=lambda claim: claim.drawn_at)


def standing_assay(assay_id: int, sample: Sequence[Claim]) -> Assay | None:
    standing = standing_claim(sample)
    if standing is None:
        return None
    results = _results(sample)
    drawn_at, value = standing.drawn_at, standing.value
    if standing.kind == "reported":
        repeats = [claim for claim in results if claim.kind == "reported" and _says_the_same(claim, standing)]
        drawn_at = _noted_time(sample) or _most_exact_time(repeats)
        # Of 245.6 and its 32-bit form 245.600006, the first is what the lab wrote.
        value = min((claim.value for claim in repeats), key=lambda value: (len(repr(value)), value))
    known_at = max(results[0].known_at, drawn_at)
    sample_id = next((claim.sample_id for claim in results if claim.sample_id), "")
    return Assay(assay_id, drawn_at, known_at, value, results[0].source, sample_id, _decision(sample))


def _results(sample: Sequence[Claim]) -> list[Claim]:
    return [claim for claim in sample if claim.is_result and claim.counts]


def _says_the_same(one: Claim, other: Claim) -> bool:
    return same_value(one.value, other.value) and abs(one.drawn_at - other.drawn_at) < MINUTE


def _latest_report(reports: Sequence[Claim]) -> Claim:
    news: list[Claim] = []
    for claim in sorted(_with_possible_report_times(reports), key=lambda claim: (claim.reported_at, claim.id)):
        if claim.replaces or not any(_repeats(claim, earlier) for earlier in news):
            news.append(claim)
    return news[-1]


def _with_possible_report_times(reports: Sequence[Claim]) -> Iterator[Claim]:
    """No claim was reported after a later one arrived, whatever a clock that was ahead has stamped on it."""
    next_arrival = inf
    for claim in reversed(reports):
        yield replace(claim, reported_at=next_arrival) if claim.reported_at > next_arrival else claim
        next_arrival = min(next_arrival, claim.at)


def _repeats(claim: Claim, earlier: Claim) -> bool:
    is_reported_anew = claim.dated not in (None, earlier.dated) and claim.reported_at > earlier.reported_at
    return _says_the_same(claim, earlier) and not is_reported_anew


def _most_exact_time(claims: Iterable[Claim]) -> float:
    return min((claim.drawn_at for claim in claims), key=lambda at: (at % MINUTE == 0, at))


def _noted_time(sample: Sequence[Claim]) -> float | None:
    """When the sample was noted as taken, unless someone has typed another time for it."""
    noted = next((claim for claim in sample if claim.kind == "noted"), None)
    results = _results(sample)
    if noted is None or any(claim.kind == "typed" and claim.drawn_at != noted.drawn_at for claim in results):
        return None
    return noted.drawn_at if any(is_result_of(claim, noted) for claim in results) else None


def _decision(sample: Sequence[Claim]) -> Literal["none", "corrected", "forced", "retracted"]:
    decision: Literal["none", "corrected", "forced", "retracted"] = "none"
    for claim in sample:
        match claim.kind:
            case "forced" | "retracted":
                decision = claim.kind
            # Only forcing, which needs an operator, brings a retracted assay back.
            case "corrected" if decision != "retracted":
                decision = claim.kind
    return decision


def keep_ids(samples: Sequence[Sequence[Claim]], assay_ids: Mapping[int, int]) -> dict[int, int]:
    """The assay id that each sample inherits, by the sample's index. `assay_ids` has the assay of each claim so far.

    An id stays with its oldest claim that counts. Of two assays that prove to be one, the older keeps its id.
    """
    heirs = [
        (not claim.counts, claim.id, index)
        for index, sample in enumerate(samples)
        for claim in sample
        if claim.id in assay_ids and claim.kind != "noted"
    ]
    kept: dict[int, int] = {}
    used = set()
    for _, claim_id, index in sorted(heirs):
        if index not in kept and assay_ids[claim_id] not in used:
            kept[index] = assay_ids[claim_id]
            used.add(assay_ids[claim_id])
    return kept
