"""Takes a model that was trained elsewhere through the challenge and the approval that a retune goes through."""

from dataclasses import replace

from softsensor.core import effects, events
from softsensor.core.lifecycle.portable import PortableSensor, check_suits, run_challenge
from softsensor.core.records import AuditEntry, ModelRecord
from softsensor.daemon import threads
from softsensor.daemon.sensor.runner import SensorRunner


async def import_model(
    runner: SensorRunner, offered: PortableSensor, name: str, by: AuditEntry
) -> tuple[ModelRecord, int]:
    """Returns the model's record with its verdict, and how many of the file's assays were taken.

    They are taken only by a sensor that is still collecting. Elsewhere they would move the value with no challenge.
    """
    async with runner.lock:
        check_suits(offered, runner.settings)
        taken = 0
        if runner.engine.fitted.model is None and runner.engine.fitted.paired < runner.settings.min_assays:
            assays = await threads.ASSAYS.run(runner.repository.take_paired, offered.paired, name, by)
            await runner.assays_changed(assays)
            taken = len(assays)
        [asked] = await runner.send(events.ModelOffered(offered.model))
        assert isinstance(asked, effects.Challenge)
        result = await threads.ASSAYS.run(run_challenge, asked.job)
        [saved] = await runner.send(events.ChallengeDone(by.at, asked.job, result), replace(by, action="import model"))
    assert isinstance(saved, effects.SaveModels)
    assert saved.trained
    return saved.trained.record, taken
