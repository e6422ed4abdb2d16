"""Keeps a store that this release's daemon wrote, which every later release must open.

Before a release, run `python -m tests.support.released_store`. An archive of a past release is never written again.
"""

import hashlib
import json
import tarfile
import tempfile
from operator import attrgetter
from pathlib import Path

import numpy as np

from softsensor import __version__
from softsensor.adapters.store.backup import back_up
from softsensor.adapters.store.records.tokens import add_token
from tests.support.daemon import Simulator, evaporator_daemon
from tests.support.stored import DAY, open_store

FOLDER = Path(__file__).parents[1] / "adapters/store/released"
SENSOR, INPUTS = "evaporator", ("T1", "F1", "Lin", "T2", "F2")


def contents(store):
    """The count and a digest of each kind of thing. Fields are named, so that a later one changes nothing."""

    def fields(items, names):
        return [attrgetter(*names.split())(item) for item in items]

    records, readings = store.records, store.samples.readings(SENSOR, INPUTS)
    assays = records.assays(SENSOR, include_retired=True)
    revisions = [revision for assay in assays for revision in records.revisions(SENSOR, assay.id)]
    kinds = {
        "assays": fields(assays, "id drawn_at reported_at value source sample_id decision"),
        "revisions": fields(revisions, "at who assay.value"),
        "windows": fields(records.windows(SENSOR, include_retired=True).values(), "inputs step cells"),
        "outcomes": fields(records.outcomes(SENSOR).values(), "state reason"),
        "models": fields(records.models(SENSOR), "version trained_at inputs C sigma outcome verdict error"),
        "activations": fields(records.activations(SENSOR), "at version reason"),
        "events": fields(records.events(SENSOR), "id kind start end input note cancelled"),
        "audit": fields(records.audit(), "at who sensor action detail why"),
        "tokens": fields(records.tokens(), "name role hash"),
        "readings": list(zip(readings.times, readings.values, readings.quality, strict=True)),
        "predictions": fields(
            store.samples.predictions(SENSOR),
            "at status reason value lower upper bias control_value ok_for_control model_version",
        ),
    }
    return {
        kind: [len(rows), hashlib.sha256(json.dumps(rows, default=np.ndarray.tolist).encode()).hexdigest()[:16]]
        for kind, rows in kinds.items()
    }


def write(folder):
    with Simulator(folder) as plant:
        daemon = evaporator_daemon(folder, plant, days=3, sensor={"min_assays": 12})
        with daemon:
            view = daemon.wait_for(lambda view: view["value"])
            assay = daemon.post("assays", value=round(view["value"], 1), drawn_at="now")
            daemon.command("assay", "retract", assay["id"], "--why", "wrong bottle")
            daemon.post("events", kind="excluded", start="2025-12-30 00:00", end="2025-12-30 01:00", why="trial")
            daemon.stop()
        with daemon.open_store() as store:  # so that there are packed samples as well as recent ones
            stopped = store.samples.last_time(SENSOR)
            store.samples.maintain(stopped + 2 * DAY)
            add_token(store.records, "lab", "lab", "engineer", stopped)
        with daemon:
            daemon.wait_for(lambda view: view["value"])
            daemon.stop()
    copy = folder / "copy"
    back_up(daemon.config.state_dir, copy)
    with open_store(copy, simulated=True) as store:
        expected = {"contents": contents(store), "sensor": daemon.document["sensors"][SENSOR]}
    (copy / "expected.json").write_text(json.dumps(expected))
    FOLDER.mkdir(exist_ok=True)
    with tarfile.open(FOLDER / f"{__version__}.tar.xz", "w:xz") as archive:
        for name in ("records.db", "samples.db", "expected.json"):
            archive.add(copy / name, name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
