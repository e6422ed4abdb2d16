"""Lab results from a pair of OPC UA nodes, which the sampling loop reads with the tags."""

from softsensor.daemon.sampling.link import Link
from softsensor.daemon.sensor.actions import take_results
from softsensor.daemon.sources.source import refusals_in_words


async def take_node_results(link: Link) -> None:
    """Results stay on the link until they are stored."""
    runner = link.runner
    with runner.problems.guard("assay nodes", "an assay from OPC UA could not be stored"):
        while link.results:
            receipts = await take_results(runner, link.results[:1], "opcua", runner.entry("opcua"))
            runner.problems.note("refused opcua", refusals_in_words("OPC UA", receipts))
            del link.results[0]
