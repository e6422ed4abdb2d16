"""Turns a backtest's settings, or none, into a config for a live plant."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from softsensor.adapters.opcua import browsing
from softsensor.adapters.opcua.connection import open_best_session
from softsensor.adapters.opcua.matching import match_tags
from softsensor.adapters.opcua.settings import OpcUaSettings, check_node_id
from softsensor.config import Config, SensorConfig
from softsensor.errors import UserError

Document = dict[str, Any]

_STARTER_INPUTS = ("T1", "F1")
_LIVE_PERIOD = SensorConfig.model_fields["sample_period"].default


@dataclass(frozen=True)
class Lookup:
    sensor: str
    input: str
    matches: list[browsing.Tag]


def draft(base: Config | None, nodes: Mapping[str, str], server_name: str) -> Document:
    """`nodes` gives inputs their ids on that server. With no `base` it names the inputs too, and ids may be empty."""
    starter: Document = {"sensors": {"product": {"inputs": {name: {} for name in nodes or _STARTER_INPUTS}}}}
    document: Document = base.model_dump(exclude_defaults=True) if base else starter
    for sensor in document["sensors"].values():
        # A backtest's period is the spacing of the export's rows. Windows span `lag_range` whatever the period.
        if base and not base.all_servers and sensor.get("sample_period", 0) > _LIVE_PERIOD:
            del sensor["sample_period"]
    inputs = [item for sensor in document["sensors"].values() for item in sensor["inputs"].items()]
    for wanted, node in nodes.items():
        named = [tag for name, tag in inputs if name == wanted]
        named = named or [tag for name, tag in inputs if name.casefold() == wanted.casefold()]
        if len(named) != 1:
            known = ", ".join(name for name, _ in inputs[:40])
            raise UserError(f"--node: {len(named)} inputs are named {wanted!r}; name just one of {known}")
        named[0]["node"] = node and check_node_id(node)
        if server_name:
            named[0]["server"] = server_name
    return document


async def find_nodes(
    document: Document, server_name: str, server: OpcUaSettings, pki_dir: Path, root: str
) -> tuple[list[Lookup], bool]:
    """Gives each input that has no node the one tag of its name, if there is one. Also says if all tags were seen."""
    wanted = {
        (sensor, name): tag.get("column") or name
        for sensor, table in document["sensors"].items()
        for name, tag in table["inputs"].items()
        if not tag.get("node") and tag.get("server", server_name) == server_name
    }
    async with open_best_session(server, pki_dir) as session:
        if not wanted:
            return [], True
        listing = await browsing.browse(session, root=root, limit=browsing.MAX_NODES)
    found = match_tags(wanted.values(), listing.tags)
    lookups = [Lookup(sensor, name, found[column]) for (sensor, name), column in wanted.items()]
    for lookup in lookups:
        if len(lookup.matches) == 1:
            (match,) = lookup.matches
            tag = document["sensors"][lookup.sensor]["inputs"][lookup.input]
            tag |= {"node": match.node, "server": server_name, "unit": tag.get("unit") or match.unit}
    return lookups, listing.complete
