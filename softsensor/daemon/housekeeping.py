"""The store's chores: notice imports, save small state, pack and prune, and score recent predictions."""

import asyncio
from collections.abc import Mapping

from softsensor.adapters import heap
from softsensor.adapters.store.outbox import OutboxCounts
from softsensor.adapters.store.store import Store
from softsensor.daemon.clock import Clock
from softsensor.daemon.sensor.runner import SensorRunner

_MAINTAIN_EVERY = 60.0
_SAVE_EVERY = 600.0
_SCORED_AT_ONCE = 5


class Housekeeping:
    def __init__(self, store: Store, clock: Clock, runners: Mapping[str, SensorRunner]) -> None:
        self.outbox = OutboxCounts()
        self.last_loss_at: float | None = None
        self._store, self._clock, self._runners = store, clock, runners
        self._maintained_at: float | None = None
        self._not_loaded: set[str] = set()

    async def step(self) -> None:
        is_first = self._maintained_at is None
        if self._maintained_at is None or self._clock.pace() - self._maintained_at >= _MAINTAIN_EVERY:
            self._maintained_at = self._clock.pace()
            await asyncio.to_thread(self._store.samples.maintain, self._clock.now())
        before, self.outbox = self.outbox, await asyncio.to_thread(self._store.outbox.counts)
        if not is_first and self.outbox.lost + self.outbox.set_aside > before.lost + before.set_aside:
            self.last_loss_at = self._clock.now()
        await self._load_imports()
        for runner in [runner for runner in self._runners.values() if runner.performance is None][:_SCORED_AT_ONCE]:
            with runner.problems.guard("score", "recent predictions could not be scored"):
                await runner.score()
        for runner in list(self._runners.values()):
            await runner.refit_if_due()
        await self.save_state(_SAVE_EVERY)
        heap.give_back_free_memory()

    async def _load_imports(self) -> None:
        """The store names each import once, so one that cannot be loaded is kept for the next round."""
        changed = self._not_loaded | await asyncio.to_thread(self._store.records.changed_elsewhere)
        self._not_loaded = set()
        for name in changed:
            if runner := self._runners.get(name):
                with runner.problems.guard("import", "imported history could not be loaded") as attempt:
                    await runner.reload_history()
                if attempt.failure:
                    self._not_loaded.add(name)

    async def save_state(self, older_than: float) -> None:
        runners = list(self._runners.values())
        for runner in runners:
            await runner.service.save_if_needed()
        unsaved = [(runner, state) for runner in runners if (state := runner.take_unsaved_state(older_than))]

        def save_together() -> None:
            with self._store.records.transaction():
                for runner, state in unsaved:
                    runner.repository.state.save_live(state)

        if not unsaved:
            return
        try:
            await asyncio.to_thread(save_together)
        except Exception:
            for runner, _ in unsaved:
                runner.note_failed_save()
            raise
