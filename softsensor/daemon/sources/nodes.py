"""Lab results from a pair of OPC UA nodes, which the sampling loop reads with the tags."""

from softsensor.daemon.sampling.link import Link
from softsensor.daemon.sensor.actions import note_problem, take_results
from softsensor.daemon.sources.source import refusals_in_words


async def take_node_results(link: Link) -> None:
    """Results stay on the link until they are stored."""
    runner = link.runner
    with runner.problems.guard("assay nodes", "an assay from OPC UA could not be stored"):
        while link.results:
            analysis, result = link.results[0]
            # A reload may have taken that input away.
            if analysis not in runner.settings.analyses:
                del link.results[0]
                continue
            receipts = await take_results(runner, [result], "opcua", runner.entry("opcua"), analysis=analysis)
            note_problem(runner, "refused opcua", refusals_in_words("OPC UA", receipts), analysis)
            del link.results[0]
