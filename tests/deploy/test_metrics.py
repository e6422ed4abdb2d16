"""/metrics of the real daemon."""

from copy import deepcopy

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.daemon import Daemon
from tests.support.node_opcua import NodeServer, node_id
from tests.support.opcua_certificates import issue, save
from tests.support.servers import free_port, wait_until

ODD = 'Lout "α" \\ 1'
SENSOR = {"sample_period": "1s", "inputs": {name: {"node": node_id(name)} for name in ("T1", "F1")}}


def scrape(daemon):
    """Values by name, and then by the labels' values."""
    text, values = daemon.http.get("/metrics").text, {}
    for family in text_string_to_metric_families(text):
        for sample in family.samples:
            values.setdefault(sample.name.removeprefix("softsensor_"), {})[tuple(sample.labels.values())] = sample.value
    return values


def scrape_when(daemon, condition):
    return wait_until(lambda: condition(values := scrape(daemon)) and values)


def test_what_is_unknown_or_gone_is_absent(tmp_path):
    opcua = {"url": f"opc.tcp://127.0.0.1:{free_port()}", "security": "none"}
    with Daemon(tmp_path, {"opcua": opcua, "sensors": {ODD: SENSOR, "other": SENSOR}}) as daemon:
        values = scrape_when(daemon, lambda values: "input_quality_code" in values and "store_bytes" in values)
        assert values["opcua_connected"] == {(): 0}
        assert values["cause"][("no_inputs", ODD)] == 1
        assert values["process_resident_memory_bytes"][()] > 1e6
        unknown = "prediction", "data_age_seconds", "recent_rmse", "model_c", "opcua_clock_skew_seconds", "influxdb_up"
        assert not set(unknown) & set(values)

        fewer = deepcopy(SENSOR)
        del fewer["inputs"]["F1"]
        daemon.configure(daemon.document | {"sensors": {ODD: fewer}})
        daemon.command("reload")
        values = scrape(daemon)
        assert values["input_quality_code"] == {("T1", ODD): 2}
        assert not [name for name, series in values.items() for labels in series if "other" in labels]
        assert httpx.get(f"{daemon.url}/metrics", headers={"Host": "elsewhere"}, trust_env=False).status_code == 401


def test_faults_and_certificates_show(tmp_path):
    ours = issue("urn:test:http", days=20)
    save(ours, tmp_path / "http.crt", tmp_path / "http.key")
    with NodeServer(tmp_path, {"T1": 1.5, "F1": 2.5}, secure=True) as server:
        document = {
            "opcua": {"url": server.url, "server_fingerprint": server.fingerprint},
            "influxdb": {"url": f"http://127.0.0.1:{free_port()}", "api": "v1"},
            "http": {"port": 0, "tls_certificate": "http.crt", "tls_key": "http.key"},
            "sensors": {ODD: SENSOR},
        }
        with Daemon(tmp_path, document) as daemon:
            server.set({"F1": 2.5}, status="BadSensorFailure")
            qualities = {("T1", ODD): 0, ("F1", ODD): 1}
            scrape_when(daemon, lambda values: values.get("input_quality_code") == qualities)
            values = scrape_when(daemon, lambda values: values.get("influxdb_up") == {(): 0})
            expiry = values["certificate_expiry_timestamp_seconds"]
            assert set(expiry) == {("client",), ("server",), ("http",)}
            assert expiry[("http",)] == ours.certificate.not_valid_after_utc.timestamp()

            server.kill()
            scrape_when(daemon, lambda values: values["data_age_seconds"][(ODD,)] > 2)
            server.start()
            values = scrape_when(daemon, lambda values: values["opcua_reconnects_total"][()] > 0)
            assert values["outbox_points"][()] > 0
