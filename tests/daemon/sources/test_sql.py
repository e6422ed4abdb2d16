"""The real daemon, with a LIMS in a real PostgreSQL."""

from softsensor.core.times import iso
from softsensor.simulator.evaporator import DEFAULT_START
from tests.support.daemon import Simulator, evaporator_daemon
from tests.support.postgres import PASSWORD, PostgreSQL
from tests.support.servers import wait_until

QUERY = "SELECT * FROM results WHERE drawn_at BETWEEN :start AND :end"
ADD = "INSERT INTO results VALUES (%s, %s, %s)"


def test_the_daemon_takes_a_new_and_a_corrected_result_and_outlasts_the_database(tmp_path):
    with PostgreSQL() as lims, Simulator(tmp_path, "--speed=1", f"--start={iso(DEFAULT_START)}") as simulator:
        lims.execute("CREATE TABLE results (drawn_at timestamptz, value text, sample_id text)")
        sensor = {"assay_sql": lims.table(QUERY, poll_every="200ms"), "sample_period": "1s"}
        with evaporator_daemon(tmp_path, simulator, days=0, sensor=sensor) as daemon:

            def assays():
                return [(one["id"], one["value"], one["sample_id"], one["source"]) for one in daemon.get("assays")]

            def problems():
                return " ".join(daemon.get()["problems"])

            lims.execute(ADD, iso(DEFAULT_START - 3600), "231.5", "S-1")
            assert wait_until(assays) == [(1, 231.5, "S-1", "sql")]

            lims.stop()
            wait_until(lambda: "cannot log in to the LIMS" in problems())
            lims.start()
            lims.execute("UPDATE results SET value = '235.1'")
            wait_until(lambda: assays() == [(1, 235.1, "S-1", "sql")])
            wait_until(lambda: "LIMS" not in problems())

            lims.execute(ADD, iso(DEFAULT_START - 60), "<5", "S-2")
            lims.execute(ADD, iso(DEFAULT_START + 7200), "230", "S-3")
            wait_until(lambda: "'<5' is not a plain number" in problems() and "time zone" in problems())
            assert len(assays()) == 1
    assert PASSWORD not in daemon.log()
