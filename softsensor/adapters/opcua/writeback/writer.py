"""Writes predictions to the control system, in an order that never shows a doubtful value as good."""

import asyncio
import logging
from dataclasses import replace

from asyncua import ua

from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.settings import WriteBackNodes
from softsensor.adapters.opcua.values import status_problem
from softsensor.adapters.opcua.writeback.claim import Claim, Contents
from softsensor.adapters.opcua.writeback.outputs import Output, inspect_outputs, read_contents
from softsensor.core.advice.spec import is_flagged
from softsensor.core.records import Prediction, Status

log = logging.getLogger(__name__)

_FLOAT_ERROR = 1e-6  # relative, of a number that is stored in 32 bits
# A gateway may round the value to the steps of a register. A change within this share of its interval is no harm.
_HARMLESS_SHARE = 0.25
_CHANCE_TOLERANCE = 0.01


class WriteBack:
    def __init__(self, connection: PlantConnection, nodes: WriteBackNodes, claim: Claim) -> None:
        self.connection = connection
        self.claim = claim
        self.problem = ""  # why the last prediction was not written in full
        self._nodes = nodes
        self._outputs: dict[str, Output] = {}
        self._namespaces: list[str] | None = None  # the table, of one session, that the outputs were inspected under
        self._status = Status.GOOD  # as the control system has it
        self._beat = 0
        self._is_off_spec = False
        self._value_tolerance = 0.0
        self._withdrawn = False
        self._turn = asyncio.Lock()

    async def write(self, prediction: Prediction) -> bool:
        """One round, which ends at the first request that times out. Returns whether all is well. Never raises."""
        async with self._turn:
            try:
                async with self.connection.session(None) as session:
                    problem = await self._round(session, prediction)
                if problem and problem != self.problem:
                    log.warning("%s", problem)
            except PlantError as error:
                problem = str(error)
            self.problem = problem
            return not problem

    async def _round(self, session: Session, prediction: Prediction) -> str:
        async with session.within(session.timeout):
            contents = await read_contents(session, self._nodes)
            is_new_session = self._namespaces is not session.namespaces
            if is_new_session or self.problem:
                self._outputs = await inspect_outputs(session, self._nodes)
                self._namespaces = session.namespaces
        carries_on = self.claim.is_held and not is_new_session and not self.problem
        if self.claim.observe(contents, prediction.at, is_new_session):
            await self._withdraw(session)
        if not self.claim.is_held:
            return self._why_not_writing()
        if not carries_on:
            self._take_up(contents)
        return await self._publish(session, prediction)

    def _why_not_writing(self) -> str:
        if not self.claim.problem:
            return self._output_problem()
        return (
            f"{self.claim.problem} ({self._nodes.value}), so we do not write until they have stood still; "
            "stop the other writer, or give each its own nodes"
        )

    def _output_problem(self) -> str:
        return next((self._describe(role, out.problem) for role, out in self._outputs.items() if out.problem), "")

    def _take_up(self, contents: Contents) -> None:
        """Carries on from the status, the flag and the count that the control system holds, as after a restart."""
        shown = contents.get("status")
        self._status = next((status for status in Status if shown in (status.value, status.code)), Status.GOOD)
        self._is_off_spec = bool(contents.get("off_spec"))
        if isinstance(beat := contents.get("heartbeat"), float) and abs(beat) < 2**64:
            self._beat = int(beat)

    async def _publish(self, session: Session, prediction: Prediction) -> str:
        problem = self._output_problem()
        if self._withdrawn:  # It stays so until one round has gone through, or the flags would flicker.
            prediction = replace(prediction, status=Status.BAD, ok_for_control=False)
        self._value_tolerance = _value_tolerance(prediction)
        self._is_off_spec = is_flagged(prediction.off_spec, self._is_off_spec)
        for role, content in self._steps(prediction):
            problem = problem or await self._write(session, role, content)
        self._withdrawn = bool(problem)
        if problem:
            await self._withdraw(session)
        return problem

    async def _withdraw(self, session: Session) -> None:
        """The value in the control system is not the one that we vouch for, so it must not stay marked good."""
        await self._write(session, "ok_for_control", False)
        await self._write(session, "status", Status.BAD)

    def _steps(self, prediction: Prediction) -> list[tuple[str, float | Status]]:
        """Bad news goes before the value, good news after it, and the heartbeat last."""
        is_worse = prediction.status.severity > self._status.severity
        is_ok = prediction.ok_for_control and prediction.control_value is not None
        steps: list[tuple[str, float | Status | None]] = [
            ("ok_for_control", None if is_ok else False),
            ("status", prediction.status if is_worse else None),
            ("value", prediction.control_value),
            ("ahead", _without_bumps(prediction.ahead, prediction)),
            ("settled", _without_bumps(prediction.settled, prediction)),
            ("off_spec_chance", prediction.off_spec),
            ("off_spec", None if prediction.off_spec is None else self._is_off_spec),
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
        # It is noted first, as a write that times out may still take effect.
        self.claim.note_write(role, variant.Value, self._tolerance(role))
        async with session.within(session.timeout):
            problem = status_problem(await session.write(output.node_id, variant))
        if problem:
            return self._describe(role, problem)
        if isinstance(content, Status):
            self._status = content
        elif role == "heartbeat":
            self._beat = int(content)
        return ""

    def _tolerance(self, role: str) -> float:
        """How far the server may round what is written."""
        if role == "off_spec_chance":
            return _CHANCE_TOLERANCE
        return self._value_tolerance if role in ("value", "ahead", "settled") else 0.0

    def _describe(self, role: str, problem: str) -> str:
        return f"cannot write the {role} to {self._outputs[role].node_id}: {problem}; run `softsensor check`"


def _without_bumps(coming: float | None, prediction: Prediction) -> float | None:
    """The control value plus what is still to come, so that an assay moves a predictive controller no more abruptly."""
    if coming is None or prediction.value is None or prediction.control_value is None:
        return None
    return prediction.control_value + coming - prediction.value


def _value_tolerance(prediction: Prediction) -> float:
    tolerance = _FLOAT_ERROR * abs(prediction.control_value or 0.0)
    if prediction.lower is not None and prediction.upper is not None:
        tolerance += _HARMLESS_SHARE * (prediction.upper - prediction.lower)
    return tolerance
