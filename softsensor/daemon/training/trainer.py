"""Runs retunes in a child process, so that a crash, a hang or a leak cannot reach the loop."""

import asyncio
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress

from softsensor.config.schema import TrainingSettings
from softsensor.core.lifecycle.retune import RetuneJob, RetuneResult
from softsensor.core.times import rough_duration
from softsensor.daemon.training import training_process
from softsensor.errors import UserError
from softsensor.numerics.types import Progress

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Trainer:
    """One job at a time. The process is kept between jobs until `close`, to save its start-up."""

    def __init__(self) -> None:
        self._process: Process | None = None

    async def retune(self, job: RetuneJob, limits: TrainingSettings, progress: Progress) -> RetuneResult:
        """Raises UserError with the reason if there is no result."""
        try:
            async with asyncio.timeout(limits.timeout):
                return await self._exchange(job, limits, progress)
        except TimeoutError:
            await self.close()
            cause = f"training took over {rough_duration(limits.timeout)} and was stopped"
            raise UserError(f"{cause}; lower max_assays, or raise training.timeout") from None
        except (asyncio.IncompleteReadError, OSError):
            await self.close()
            raise UserError("the training process died; see the daemon's log, and check free memory") from None

    async def _exchange(self, job: RetuneJob, limits: TrainingSettings, progress: Progress) -> RetuneResult:
        if self._process is None or self._process.returncode is not None:
            command = sys.executable, "-P", "-m", training_process.__name__, str(limits.max_megabytes * 2**20)
            environment = os.environ | _ONE_THREAD
            self._process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, env=environment)
        jobs, replies = self._process.stdin, self._process.stdout
        assert jobs is not None
        assert replies is not None
        jobs.write(training_process.frame(job))
        await jobs.drain()
        while True:
            kind, content = pickle.loads(await replies.readexactly(int.from_bytes(await replies.readexactly(8))))
            if isinstance(content, RetuneResult):
                return content
            if kind == "error":
                raise UserError(content)
            progress(*content)

    async def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()
