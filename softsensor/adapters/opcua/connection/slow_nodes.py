"""Keeps nodes that do not answer, as those of a dead device behind a gateway, from holding up all the others."""

import asyncio
import math
from collections.abc import Sequence

from asyncua import ua

from softsensor.adapters.opcua.session import Session
from softsensor.adapters.supervision import cancel

_REQUESTS_AT_ONCE = 50

Answers = dict[str, ua.DataValue]  # by node id; a node that did not answer in time is left out


class SlowNodes:
    """A node that is set aside is left out of live reads, until it answers in time in a second session."""

    def __init__(self) -> None:
        self.set_aside: list[str] = []  # in the order in which they are tried again
        self._timed_out: set[str] = set()  # those whose last read met a wholly silent server

    async def read(self, session: Session, node_ids: Sequence[str]) -> Answers:
        """Raises `TimeoutError` if the server answers nothing at all."""
        set_aside = set(self.set_aside)
        asked = [node_id for node_id in node_ids if node_id not in set_aside]
        try:
            answers = await read_promptly(session, asked)
        except TimeoutError:
            # A server that takes one request at a time is silent while it waits for a device. If it has let us
            # log in anew and falls silent over the same nodes, they are the cause.
            self._set_aside([node_id for node_id in asked if node_id in self._timed_out])
            self._timed_out.update(asked)
            raise
        self._timed_out.difference_update(asked)
        if len(answers) < len(asked):
            self._set_aside([node_id for node_id in asked if node_id not in answers])
        return answers

    async def try_again(self, second: Session) -> bool:
        """Reads each by itself. Returns whether any has answered, and so is read live again."""
        tried = list(self.set_aside)
        answers: Answers = {}
        for start in range(0, len(tried), _REQUESTS_AT_ONCE):
            answers |= await _read_in_parts(second, tried[start : start + _REQUESTS_AT_ONCE], second.timeout)
        self._timed_out.difference_update(answers)
        left = [node_id for node_id in self.set_aside if node_id not in answers]
        # The first of them may have held up those behind it, so it goes last.
        self.set_aside = left[1:] + left[:1]
        return bool(answers)

    def _set_aside(self, node_ids: list[str]) -> None:
        self.set_aside = list(dict.fromkeys([*self.set_aside, *node_ids]))


async def read_promptly(
    session: Session, node_ids: Sequence[str], stamps: ua.TimestampsToReturn = ua.TimestampsToReturn.Neither
) -> Answers:
    """One read of all the nodes. If that times out though the server still answers, they are read in parts."""
    half = session.timeout / 2
    whole = asyncio.create_task(session.read_live(node_ids, stamps))
    tasks = [whole]
    try:
        await asyncio.wait([whole], timeout=half)
        if not whole.done():
            sign_of_life = asyncio.create_task(session.read_live([]))
            tasks.append(sign_of_life)
            await asyncio.wait([whole], timeout=half)
        if whole.done():
            return dict(zip(node_ids, whole.result(), strict=True))
        if not sign_of_life.done():
            raise TimeoutError
        sign_of_life.result()
    finally:
        await cancel(*tasks)
    return await _read_in_parts(session, node_ids, half)


async def _read_in_parts(session: Session, node_ids: Sequence[str], seconds: float) -> Answers:
    """All parts are asked for at once. Neighbours stay together, as they mostly belong to one sensor."""
    if not node_ids:
        return {}
    size = math.ceil(len(node_ids) / _REQUESTS_AT_ONCE)
    parts = [node_ids[start : start + size] for start in range(0, len(node_ids), size)]
    tasks = [asyncio.create_task(session.read_live(part)) for part in parts]
    try:
        done, _ = await asyncio.wait(tasks, timeout=seconds)
        answers: Answers = {}
        for part, task in zip(parts, tasks, strict=True):
            if task in done:
                answers.update(zip(part, task.result(), strict=True))
        return answers
    finally:
        await cancel(*tasks)
