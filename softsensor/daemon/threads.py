"""Work with a thread of its own. In the shared pool, a burst of assays or queries would hold up the samples."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")


class Lane:
    def __init__(self, name: str) -> None:
        self._thread = ThreadPoolExecutor(1, name)

    async def run(self, work: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)


SAMPLES = Lane("samples")
# One at a time, as each competes with the loop for the interpreter.
ASSAYS = Lane("assays")
ADVICE = Lane("advice")
