"""People paste a secret into the key that should only say where it is."""

import pytest

from softsensor.adapters.secrets import read_secret
from softsensor.errors import UserError
from tests.support.command_line import softsensor, write_config
from tests.support.daemon import Daemon, Simulator
from tests.support.opcua_certificates import issue, save
from tests.support.servers import free_port, wait_until

SECRET = "Swordfish42"  # it would also do as the name of a variable or a file


@pytest.fixture(scope="module")
def opcua(tmp_path_factory):
    with Simulator(tmp_path_factory.mktemp("plant"), "--speed=1") as simulator:
        yield {"url": simulator.url, "security": "none", "allow_clear_password": True}


def documents(opcua):
    """A config for each key that can be given a secret by mistake, with words that the answer must hold."""
    address = f"127.0.0.1:{free_port()}"
    influxdb = {"url": f"http://{address}"}
    lims = {"url": f"postgresql://lab@{address}/lims", "query": "SELECT :start"}

    def document(sensor=None, **top):
        sensors = {"L": {"inputs": {"T": {"node": "ns=2;s=T"}}} | (sensor or {})}
        return {"opcua": opcua, "http": {"port": 0}, "sensors": sensors} | top

    for end in ("_env", "_file", ""):
        password = {f"password{end}": SECRET}
        yield f"token{end}", document(influxdb=influxdb | {f"token{end}": SECRET})
        yield f"password{end}", document(influxdb=influxdb | {"api": "v1", "username": "me"} | password)
        yield f"password{end}", document(opcua=opcua | {"user": "me"} | password)
        yield f"password{end}", document({"assay_sql": lims | password})
    yield "tls_key", document(http={"port": 0, "tls_certificate": "server.pem", "tls_key": SECRET})
    yield "the key of", document(opcua=opcua | {"user_certificate": "me.pem", "user_key": SECRET})
    yield "url", document(opcua={"url": f"opc.tcp://me:{SECRET}@{address}"})
    yield "url", document(influxdb={"url": f"http://me:{SECRET}@{address}"})
    yield "url", document({"assay_sql": lims | {"url": f"postgresql://lab:{SECRET}@{address}/lims"}})


def test_check_names_the_key_and_never_repeats_the_secret(tmp_path, opcua):
    save(issue("urn:me"), tmp_path / "me.pem", tmp_path / "me.key")
    for key, document in documents(opcua):
        printed = softsensor("check", "--config", write_config(tmp_path, document), "--json", code=1)
        assert SECRET not in printed.out + printed.err, document
        assert key in printed.out, document


def test_the_daemon_repeats_it_neither_in_its_log_nor_in_its_status(tmp_path, opcua):
    _, document = next(documents(opcua | {"user": "me", "password_file": SECRET}))
    with Daemon(tmp_path, document) as daemon:
        wait_until(lambda: "token_env" in daemon.log() and "password_file" in daemon.log())
        assert SECRET not in daemon.log() + str(daemon.get("/status")) + daemon.http.get("/metrics").text


def test_a_secret_is_read_as_an_editor_saves_it_and_must_be_one_line(tmp_path):
    (tmp_path / "secret").write_bytes(b"\xef\xbb\xbfpass word\r\n")
    assert read_secret(tmp_path / "secret", "") == "pass word"
    (tmp_path / "secret").write_text("two\nlines")
    with pytest.raises(UserError, match="on one line"):
        read_secret(tmp_path / "secret", "")
