"""Writes predictions to the control system, in an order that never shows a doubtful value as good."""

import asyncio
import logging
from dataclasses import replace

from asyncua import ua

from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.outputs import Output, inspect_outputs
from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.settings import WriteBackNodes
from softsensor.adapters.opcua.values import status_problem
from softsensor.core.records import Prediction, Status

log = logging.getLogger(__name__)


class WriteBack:
    def __init__(self, connection: PlantConnection, nodes: WriteBackNodes) -> None:
        self.problem = ""  # why the last prediction was not written in full
        self._connection = connection
        self._nodes = nodes
        self._outputs: dict[str, Output] = {}
        self._inspected: list[str] | None = None  # the namespace table, of one session, that the outputs belong to
        self._status = Status.GOOD  # as the control system has it
        self._beat = 0
        self._withdrawn = False
        self._turn = asyncio.Lock()

    async def write(self, prediction: Prediction) -> bool:
        """Whether all of it was written. Never raises, and gives up at the first request that times out."""
        async with self._turn:
            try:
                async with self._connection.session(None) as session:
                    problem = await self._publish(session, prediction)
                if problem and problem != self.problem:
                    log.warning("%s", problem)
            except PlantError as error:
                problem = str(error)
            if problem:
                self._inspected = None
            self.problem = problem
            return not problem

    async def _publish(self, session: Session, prediction: Prediction) -> str:
        if self._inspected is not session.namespaces:
            await self._inspect(session)
        problem = next((self._describe(role, out.problem) for role, out in self._outputs.items() if out.problem), "")
        if self._withdrawn:  # until one round has gone through, or the flags would flicker
            prediction = replace(prediction, status=Status.BAD, ok_for_control=False)
        for role, content in self._steps(prediction):
            problem = problem or await self._write(session, role, content)
        self._withdrawn = bool(problem)
        if problem:  # the old value must not stay marked good
            await self._write(session, "ok_for_control", False)
            await self._write(session, "status", Status.BAD)
        return problem

    def _steps(self, prediction: Prediction) -> list[tuple[str, float | Status]]:
        """Bad news goes before the value, good news after it, and the heartbeat last."""
        is_worse = prediction.status.code > self._status.code
        is_ok = prediction.ok_for_control and prediction.control_value is not None
        steps: list[tuple[str, float | Status | None]] = [
            ("ok_for_control", None if is_ok else False),
            ("status", prediction.status if is_worse else None),
            ("value", prediction.control_value),
            ("status", None if is_worse else prediction.status),
            ("ok_for_control", True if is_ok else None),
            ("heartbeat", self._beat + 1),
        ]
        return [(role, content) for role, content in steps if content is not None]

    async def _write(self, session: Session, role: str, content: float | Status) -> str:
        output = self._outputs.get(role)
        if output is None or output.problem:
            return ""
        if isinstance(content, Status):
            variant = ua.Variant(content.value) if output.type == ua.VariantType.String else output.encode(content.code)
        else:
            variant = output.encode(content % output.counts_to if role == "heartbeat" else content)
        if variant is None:
            return self._describe(role, f"the number does not fit its type, {output.type.name}")
        async with session.within(session.settings.timeout):
            problem = status_problem(await session.write(output.node_id, variant))
        if problem:
            return self._describe(role, problem)
        if isinstance(content, Status):
            self._status = content
        elif role == "heartbeat":
            self._beat = int(content)
        return ""

    async def _inspect(self, session: Session) -> None:
        """Carries on from the status and the count that the control system holds, as after a restart."""
        async with session.within(session.settings.timeout):
            self._outputs = await inspect_outputs(session, self._nodes)
        self._inspected = session.namespaces
        held = {role: output.present for role, output in self._outputs.items()}
        self._status = next((status for status in Status if held.get("status") in (status, status.code)), Status.GOOD)
        if isinstance(beat := held.get("heartbeat"), int | float) and abs(beat) < 2**64:
            self._beat = int(beat)

    def _describe(self, role: str, problem: str) -> str:
        return f"cannot write the {role} to {self._outputs[role].node_id}: {problem}; run `softsensor check`"
