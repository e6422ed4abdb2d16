"""Sends one sensor's predictions to the control system, beside the sampling loop, so that no write holds that up."""

import asyncio

from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.settings import WriteBackNodes
from softsensor.adapters.opcua.writeback import Claim, WriteBack
from softsensor.adapters.store.sensor.published import fresh_for
from softsensor.core.records import Prediction, Status
from softsensor.daemon.sensor.runner import SensorRunner


class Writer:
    """It outlasts a reload that leaves its nodes alone, so that it need not listen for another writer again."""

    def __init__(self, runner: SensorRunner, connection: PlantConnection, nodes: WriteBackNodes) -> None:
        """It blocks, as it reads the store."""
        self._runner = runner
        self._nodes = nodes
        self._saved_nodes = runner.repository.state.written_nodes()
        self._claim = Claim(runner.settings.sample_period, was_ours=self._saved_nodes == nodes.by_role)
        self._write_back = WriteBack(connection, nodes, self._claim)
        self._unwritten: tuple[Prediction, float] | None = None  # with the pace time at which its tags were read
        self._task: asyncio.Task[None] | None = None
        self._is_stopped = False

    @property
    def problem(self) -> str:
        """A lost connection is left out, as that is said once for all sensors."""
        return self._write_back.problem if self._write_back.connection.connected else ""

    def writes_to(self, connection: PlantConnection, nodes: WriteBackNodes) -> bool:
        shares_an_address = not set(connection.settings.urls).isdisjoint(self._write_back.connection.settings.urls)
        return shares_an_address and nodes.by_role == self._nodes.by_role

    def carry_on(self, connection: PlantConnection) -> None:
        """After a reload."""
        self._write_back.connection = connection
        self._claim.period = self._runner.settings.sample_period

    def submit(self, prediction: Prediction, read_at: float) -> None:
        """If the last round is still under way, only the newest prediction is written after it."""
        if self._is_stopped:
            return
        self._unwritten = (prediction, read_at)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._write_all())

    async def finish(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    async def stop(self) -> None:
        """Marks the value bad, so that the control system need not wait for the heartbeat. Nothing is written after."""
        self._is_stopped = True
        self._unwritten = None
        await self.finish()
        if self._claim.is_held:
            await self._write_back.write(Prediction(self._runner.clock.now(), Status.BAD, "the sensor has stopped"))

    async def _write_all(self) -> None:
        runner = self._runner
        while self._unwritten:
            prediction, read_at = self._unwritten
            self._unwritten = None
            # After the process was suspended, a prediction may be far too old to offer.
            if runner.clock.pace() - read_at > fresh_for(runner.settings):
                continue
            with runner.problems.guard("write-back", "the write-back failed"):
                if not await self._write_back.write(prediction):
                    runner.note_failed_write()
                await self._save_claim()

    async def _save_claim(self) -> None:
        """A restart, and `softsensor check`, must be able to tell our own writes from another's."""
        nodes = self._nodes.by_role if self._claim.is_ours else {}
        if nodes != self._saved_nodes:
            await asyncio.to_thread(self._runner.repository.state.save_written_nodes, nodes)
            self._saved_nodes = nodes
