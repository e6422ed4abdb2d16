"""Calls a function in a child process with capped memory and time, so that no file can take its caller down."""

import faulthandler
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from softsensor.errors import UserError

T = TypeVar("T")

_IDLE_SECONDS = 3.0  # A child waits this long for the next file, as starting one costs more than most files do.
_REMEDY = "copy the table alone to a new file, or export a shorter period as CSV"


class Child:
    """One process, started when it is needed. Calls from several threads take turns."""

    def __init__(self) -> None:
        self._turn = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._idle = threading.Timer(_IDLE_SECONDS, self.close)

    def call(self, function: Callable[[], T], megabytes: int, seconds: float) -> T:
        with self._turn:
            self._idle.cancel()
            if self._process is None or self._process.poll() is not None:
                self.close()
                self._process = _start()
            assert self._process.stdin
            assert self._process.stdout
            started = time.monotonic()
            try:
                pickle.dump((function, megabytes, seconds), self._process.stdin)
                self._process.stdin.flush()
                answer = pickle.load(self._process.stdout)
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                self.close()
                is_late = time.monotonic() - started >= seconds
                limit = f"{seconds:.0f} s" if is_late else f"{megabytes:,} MB of memory"
                raise UserError(f"it is damaged, or reading it takes more than {limit}; {_REMEDY}") from None
            self._idle = threading.Timer(_IDLE_SECONDS, self.close)
            self._idle.daemon = True
            self._idle.start()
        if isinstance(answer, UserError):
            raise answer
        return cast(T, answer)

    def close(self) -> None:
        with self._turn:
            self._idle.cancel()
            if self._process:
                with suppress(BrokenPipeError), self._process:
                    self._process.kill()
            self._process = None


def _start() -> subprocess.Popen[bytes]:
    # Arrow's own allocator and BLAS's threads reserve memory that they never use, and the cap would count it.
    settings = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"import {__name__} as child; child.serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | settings | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )


def _cap_memory(megabytes: int) -> None:
    """Running into the cap may abort the process, which must then leave no core file."""
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        caps = [cap for cap in (hard, megabytes * 1_000_000) if cap != resource.RLIM_INFINITY]
        resource.setrlimit(resource.RLIMIT_DATA, (min(caps), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def serve() -> None:
    """The child's side. It ends with its parent's pipe, or when it passes a cap."""
    while True:
        function, megabytes, seconds = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(seconds, exit=True)
        _cap_memory(megabytes)
        try:
            answer = function()
        except MemoryError:
            return
        except UserError as error:
            answer = error
        except Exception as error:
            answer = UserError(f"it cannot be read ({str(error)[:200]}); save it again as CSV")
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        faulthandler.cancel_dump_traceback_later()
