"""Reads a node's raw history, page by page."""

import contextlib
import math
from array import array
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
from asyncua import ua

from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.values import NO_NAMESPACE, TagValue, status_name, status_problem, tag_value
from softsensor.core.signals.readings import Codes, Quality
from softsensor.numerics.types import Floats

PAGE = 2000
MAX_VALUES = 10_000_000  # for each node
MAX_REPEATED_PAGES = 5
# A historian may answer with an empty page for each of its files that has nothing for the tag.
MAX_EMPTY_PAGES = 1000
SKEW_TO_CORRECT = 5.0  # a smaller figure may be the network's delay
_NO_BOUND = ("BadBoundNotFound", "BadBoundNotSupported")
_NO_HISTORY = ("BadHistoryOperationUnsupported", "BadHistoryOperationInvalid", "BadNotReadable")
_UNREAD = TagValue(math.nan, Quality.MISSING)
_EXPORT_IT = "export it to a file, and import that"

# It is entered for each request, and may delay it or refuse it with a `PlantError`.
Gate = Callable[[], contextlib.AbstractAsyncContextManager[None]]


@dataclass(frozen=True)
class History:
    """One node's record. A value holds until the next one."""

    times: Floats  # (n,), rising, by our clock
    values: Floats  # (n,), NaN where the server gave no usable number
    quality: Codes  # (n,)
    coverage: float  # the share of the period for which the record has good values
    skew: float  # the seconds that were taken off the server's times, to put them on our clock
    problem: str = ""  # why there is none, or why it ends early
    as_grade: "History | None" = None  # the record of a grade's tag, if that reads otherwise, as text does


# Downloads some nodes of one server, from a start to an end.
HistorySource = Callable[[Sequence[str], float, float], Awaitable[dict[str, History]]]


async def download(
    session: Session, node_ids: Sequence[str], start: float, end: float, gate: Gate = contextlib.nullcontext
) -> dict[str, History]:
    """Values from `start` to `end` by our clock, the one that held at `start` included.

    It does not raise: a fault is in its node's `problem`.
    """
    return {node_id: await _Download(session, node_id, start, end, gate).run() for node_id in node_ids}


class _Download:
    def __init__(self, session: Session, node_id: str, start: float, end: float, gate: Gate) -> None:
        self._session = session
        self._gate = gate
        self._node_id = node_id
        self._start = start
        self._end = end
        self._skew = round(session.clock_skew) if abs(session.clock_skew) > SKEW_TO_CORRECT else 0.0
        self._times = array("d")
        self._values = array("d")
        self._quality = array("B")
        self._as_grades: dict[float, TagValue] = {}  # by time, for the values that read otherwise as a grade
        self._bound: TagValue | None = None  # the last value before the start
        self._undated = 0  # values that came with no usable time

    async def run(self) -> History:
        problem = ""
        try:
            await self._follow_pages()
            await self._add_value_at_start()
        except PlantError as error:
            problem = str(error)
            if self._times:  # The last value must not stand for the part that we could not read.
                self._put(len(self._times), self._times[-1] + 0.001, _UNREAD)
        history = self._history(np.array(self._values), np.array(self._quality), problem)
        if not self._as_grades:
            return history
        values, quality = history.values.copy(), history.quality.copy()
        rows = history.times.searchsorted(list(self._as_grades))
        values[rows] = [grade.number for grade in self._as_grades.values()]
        quality[rows] = [grade.quality for grade in self._as_grades.values()]
        return replace(history, as_grade=self._history(values, quality, problem))

    def _history(self, values: Floats, quality: Codes, problem: str) -> History:
        times = np.array(self._times)
        if self._undated and not self._times:
            problem = f"its values have no usable time, such as a source time in 1601; {_EXPORT_IT}"
        elif not problem and not np.isfinite(values).any():
            problem = "the server has no good values for this period; check that it records the tag"
        return History(times, values, quality, self._coverage(times, quality), self._skew, problem)

    def _coverage(self, times: Floats, quality: Codes) -> float:
        """A silence far longer than the tag's usual ones is a hole in the record."""
        spans = np.diff(times, append=max(self._end, times.max(initial=0)))
        usual = np.quantile(spans, 0.9) if len(spans) else 0.0
        covered = np.minimum(spans, 10 * usual)[quality == Quality.GOOD].sum()
        return min(1.0, float(covered) / max(self._end - self._start, 0.001))

    async def _follow_pages(self) -> None:
        """Asks again from the last value until nothing is new: servers cut answers short, and repeat pages."""
        while not self._times or self._times[-1] < self._end:
            had = len(self._times)
            fault = await self._read_until_stuck()
            if len(self._times) > had:
                continue
            if fault:
                raise PlantError(fault, _EXPORT_IT)
            return

    async def _read_until_stuck(self) -> str:
        """Follows one request's pages. Returns what is wrong with them, if they stop bringing new values."""
        repeated = empty = 0
        async with contextlib.aclosing(self._pages()) as pages:
            async for page in pages:
                if self._take(page):
                    repeated = empty = 0
                elif any(map(_time_of, page)):
                    repeated += 1
                else:
                    empty += 1
                if repeated > MAX_REPEATED_PAGES:
                    return "the server repeats a page of history"
                if empty > MAX_EMPTY_PAGES:
                    return f"the server sent over {MAX_EMPTY_PAGES:,} empty pages of history in a row"
        return ""

    async def _add_value_at_start(self) -> None:
        """Not for a tag with no value in the period: the server may have stopped recording it long ago."""
        if not self._times or self._times[0] == self._start:
            return
        if self._bound is None:  # Not every server gives bounds, so read one value backwards.
            details = ua.ReadRawModifiedDetails(False, ua.get_win_epoch(), self._stamp(self._start), 1, False)
            result = await self._request(details, None)
            await self._release(details, result)
            self._take(_values_of(result))
        if self._bound is not None:
            self._put(0, self._start, self._bound)

    async def _pages(self) -> AsyncGenerator[list[ua.DataValue], None]:
        begin = self._times[-1] if self._times else self._start
        details = ua.ReadRawModifiedDetails(False, self._stamp(begin), self._stamp(self._end), PAGE, not self._times)
        result = await self._request(details, None)
        if result.StatusCode.is_bad() and details.ReturnBounds:
            details.ReturnBounds = False
            result = await self._request(details, None)
        try:
            while True:
                status = status_name(result.StatusCode)
                if status in _NO_HISTORY:
                    raise PlantError("the server keeps no history of it", "enable that, or import a file")
                if result.StatusCode.is_bad() and status != "BadNoData":
                    raise PlantError(status_problem(result.StatusCode), "check the node id and the user's rights")
                yield _values_of(result)
                if not result.ContinuationPoint:
                    return
                result = await self._request(details, result.ContinuationPoint)
        finally:
            await self._release(details, result)

    async def _release(self, details: ua.ReadRawModifiedDetails, result: ua.HistoryReadResult) -> None:
        """A server has few continuation points, so one that we do not follow is given back."""
        if result.ContinuationPoint:
            with contextlib.suppress(PlantError):
                await self._request(details, result.ContinuationPoint, release=True)

    async def _request(
        self, details: ua.ReadRawModifiedDetails, point: bytes | None, release: bool = False
    ) -> ua.HistoryReadResult:
        if (node := self._session.resolve(self._node_id)) is None:
            return ua.HistoryReadResult(NO_NAMESPACE)
        # Historians refuse to give server timestamps.
        request = ua.HistoryReadParameters(
            details, ua.TimestampsToReturn.Source, release, [ua.HistoryReadValueId(node, ContinuationPoint=point)]
        )
        async with self._gate(), self._session.within(self._session.settings.connect_timeout):
            await self._session.renew_channel_if_due()
            return (await self._session.client.uaclient.history_read(request))[0]

    def _take(self, page: list[ua.DataValue]) -> bool:
        """Whether the page held anything new."""
        had = len(self._times)
        for data in page:
            if status_name(data.StatusCode) in _NO_BOUND:
                continue
            stamp = _time_of(data)
            if stamp is None:
                self._undated += 1
                continue
            at = round(stamp - self._skew, 3)
            if at < self._start:
                self._bound = tag_value(data)
            elif at <= self._end and (not self._times or at >= self._times[-1]):
                self._append(at, tag_value(data))
        if len(self._times) > MAX_VALUES:
            raise PlantError(f"it has over {MAX_VALUES:,} values in this period", "ask for a shorter one")
        return len(self._times) > had

    def _append(self, at: float, tag: TagValue) -> None:
        """Of two values with one time, the later stands."""
        if self._times and at == self._times[-1]:
            del self._times[-1], self._values[-1], self._quality[-1]
        self._put(len(self._times), at, tag)

    def _put(self, row: int, at: float, tag: TagValue) -> None:
        self._times.insert(row, at)
        self._values.insert(row, tag.number)
        self._quality.insert(row, tag.quality)
        self._as_grades.pop(at, None)
        if (grade := tag.as_grade()).quality != tag.quality:
            self._as_grades[at] = grade

    def _stamp(self, at: float) -> datetime:
        return datetime.fromtimestamp(at + self._skew, UTC)


def _time_of(data: ua.DataValue) -> float | None:
    """A device with no clock gives a source time in 1601. The server's time then serves, if it came along."""
    for stamp in (data.SourceTimestamp, data.ServerTimestamp):
        if stamp is not None and stamp.year >= 1970:
            return stamp.timestamp()
    return None


def _values_of(result: ua.HistoryReadResult) -> list[ua.DataValue]:
    return getattr(result.HistoryData, "DataValues", None) or []
