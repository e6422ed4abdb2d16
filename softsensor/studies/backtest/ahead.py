"""Trains for a backtest's next retunes on other cores, while the replay goes on.

What a retune will train on is guessed from the history. A result is used only if its guess was exactly right, and
otherwise the retune trains as usual. So nothing depends on the guesses or on the number of cores, but the time.
"""

import hashlib
import multiprocessing
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from itertools import islice

import loky
import numpy as np

from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.lifecycle.lifecycle import OUTGROWN
from softsensor.core.lifecycle.retune import (
    Learnt,
    RetuneJob,
    RetuneResult,
    learn,
    retired_assays,
    retune,
    training_selection,
)
from softsensor.model import Dataset, Workings
from softsensor.model.features.retention import bounded
from softsensor.studies.backtest.driver import Retuner

# For each scheduled retune after a given time, the snapshot of a sensor that never had a model.
Foresee = Callable[[float], Iterator[TrainingSnapshot]]

# Each takes 120 MB. More would only wait for the replay.
_MOST_WORKERS = 3
# With fewer assays there are too few retunes to repay starting a process.
_FEWEST_ASSAYS = 100
# A worker ends after so many idle seconds, so that none outlives a backtest that was killed.
_IDLE_SECONDS = 30
# The matrices are small, so more threads only wait for each other.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def useful_workers(assays: int) -> int:
    if multiprocessing.current_process().daemon:
        # A worker of the caller's own pool may not start processes.
        return 0
    cores = int(loky.cpu_count())
    return min(cores, _MOST_WORKERS) if cores > 1 and assays >= _FEWEST_ASSAYS else 0


@contextmanager
def training_ahead(foresee: Foresee, workers: int) -> Iterator[Retuner]:
    pool = None
    # A system may allow no semaphores.
    with suppress(OSError, NotImplementedError):
        if workers:
            pool = loky.ProcessPoolExecutor(workers, timeout=_IDLE_SECONDS, initializer=_ignore_ctrl_c, env=_ONE_THREAD)
    if pool is None:
        yield retune
        return
    try:
        yield _Ahead(foresee, pool, workers).retune
    finally:
        pool.shutdown(kill_workers=True)


def _ignore_ctrl_c() -> None:
    """The backtest ends its workers itself."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


class _Ahead:
    def __init__(self, foresee: Foresee, pool: loky.ProcessPoolExecutor, workers: int) -> None:
        self._foresee = foresee
        self._pool = pool
        self._workers = workers
        self._started: dict[bytes, Future[Learnt]] = {}  # by the digest of their data
        self._unfinished: list[Future[Learnt]] = []  # wrong guesses too
        # Any task starts the workers, which then load their libraries while the first assays are replayed.
        with suppress(OSError):
            pool.submit(int)

    def retune(self, job: RetuneJob, *, workings: Workings) -> RetuneResult:
        return retune(job, learn_from=lambda data: self._learn(job, data), workings=workings)

    def _learn(self, job: RetuneJob, data: Dataset) -> Learnt:
        started = self._started.pop(_digest(data), None)
        # If a worker dies or cannot start, as it may for want of memory, this process does the work.
        with suppress(loky.BrokenProcessPool, OSError):
            self._start_next(job)
            if started:
                return started.result()
        return learn(job.snapshot.settings, job.choice, data)

    def _start_next(self, job: RetuneJob) -> None:
        earlier, self._started = self._started, {}
        self._unfinished = [training for training in self._unfinished if not training.done()]
        for data in islice(self._guesses(job), self._workers):
            key = _digest(data)
            if key in earlier:
                self._started[key] = earlier[key]
            # A training cannot be called back, so wrong guesses must not pile up in front of a right one.
            elif key not in self._started and len(self._unfinished) < 2 * self._workers:
                self._started[key] = self._pool.submit(learn, job.snapshot.settings, job.choice, data)
                self._unfinished.append(self._started[key])

    def _guesses(self, job: RetuneJob) -> Iterator[Dataset]:
        """The next retunes' data, if each new model is promoted and no further offset comes to light."""
        known = job.snapshot
        max_assays = known.settings.max_assays
        selection = training_selection(known)
        in_use = {assay.id for assay, _ in known.entries}
        last_at = job.started_at
        for future in self._foresee(job.started_at):
            keep = np.isin(np.arange(len(selection.ids)), bounded(selection.data, max_assays))
            in_use -= retired_assays(selection, keep, max_assays)
            in_use |= {assay.id for assay, _ in future.entries if assay.reported_at >= last_at}
            entries = tuple((assay, window) for assay, window in future.entries if assay.id in in_use)
            before = selection.paired
            selection = training_selection(
                replace(future, entries=entries, plausible=known.plausible, offsets=known.offsets)
            )
            if selection.paired >= OUTGROWN * before:
                # That retune will come before its time.
                return
            last_at = future.now
            yield selection.data


def _digest(data: Dataset) -> bytes:
    digest = hashlib.sha256()
    for field in fields(data):
        part = getattr(data, field.name)
        digest.update(repr(np.shape(part)).encode())
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.digest()
