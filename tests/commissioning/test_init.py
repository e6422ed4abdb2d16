from pathlib import Path

import pytest

from softsensor.cli.output import NO_DAEMON
from softsensor.config import load
from tests.support.command_line import softsensor, write_config
from tests.support.node_opcua import NodeServer, Tag, node_id

CONFIG = Path("softsensor.toml")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    tags = {"Feed.T1": Tag(80, unit="°C"), "F1": 400, "A.Level": 1, "B.Level": 2}
    with NodeServer(tmp_path_factory.mktemp("server"), tags, secure=True, users={"soft": "hunter2"}) as server:
        yield server


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("password").write_text("hunter2")


def init(server, inputs, *options, **how):
    sensor = {"sample_period": "1h", "lag_range": "40h", "inputs": {name: {} for name in inputs}}
    saved = write_config(Path(), {"timezone": "Asia/Shanghai", "sensors": {"Lout": sensor}}, "saved.toml")
    return softsensor("init", server.url, "--from", saved, "--user=soft", "--password-file=password", *options, **how)


def nodes():
    return {name: tag.node for name, tag in load(CONFIG).sensors["Lout"].inputs.items()}


def test_a_starter_is_valid_and_is_replaced_only_on_request():
    softsensor("init", "--state-dir", "elsewhere")
    first = CONFIG.read_text()
    assert "--force" in softsensor("init", code=1).err
    assert CONFIG.read_text() == first
    softsensor("init", "--force", "--node", "Steam=ns=2;s=F2")
    assert Path("softsensor.toml.bak").read_text() == first
    config = load(CONFIG)
    assert (config.state_dir.name, config.sensors["product"].inputs["Steam"].node) == ("elsewhere", "ns=2;s=F2")


def test_a_backtests_settings_become_a_live_config(server):
    assert server.fingerprint in init(server, ["t1", "F1"], typed="y\n").err
    config = load(CONFIG, live=True)
    sensor = config.sensors["Lout"]
    assert nodes() == {"t1": node_id("Feed.T1"), "F1": node_id("F1")}
    assert (sensor.sample_period, sensor.lag_range, sensor.inputs["t1"].unit) == (5, 40 * 3600, "°C")
    assert (config.timezone, config.opcua.security) == ("Asia/Shanghai", "SignAndEncrypt")
    assert "hunter2" not in CONFIG.read_text()


@pytest.mark.parametrize(("options", "typed"), [((), "n\n"), ((), ""), (("--fingerprint", "0" * 64), "y\n")])
def test_a_server_that_is_not_confirmed_gets_no_login_and_no_config(server, options, typed):
    before = server.sessions()[1]
    assert "fingerprint" in init(server, ["F1"], *options, typed=typed, code=1).err
    assert (CONFIG.exists(), server.sessions()[1]) == (False, before)


def test_names_that_are_missing_or_ambiguous_are_listed_and_can_be_given(server):
    inputs = ["F1", "Level", "Steam"]
    out = init(server, inputs, "--fingerprint", server.fingerprint, code=4).out
    assert all(words in out for words in ("Steam: no tag", "Level: 2 tags", node_id("B.Level")))
    assert nodes() == {"F1": node_id("F1"), "Level": "", "Steam": ""}
    init(server, inputs, "--force", f"--node=level={node_id('B.Level')}", f"--node=Steam={node_id('Feed.T1')}")
    assert nodes() == {"F1": node_id("F1"), "Level": node_id("B.Level"), "Steam": node_id("Feed.T1")}


@pytest.mark.parametrize(("option", "words"), [("--node=F9=i=1", "one of F1"), ("--node=F1=F1", "not a node id")])
def test_a_bad_node_option_writes_nothing(server, option, words):
    assert words in init(server, ["F1"], option, code=1).err
    assert not CONFIG.exists()


def test_a_lag_range_of_months_is_questioned():
    for lag_range, is_questioned in (("80d", True), ("40h", False)):
        saved = write_config(Path(), {"sensors": {"L": {"lag_range": lag_range, "inputs": {"T": {}}}}}, "saved.toml")
        assert ("Can an input really take" in softsensor("init", "--from", saved, "--force").out) == is_questioned


def test_commands_find_the_config_that_init_wrote_here():
    assert "there is no softsensor.toml in this folder" in softsensor("export", "assays", code=1).err
    softsensor("init")
    assert "holds no store" in softsensor("export", "assays", code=1).err
    assert "softsensor run --config softsensor.toml" in softsensor("status", code=NO_DAEMON).err
