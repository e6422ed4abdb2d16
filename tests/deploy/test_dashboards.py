"""The dashboards: against Grafana's schema, and each query against real servers that the daemon feeds."""

import json
import re
import subprocess
from datetime import datetime
from urllib.parse import quote

import httpx
import pytest
import yaml

from softsensor.core.times import iso
from softsensor.daemon.api.metrics import HELP
from softsensor.simulator.evaporator import DEFAULT_START, TAGS
from tests.support import grafana
from tests.support.daemon import Simulator, command, evaporator_daemon
from tests.support.servers import InfluxDB, Prometheus, program, wait_until

SENSOR = 'Lout (α+β), "A" o\'clock [1] a\\b $x=1'
ADVICE = {"spec": [230, 250], "look_ahead": "15min"}
PROCESS, HEALTH = grafana.dashboard("process"), grafana.dashboard("health")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """InfluxDB, Prometheus and the dashboards' variables, after a little of everything has happened."""
    folder = tmp_path_factory.mktemp("stack")
    with InfluxDB(folder) as influx, Simulator(folder) as simulator:
        daemon = evaporator_daemon(folder, simulator, days=0, sensor=ADVICE, influxdb={"url": influx.url, "api": "v1"})
        daemon.configure(daemon.document | {"sensors": {SENSOR: daemon.document["sensors"]["evaporator"]}})
        daemon.sensor = quote(SENSOR)
        with daemon, Prometheus(folder, [address := daemon.url.removeprefix("http://")]) as prometheus:
            _live_a_little(daemon, folder)
            wait_until(lambda: prometheus.query("softsensor_recent_rmse"), what="a scored assay")
            now = datetime.fromisoformat(daemon.get("/status")["now"]).timestamp()
            wait_until(lambda: influx.query(f"SELECT status FROM prediction WHERE time >= {now:.0f}s"))
            start, end = round((DEFAULT_START - 86400) * 1000), round(now * 1000)
            variables = {"sensor": SENSOR, "simulated": "true", "input": "Lin", "step": "1m", "instance": address}
            variables |= {"__from": str(start), "__to": str(end), "__interval": "10m", "__rate_interval": "1m"}
            yield influx, prometheus, variables | {"timeFilter": f"time >= {start}ms and time <= {end}ms"}


def _live_a_little(daemon, folder):
    history, start = folder / "history", iso(DEFAULT_START)
    command("simulate", "--history", history, "--days", 10, "--start", start)
    daemon.command("import", "--tags", history / "tags.csv", "--assays", history / "assays.csv")
    first = daemon.wait_for(lambda view: view["value"])
    view = daemon.wait_for(lambda view: view["value"] and view["at"] > first["at"])
    daemon.post("assays", value=view["value"], drawn_at=view["at"])
    daemon.post("events", kind="excluded", start="20h ago", end="14h ago", why="a leak")
    daemon.post("events", kind="instrument_changed", input="T1", start="3h ago")
    mistake = daemon.post("events", kind="cleaning", start="9h ago", end="8h ago", why="cancelled")
    daemon.post(f"events/{mistake['id']}/cancel")


def _influx_rows(influx, query, variables):
    """The simulated time stands for now."""
    return influx.query(grafana.fill(query, variables).replace("now()", f"{variables['__to']}ms"))


def _targets(dashboard):
    return [(panel["title"], target) for panel in dashboard["panels"] for target in panel["targets"]]


def _annotations():
    return {annotation["name"]: annotation["target"] for annotation in PROCESS["annotations"]["list"]}


def test_every_influxdb_query_gives_every_column_and_only_for_its_sensor(stack):
    influx, _, variables = stack
    for title, target in [*_targets(PROCESS), *_annotations().items()]:
        rows = _influx_rows(influx, target["query"], variables)
        assert rows, title
        assert not [column for column in rows[0] if all(row[column] is None for row in rows)], title
        assert not _influx_rows(influx, target["query"], variables | {"sensor": ".*"}), title

    influx_variables = [variable for variable in PROCESS["templating"]["list"] if variable["type"] == "query"]
    choices = [{row["value"] for row in _influx_rows(influx, one["query"], variables)} for one in influx_variables]
    assert choices == [{SENSOR}, {"true"}, set(TAGS)]

    # A period that began before the time range is shown, and a cancelled one is not.
    later = variables | {"__from": str(int(variables["__to"]) - 18 * 3600_000)}
    periods = _influx_rows(influx, _annotations()["Plant periods"]["query"], later)
    assert [period["text"] for period in periods] == ["Excluded: a leak"]

    # An old value is not shown as the present one.
    value = PROCESS["panels"][0]["targets"][0]["query"]
    assert not _influx_rows(influx, value, variables | {"__to": str(int(variables["__to"]) + 30 * 86400_000)})


def test_each_annotation_has_a_title_column_apart_from_its_text(stack):
    """Without one, Grafana shows the time, in milliseconds, as the title. It names a column `measurement.field`."""
    influx, _, variables = stack
    for name, target in _annotations().items():
        measurement = re.search(r"FROM (\w+)", target["query"])[1]
        for row in _influx_rows(influx, target["query"], variables):
            columns = {f"{measurement}.{field}": value for field, value in row.items()}
            assert columns.pop(target["titleColumn"]), name
            assert len([column for column in columns if target["textColumn"] in column]) == 1, name


def test_every_prometheus_query_gives_one_series(stack):
    _, prometheus, variables = stack
    for title, target in _targets(HEALTH):
        expression = grafana.fill(target["expr"], variables)
        assert len(wait_until(lambda: prometheus.query(expression), what=title)) == 1  # noqa: B023
        if "sensor=" in expression:
            assert not prometheus.query(grafana.fill(target["expr"], variables | {"sensor": ".*"})), title
    for variable in HEALTH["templating"]["list"][:2]:
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        [found] = prometheus.query(grafana.fill(series, variables))
        assert found["metric"][label] == variables[variable["name"]]


def test_promtool_takes_the_metrics_and_none_is_left_out(stack):
    text = httpx.get(f"http://{stack[2]['instance']}/metrics", trust_env=False).text
    done = subprocess.run([program("promtool"), "check", "metrics"], input=text, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    # These two need a fault and a certificate.
    assert set(HELP) - set(re.findall(r"^softsensor_(\w+)", text, re.M)) <= {
        "cause",
        "certificate_expiry_timestamp_seconds",
    }


def test_the_schema_takes_the_dashboards(tmp_path):
    assert grafana.schema_errors([PROCESS, HEALTH], tmp_path) == ""


def test_the_schema_check_finds_mistakes(tmp_path):
    text = json.dumps(PROCESS)
    mistakes = {"gridPos": "gridPosition", "graphMode": "graphStyle", '"points"': '"dots"', "fillBelowTo": "fillUnder"}
    errors = grafana.schema_errors([json.loads(text.replace(*mistake)) for mistake in mistakes.items()], tmp_path)
    assert [wrong for wrong in mistakes.values() if wrong not in errors] == []


@pytest.mark.parametrize("dashboard", [PROCESS, HEALTH], ids=["process", "health"])
def test_data_sources_are_provisioned_and_a_link_leads_to_retrain(dashboard):
    sources = yaml.safe_load((grafana.FOLDER / "provisioning/datasources/softsensor.yml").read_text())["datasources"]
    used = re.findall(r'"datasource": (\{.*?\})', json.dumps(dashboard))
    assert set(used) < {json.dumps({"type": source["type"], "uid": source["uid"]}) for source in sources}
    assert dashboard["links"][0]["url"] == "${page:raw}/?sensor=${sensor:percentencode}#retrain"
