"""The child process that retunes. It takes pickled jobs on standard input until that closes."""

import os
import pickle
import resource
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from softsensor.errors import UserError

_PROGRESS_EVERY = 0.1


def frame(message: object) -> bytes:
    payload = pickle.dumps(message)
    return len(payload).to_bytes(8) + payload


def _serve(jobs: BinaryIO, replies: BinaryIO) -> None:
    from softsensor.core.lifecycle.retune import retune

    last_sent = 0.0

    def send(kind: str, content: Any) -> None:
        replies.write(frame((kind, content)))
        replies.flush()

    def progress(done: float, doing: str) -> None:
        nonlocal last_sent
        if time.monotonic() - last_sent > _PROGRESS_EVERY:
            last_sent = time.monotonic()
            send("progress", (done, doing))

    while header := jobs.read(8):
        job = pickle.loads(jobs.read(int.from_bytes(header)))
        try:
            send("result", retune(job, progress))
        except UserError as error:
            send("error", str(error))
        except MemoryError:
            send("error", "training ran out of memory; lower max_assays, or raise training.max_megabytes")


def main(max_bytes: int) -> None:
    # The daemon decides when its child stops.
    for ignored in (signal.SIGINT, signal.SIGHUP):
        signal.signal(ignored, signal.SIG_IGN)
    os.nice(10)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
    # If the machine runs out of memory, this is the process to lose.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(BrokenPipeError):
        _serve(sys.stdin.buffer, replies)


if __name__ == "__main__":
    main(int(sys.argv[1]))
