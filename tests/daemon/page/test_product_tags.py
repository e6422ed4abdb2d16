"""The simulator's own config, with an analyser and grades, from its OPC UA server to the page and InfluxDB."""

from playwright.sync_api import expect

from softsensor.core.times import iso
from softsensor.simulator import nodes
from softsensor.simulator.analyser import AnalyserSettings
from softsensor.simulator.evaporator import DEFAULT_START, Evaporator
from softsensor.simulator.process.grades import grade_at
from softsensor.simulator.signals import Signals
from softsensor.simulator.sources import LivePlant
from softsensor.studies.plant import input_readings
from tests.support import live_toy
from tests.support.browser import visit
from tests.support.daemon import Daemon, Simulator
from tests.support.servers import InfluxDB, wait_until
from tests.support.stored import DAY

START = DEFAULT_START + 1.5 * DAY  # Half way through a run of one grade.


def test_both_are_checked_and_shown(browser, tmp_path):
    plant = Evaporator(0, START - 10 * DAY, signals=Signals(analyser=AnalyserSettings(), grades=True))
    history, grade = plant.record(10), grade_at(0, START)
    options = "--lockstep", "--speed=60", f"--start={iso(START)}", "--analyser", "--grades"
    with Simulator(tmp_path, *options) as simulator, InfluxDB(tmp_path) as influx:
        document = nodes.daemon_config(LivePlant(plant), simulator.url, tmp_path / "state")
        document["sensors"]["evaporator"]["sample_period"] = "1min"
        daemon = Daemon(tmp_path, document | {"influxdb": live_toy.settings_table(influx.settings())})
        daemon.import_history(input_readings(history.tags, daemon.config.sensors["evaporator"]), history.assays)
        checked = daemon.command("check", code=None).stdout
        [line] = [line for line in checked.splitlines() if "tag grade" in line]
        assert (line.split()[0], f"'{grade}'" in line, "tag analyser valid" in checked) == ("ok", True, True)

        with daemon:
            view = daemon.wait_for(lambda view: view["value"] and view["analyser"]["correction"])
            assert (view["grade"], 4 < view["analyser"]["bias"] < 7) == (grade, True)
            with visit(browser, daemon, "/?sensor=evaporator", chart=False) as page:
                expect(page.locator(".faceplate")).to_contain_text(f"Grade{grade}")
                expect(page.locator(".faceplate")).to_contain_text("Analyser less lab+")
            words = wait_until(lambda: influx.query("SELECT text FROM input WHERE input = 'grade'"))
            assert {row["text"] for row in words} == {grade}
            assert influx.query("SELECT value FROM input WHERE input = 'analyser'")
