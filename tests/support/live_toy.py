"""The toy plant in real time: its history ends now, and node-opcua serves its last readings."""

import time
from dataclasses import replace

from softsensor.core.signals.readings import Readings
from tests.support import toy
from tests.support.daemon import Daemon
from tests.support.node_opcua import NodeServer, Tag, node_id

OUTPUTS = {
    "value": Tag(0, "Float", writable=True),
    "status": Tag(0, "Int16", writable=True),
    "ok_for_control": Tag(False, "Boolean", writable=True),
    "heartbeat": Tag(0, "UInt16", writable=True),
}
PLANT = toy.plant(assays=40)
ROWS = 641  # the last assay has just been reported
STEADY = dict(zip("abc", PLANT.readings.values[ROWS - 1].tolist(), strict=True))
# The server holds its values, and in a trial of many minutes they would count as frozen.
STILL_INPUTS = {"inputs": {name: {"node": node_id(name), "frozen_after": "1d"} for name in "abc"}}


def server(folder, **options):
    lab = {"lab_value": Tag(0.0, status="BadNoData"), "lab_time": Tag(0, "DateTime", status="BadNoData")}
    return NodeServer(folder / "plc", STEADY | OUTPUTS | lab, **{"secure": True} | options)


def settings_table(settings):
    return settings.model_dump(mode="json", exclude_defaults=True)


def daemon(folder, plc, names=("toy",), sensor=None, **top):
    """Not yet started. The first sensor has the settings in `sensor`."""
    table = toy.TABLE | {"sample_period": "0.1s", "inputs": {name: {"node": node_id(name)} for name in "abc"}}
    sensors = dict.fromkeys(names, table) | {names[0]: table | (sensor or {})}
    running = Daemon(folder, {"opcua": settings_table(plc.settings()), "sensors": sensors} | top)
    rows = PLANT.readings[:ROWS]
    shift = time.time() // 1 - rows.times[-1]
    results = [replace(r, drawn_at=r.drawn_at + shift, reported_at=r.reported_at + shift) for r in PLANT.results]
    for name in names:
        running.import_history(Readings(rows.times + shift, rows.values, rows.quality), results, name)
    return running
