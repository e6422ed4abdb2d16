"""The simulator's node ids, and a daemon config that reads them."""

from copy import deepcopy
from pathlib import Path
from typing import Any

from softsensor.simulator.sources import Source

NAMESPACE = "urn:softsensor:simulator"
CLOCK, CLOCK_NOW, WAIT_UNTIL = "Clock", "Clock.Now", "Clock.WaitUntil"
LAB_VALUE, LAB_DRAWN_AT = "Lab.Value", "Lab.DrawnAt"
FEED_LAB_VALUE, FEED_LAB_DRAWN_AT = "Lab.Lin.Value", "Lab.Lin.DrawnAt"
TRUTH, STEAM_SET_POINT = "Truth", "F2.SetPoint"
# By their keys in the daemon's config.
WRITE_BACK = {
    "value": "SoftSensor.Value",
    "status": "SoftSensor.Status",
    "ok_for_control": "SoftSensor.OkForControl",
    "heartbeat": "SoftSensor.Heartbeat",
}


def node_id(name: str) -> str:
    return f"nsu={NAMESPACE};s={name}"


def copy_name(copy: int, tag: str) -> str:
    return f"{copy}.{tag}"


def server_url(port: int) -> str:
    return f"opc.tcp://127.0.0.1:{port}"


def daemon_config(source: Source, url: str, state_dir: Path, copies: int = 0) -> dict[str, Any]:
    """One sensor on the source's tags, or one on each of their copies."""

    def sensor(copy: int | None) -> dict[str, Any]:
        table = deepcopy(source.settings)
        for tag, settings in table["inputs"].items():
            if settings.get("lab"):
                settings["assay_nodes"] = {
                    "value_node": node_id(FEED_LAB_VALUE),
                    "time_node": node_id(FEED_LAB_DRAWN_AT),
                }
            else:
                settings["node"] = node_id(tag if copy is None else copy_name(copy, tag))
        for tag, settings in table.get("tags", {}).items():
            settings["node"] = node_id(tag)
        analyser = table.get("analyser", {})
        for settings in filter(None, (analyser, analyser.get("valid"), table.get("grade"))):
            settings["node"] = node_id(settings["column"])
        table["assay_nodes"] = {"value_node": node_id(LAB_VALUE), "time_node": node_id(LAB_DRAWN_AT)}
        return table

    sensors = {f"{source.name}-{copy}": sensor(copy) for copy in range(copies)} or {source.name: sensor(None)}
    return {
        "state_dir": str(state_dir),
        "simulated": True,
        "opcua": {"url": url, "security": "none"},
        "sensors": sensors,
    }
