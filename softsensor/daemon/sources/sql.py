"""Lab results from the LIMS's database."""

import asyncio

from softsensor.config import Config
from softsensor.daemon.sensor.actions import note_problem, take_results
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.sources.source import Source, refusals_in_words


def source(runner: SensorRunner, config: Config, analysis: str) -> Source | None:
    query = runner.settings.analyses[analysis].assay_sql
    if query is None:
        return None

    async def poll() -> None:
        # A daemon with no LIMS does not carry the database drivers.
        from softsensor.adapters.lims.reading import read_recent

        found = await asyncio.to_thread(read_recent, query, config.zone, runner.clock.now())
        receipts = await take_results(
            runner, found.results, "sql", runner.entry("sql"), is_whole_list=True, analysis=analysis
        )
        note_problem(runner, "refused sql", refusals_in_words("The LIMS", receipts), analysis)
        note_problem(runner, "unusable sql", found.unusable_summary, analysis)

    return Source(poll, query.poll_every, "assays could not be read from the LIMS")
