import asyncio
import json

import pytest
from typer.testing import CliRunner

from softsensor.adapters.opcua import certificates
from softsensor.cli.main import app
from softsensor.commissioning.checks.plant import check_plant
from softsensor.config import Config
from softsensor.errors import UserError
from tests.support.node_opcua import APPLICATION_URI, NodeServer, Tag, node_id
from tests.support.opcua_certificates import issue
from tests.support.servers import free_port

TAGS = {
    "T1": Tag(118.5, unit="°C", source_time=1.7e9),
    "Feed flow": Tag(410, "Int16", unit="m³/h"),
    "note": Tag("[red]\x1b[2J", "String"),
    "broken": Tag(1.0, status="BadSensorFailure"),
    "drawn": Tag(1.7e9, "DateTime"),
    "out": Tag(0, "Int16", writable=True),
    "beat": Tag(0, "Byte", writable=True),
} | {f"spare{number}": 0.0 for number in range(1200)}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    identity = issue(APPLICATION_URI, days=10)
    with NodeServer(tmp_path_factory.mktemp("server"), TAGS, secure=True, identity=identity) as server:
        yield server


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words, answer="": CliRunner().invoke(app, words, input=answer, catch_exceptions=False)


def test_browse_asks_once_then_lists_node_id_value_and_unit(server, run):
    first = run("browse", server.url, "--limit", "5", answer="y\n")
    assert server.fingerprint in first.stderr
    assert "There may be more" in first.stderr
    assert f"Plant/T1 {node_id('T1')} 118.5 °C" in " ".join(first.stdout.split())
    assert "[red]?[2J" in first.stdout
    found = json.loads(run("browse", server.url, "--search", "FLOW plant", "--json").stdout)
    tag = {"path": "Plant/Feed flow", "node": node_id("Feed flow"), "value": 410, "unit": "m³/h", "problem": ""}
    assert found == {"tags": [tag], "complete": True}


def test_browse_finds_every_tag_below_a_root(server, run):
    words = ("browse", server.url, "--fingerprint", server.fingerprint, "--json", "--limit", "5000", "--root")
    found = json.loads(run(*words, "nsu=urn:test:plant;i=1").stdout)
    assert sorted(tag["node"] for tag in found["tags"]) == sorted(map(node_id, TAGS))
    with pytest.raises(UserError, match="not on the server"):
        run(*words, node_id("nothing"))


def test_a_browse_that_the_server_cuts_short_says_so(server, run):
    server.cut_browsing_short()
    try:
        result = run("browse", server.url, "--fingerprint", server.fingerprint, "--json", "--limit", "5000")
    finally:
        server.cut_browsing_short(False)
    assert not json.loads(result.stdout)["complete"]
    assert "not all of the tree could be read" in result.stderr


@pytest.mark.parametrize(("words", "answer"), [((), "n\n"), ((), ""), (("--fingerprint", "ab" * 32), "y\n")])
def test_nothing_is_trusted_without_consent(server, run, tmp_path, words, answer):
    with pytest.raises(UserError, match="fingerprint"):
        run("cert", "trust", server.url, *words, answer=answer)
    assert not list(tmp_path.rglob("*.der"))


def test_create_trust_and_show(server, run, tmp_path):
    def shown():
        return {entry["role"]: entry["sha256"] for entry in json.loads(run("cert", "show", "--json").stdout)}

    thumbprint = bytes.fromhex(certificates.describe(server.certificate)["sha1"]).hex(":").upper()
    run("cert", "trust", server.url, "--fingerprint", thumbprint)
    run("cert", "create")
    first = shown()
    assert first["trusted"] == server.fingerprint
    run("cert", "create")
    assert shown() == first
    run("cert", "create", "--replace")
    assert shown()["ours"] != first["ours"]
    assert len(list(tmp_path.rglob("key.pem"))) == 2


def diagnose(opcua, state_dir, reads, **tables):
    sensor = {"inputs": {name: {"node": node} for name, node in reads.items()}, "sample_period": 0.1} | tables
    config = Config.model_validate({"state_dir": state_dir, "opcua": opcua, "sensors": {"L": sensor}})
    return asyncio.run(check_plant(config, {}, ()))


def test_diagnose_tries_everything_and_writes_nothing(server, tmp_path):
    server.offset_clock(3600)
    reads = {name: node_id(name) for name in ("T1", "broken", "nothing")} | {"by index": "ns=2;s=T1"}
    writes = {"value": node_id("out"), "status": node_id("spare1"), "heartbeat": node_id("beat")}
    assays = {"value_node": node_id("spare2"), "time_node": node_id("drawn")}
    findings = diagnose(server.settings(), tmp_path, reads, write_back=writes, assay_nodes=assays)
    assert {finding.subject.rpartition("plant;s=")[2]: finding.outcome for finding in reversed(findings)} == {
        "OPC UA server": "ok",
        "OPC UA security": "ok",
        "OPC UA client certificate": "ok",
        "OPC UA server certificate": "warning",
        "OPC UA clock": "warning",
        "L input T1": "ok",
        "L input broken": "failed",
        "L input nothing": "failed",
        "L input by index": "warning",
        "spare2": "ok",
        "out": "warning",
        "spare1": "failed",
        "beat": "ok",
    }
    assert any("118.5 (source time 2023-11-14" in finding.detail for finding in findings)
    assert all(finding.remedy for finding in findings if finding.outcome != "ok")
    assert server.take_writes() == []


def test_diagnose_names_the_node_of_a_dead_device(server, tmp_path):
    server.delay({"spare3": 20})
    findings = diagnose(server.settings(), tmp_path, {"dead": node_id("spare3"), "live": node_id("T1")})
    (failed,) = (finding for finding in findings if finding.outcome == "failed")
    assert (failed.subject, "in time" in failed.detail) == ("L input dead", True)


def test_diagnose_says_that_the_server_is_away(tmp_path):
    (finding,) = diagnose({"url": f"opc.tcp://127.0.0.1:{free_port()}"}, tmp_path, {"T1": node_id("T1")})
    assert (finding.outcome, "firewall" in finding.remedy) == ("failed", True)
