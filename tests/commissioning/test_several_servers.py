"""The commands, at a site with a redundant pair and a further server."""

from pathlib import Path

import pytest

from softsensor.config import load
from softsensor.core.times import iso
from tests.support.command_line import softsensor, write_config
from tests.support.node_opcua import NodeServer, Tag, node_id

T0 = 1.7e9
OUTPUTS = {"out": Tag(0, "Float", writable=True), "ok": Tag(False, "Boolean", writable=True)}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with (
        NodeServer(tmp_path_factory.mktemp("a"), {"T1": 1} | OUTPUTS, secure=True) as a,
        NodeServer(tmp_path_factory.mktemp("b"), {"T1": 1} | OUTPUTS, secure=True) as b,
        NodeServer(tmp_path_factory.mktemp("skid"), {"F1": 2}, secure=True) as skid,
    ):
        yield a, b, skid


@pytest.fixture
def config(site, tmp_path, monkeypatch):
    """Written by `init`, one server after the other."""
    a, b, skid = site
    monkeypatch.chdir(tmp_path)
    sensors = {"L": {"inputs": {"T1": {}, "F1": {}}}}
    saved = write_config(tmp_path, {"http": {"port": 0}, "store": {"max_megabytes": 10}, "sensors": sensors}, "s.toml")
    softsensor("init", a.url, b.url, "--from", saved, typed="y\ny\n", code=4)
    again = ("--from", "softsensor.toml", "--force", "--fingerprint", skid.fingerprint)
    softsensor("init", skid.url, "--server", "skid", *again)
    return Path("softsensor.toml")


def outcomes(config, code):
    findings = softsensor("check", "--config", config, "--json", code=code).json()["findings"]
    return {finding["subject"]: finding["outcome"] for finding in findings}


def test_init_cert_and_browse_reach_each_server(site, config):
    a, b, skid = site
    loaded = load(config, live=True)
    assert (loaded.opcua.urls, loaded.servers["skid"].url) == ((a.url, b.url), skid.url)
    assert {name: tag.server for name, tag in loaded.sensors["L"].inputs.items()} == {"T1": "", "F1": "skid"}
    assert softsensor("cert", "trust", "--config", config).out.count("is trusted") == 3
    assert node_id("T1") in softsensor("browse", "--config", config).out
    assert node_id("F1") in softsensor("browse", "--config", config, "--server", "skid").out
    assert "one of skid" in softsensor("browse", "--config", config, "--server", "skidd", code=1).err


def test_check_tries_every_address(site, config):
    a, b, _ = site
    found = outcomes(config, 0)
    assert [found[f"L input {name}"] for name in (f"T1 ({a.url})", f"T1 ({b.url})", "F1 (skid)")] == ["ok"] * 3
    try:
        b.set_service_level(1)
        assert outcomes(config, 0)[f"OPC UA ServiceLevel ({b.url})"] == "warning"
        a.set_service_level(0)
        assert outcomes(config, 1)["OPC UA pair"] == "failed"
    finally:
        a.set_service_level(255)
        b.set_service_level(255)


def test_ok_for_control_without_a_heartbeat_fails_the_check(config):
    table = f'[sensors.L.write_back]\nvalue = "{node_id("out")}"\nok_for_control = "{node_id("ok")}"\n'
    config.write_text(config.read_text() + table)
    assert [subject for subject, outcome in outcomes(config, 1).items() if outcome == "failed"] == ["L write_back"]


def test_import_takes_each_input_from_its_server_and_says_when_it_moves_times(site, config):
    a, _, skid = site
    a.add_history("T1", [(T0 + 60 * row, row) for row in range(60)])
    skid.add_history("F1", [(T0 + 3600 + 60 * row, row) for row in range(60)])
    skid.offset_clock(3600)
    done = softsensor("import", "--config", config, "--opcua", "--from", iso(T0), "--to", iso(T0 + 3600), "--json")
    assert done.json()["L"]["coverage"] == pytest.approx({"T1": 1, "F1": 1}, abs=0.02)
    assert "ahead of ours, so the times of F1 were moved by -3600 s" in done.err
