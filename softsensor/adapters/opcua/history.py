"""Past values from a server that keeps them."""

import contextlib
import math
from array import array
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from asyncua import ua

from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.values import NO_NAMESPACE, status_problem, tag_value
from softsensor.core.signals.readings import TagSeries
from softsensor.numerics.types import Floats

PAGE = 2000
MAX_VALUES = 10_000_000  # for each node
MAX_IDLE_PAGES = 5
SKEW_TO_CORRECT = 5.0  # a smaller figure may be the network's delay
_NO_BOUND = ("BadBoundNotFound", "BadBoundNotSupported")
_NO_HISTORY = ("BadHistoryOperationUnsupported", "BadHistoryOperationInvalid", "BadNotReadable")


@dataclass(frozen=True)
class History(TagSeries):
    coverage: float  # the share of the period for which the record has good values
    problem: str = ""  # why there is none, or why it ends early


async def history(connection: PlantConnection, node_ids: Sequence[str], start: float, end: float) -> dict[str, History]:
    """Values from `start` to `end` by our clock, the one that held at `start` included.

    Raises `PlantError` only if there is no connection to begin with; any later fault is in a node's `problem`.
    """
    async with connection.session(None) as session:
        return {node_id: await _Download(session, node_id, start, end).run() for node_id in node_ids}


class _Download:
    def __init__(self, session: Session, node_id: str, start: float, end: float) -> None:
        self._session, self._node_id, self._start, self._end = session, node_id, start, end
        self._skew = round(session.clock_skew) if abs(session.clock_skew) > SKEW_TO_CORRECT else 0.0
        self._times, self._values = array("d"), array("d")
        self._bound: float | None = None  # the last value before the start

    async def run(self) -> History:
        problem = ""
        try:
            await self._follow_pages()
            await self._add_value_at_start()
        except PlantError as error:
            problem = str(error)
            if self._times:  # so that the last value is not held over what we could not read
                self._times.append(self._times[-1] + 0.001)
                self._values.append(math.nan)
        times, values = np.array(self._times), np.array(self._values)
        if not problem and not np.isfinite(values).any():
            problem = "the server has no good values for this period; check that it records the tag"
        return History(times, values, self._coverage(times, values), problem)

    def _coverage(self, times: Floats, values: Floats) -> float:
        """A silence far longer than the tag's usual ones is a hole in the record."""
        spans = np.diff(times, append=max(self._end, times.max(initial=0)))
        usual = np.quantile(spans, 0.9) if len(spans) else 0.0
        covered = np.minimum(spans, 10 * usual)[np.isfinite(values)].sum()
        return min(1.0, float(covered) / max(self._end - self._start, 0.001))

    async def _follow_pages(self) -> None:
        """Asks again from the last value until nothing is new: servers cut answers short, and repeat pages."""
        while not self._times or self._times[-1] < self._end:
            had, idle = len(self._times), 0
            async with contextlib.aclosing(self._pages()) as pages:
                async for page in pages:
                    idle = 0 if self._take(page) else idle + 1
                    if idle > MAX_IDLE_PAGES:
                        break
            if len(self._times) == had:
                if idle > MAX_IDLE_PAGES:
                    raise PlantError("the server repeats a page of history", "export the rest to a file")
                return

    async def _add_value_at_start(self) -> None:
        """Not for a tag with no value in the period: the server may have stopped recording it long ago."""
        if not self._times or self._times[0] == self._start:
            return
        if self._bound is None:  # not every server gives bounds, so read one value backwards
            details = ua.ReadRawModifiedDetails(False, ua.get_win_epoch(), self._stamp(self._start), 1, False)
            result = await self._request(details, None)
            await self._release(details, result)
            self._take(_values_of(result))
        if self._bound is not None:
            self._times.insert(0, self._start)
            self._values.insert(0, self._bound)

    async def _pages(self) -> AsyncGenerator[list[ua.DataValue], None]:
        begin = self._times[-1] if self._times else self._start
        details = ua.ReadRawModifiedDetails(False, self._stamp(begin), self._stamp(self._end), PAGE, not self._times)
        result = await self._request(details, None)
        if result.StatusCode.is_bad() and details.ReturnBounds:
            details.ReturnBounds = False
            result = await self._request(details, None)
        try:
            while True:
                if result.StatusCode.name in _NO_HISTORY:
                    raise PlantError("the server keeps no history of it", "enable that, or import a file")
                if result.StatusCode.is_bad() and result.StatusCode.name != "BadNoData":
                    raise PlantError(status_problem(result.StatusCode), "check the node id and the user's rights")
                yield _values_of(result)
                if not result.ContinuationPoint:
                    return
                result = await self._request(details, result.ContinuationPoint)
        finally:
            await self._release(details, result)

    async def _release(self, details: ua.ReadRawModifiedDetails, result: ua.HistoryReadResult) -> None:
        if result.ContinuationPoint:  # a server has few of them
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
        async with self._session.within(self._session.settings.connect_timeout):
            return (await self._session.client.uaclient.history_read(request))[0]

    def _take(self, page: list[ua.DataValue]) -> bool:
        """Whether the page held anything new."""
        had = len(self._times)
        for data in page:
            stamp = data.SourceTimestamp or data.ServerTimestamp
            if stamp is None or stamp.year < 1970 or (data.StatusCode and data.StatusCode.name in _NO_BOUND):
                continue
            at = round(stamp.timestamp() - self._skew, 3)
            if at < self._start:
                self._bound = tag_value(data).number
            elif self._times and at == self._times[-1]:
                self._values[-1] = tag_value(data).number
            elif at <= self._end and (not self._times or at > self._times[-1]):
                self._times.append(at)
                self._values.append(tag_value(data).number)
        if len(self._times) > MAX_VALUES:
            raise PlantError(f"it has over {MAX_VALUES:,} values in this period", "ask for a shorter one")
        return len(self._times) > had

    def _stamp(self, at: float) -> datetime:
        return datetime.fromtimestamp(at + self._skew, UTC)


def _values_of(result: ua.HistoryReadResult) -> list[ua.DataValue]:
    return getattr(result.HistoryData, "DataValues", None) or []
