"""`import` and `check` with a LIMS in PostgreSQL."""

import time

from softsensor.core.times import iso
from tests.support.command_line import softsensor, write_config
from tests.support.postgres import PostgreSQL
from tests.support.stored import open_store

QUERY = "SELECT * FROM results WHERE drawn_at BETWEEN :start AND :end"


def test_results_are_imported_once_and_checked(tmp_path):
    start = time.time() // 3600 * 3600 - 86400
    rows = [(-9, "39", None), (1, "40", iso(start + 5000)), (2, "41", None), (3, "<5", None)]
    with PostgreSQL() as lims:
        lims.execute("CREATE TABLE results (drawn_at timestamptz, value text, reported_at timestamptz)")
        for hour, *rest in rows:
            lims.execute("INSERT INTO results VALUES (%s, %s, %s)", iso(start + 3600 * hour), *rest)
        sensor = {"inputs": {"T1": {}}, "assay_sql": lims.table(QUERY), "lab_files": {"turnaround": "2h"}}
        config = write_config(tmp_path, {"http": {"port": 0}, "sensors": {"L": sensor}})
        command = "import", "--config", config, "--sql-assays", "--from", iso(start), "--json"
        first, again = softsensor(*command), softsensor(*command)
        assert "no result" in softsensor(*command, "--to", iso(start + 60), code=1).err
        findings = softsensor("check", "--config", config, "--json", code=1).json()["findings"]
    assert (first.json()["L"]["assays"]["new"], again.json()["L"]["assays"]["new"]) == (2, 0)
    assert "'<5' is not a plain number" in first.err
    with open_store(tmp_path / "state") as store:
        stored = [(assay.value, assay.reported_at - start) for assay in store.records.assays("L")]
    assert stored == [(40, 5000), (41, 4 * 3600)]
    assert [finding["outcome"] for finding in findings if finding["subject"] == "L LIMS"] == ["warning", "ok"]
