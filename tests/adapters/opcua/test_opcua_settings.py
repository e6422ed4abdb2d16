import subprocess
import sys

import pytest
from pydantic import ValidationError

from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.settings import OpcUaSettings, WriteBackNodes, check_node_id
from softsensor.errors import UserError


@pytest.mark.parametrize(
    "text",
    [
        "i=2258",
        "nsu=urn:a;i=4294967295",
        'nsu=urn:a;s="DB1".x;y=1',
        "nsu=urn:b%3Bc;s= T1 ",
        "nsu=urn:a;g=09087e75-8e5e-499b-954f-f2a9603db28a",
        "nsu=urn:a;b=AAEC/w==",
        "ns=7;s=T1",
    ],
)
def test_a_node_id_survives_the_trip_to_the_server_and_back(text):
    session = Session(None, OpcUaSettings(url="opc.tcp://plc1"))
    session.namespaces = ["http://opcfoundation.org/UA/", "urn:a", "urn:b;c"]
    assert session.name(session.resolve(check_node_id(text))) == text


@pytest.mark.parametrize(
    "text", ["", "T1", "ns=2", "ns=2;s=", "ns=x;i=1", "ns=70000;i=1", "i=4294967296", "g=1", "b=A"]
)
def test_a_malformed_node_id_is_refused(text):
    with pytest.raises(UserError, match="is not a node id"):
        check_node_id(text)


def test_the_defaults_are_secure():
    settings = OpcUaSettings(url="opc.tcp://plc1")
    assert (settings.url, settings.security, settings.verifies_server) == (
        "opc.tcp://plc1:4840",
        "SignAndEncrypt",
        True,
    )


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"url": "http://plc1"}, "not an OPC UA address"),
        ({"url": "opc.tcp://plc1:port"}, "not an OPC UA address"),
        ({"url": "opc.tcp://me:hunter2@plc1"}, "holds a login"),
        ({"url": ["opc.tcp://plc1", "opc.tcp://me:hunter2@plc2"]}, "holds a login"),
        ({"url": ["opc.tcp://plc1", "opc.tcp://plc1:4840"]}, "same entry twice"),
        ({"url": []}, "a list of 1 to 4"),
        ({"password": "hunter2"}, "Extra inputs"),
        ({"user": "me"}, "has no password"),
        ({"user_key": "key.pem"}, "go together"),
        ({"server_fingerprint": "abc"}, "64 hexadecimal digits"),
    ],
)
def test_bad_settings_are_named_without_their_secret(keys, cause):
    with pytest.raises(ValidationError, match=cause) as refusal:
        OpcUaSettings(**{"url": "opc.tcp://plc1"} | keys)
    assert "hunter2" not in str(refusal.value)


def test_two_outputs_cannot_share_a_node():
    with pytest.raises(ValidationError, match="two outputs"):
        WriteBackNodes(value="ns=2;i=1", heartbeat="ns=2;i=1")


def test_settings_load_without_asyncua():
    code = "import sys, softsensor.adapters.opcua.settings; sys.exit('asyncua' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
