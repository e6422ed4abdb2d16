"""Lab results from the LIMS's database."""

import asyncio

from softsensor.config import Config
from softsensor.daemon.sensor.actions import take_results
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.sources.source import Source, refusals_in_words


def source(runner: SensorRunner, config: Config) -> Source | None:
    query = runner.settings.assay_sql
    if query is None:
        return None

    async def poll() -> None:
        # A daemon with no LIMS does not carry the database drivers.
        from softsensor.adapters.lims.reading import read_recent

        found = await asyncio.to_thread(read_recent, query, config.zone, runner.clock.now())
        receipts = await take_results(runner, found.results, "sql", runner.entry("sql"), is_whole_list=True)
        runner.problems.note("refused sql", refusals_in_words("The LIMS", receipts))
        runner.problems.note("unusable sql", found.unusable_summary)

    return Source(poll, query.poll_every, "assays could not be read from the LIMS")
