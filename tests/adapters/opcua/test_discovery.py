"""Servers that do not list their endpoints to just anyone. Their rules are scripted in front of node-opcua."""

import asyncio
import shutil

import pytest

from softsensor.adapters.opcua import certificates
from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.settings import OpcUaSettings
from tests.support.command_line import softsensor
from tests.support.node_opcua import NodeServer, node_id
from tests.support.opcua_certificates import issue
from tests.support.opcua_gatekeeper import gatekeeper, milo, secure_only


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    options = {"modes": ["SignAndEncrypt", "None"], "path": "/plant", "users": {"engineer": "hunter2"}}
    with NodeServer(tmp_path_factory.mktemp("server"), {"T1": 1.5}, **options) as server:
        yield server


@pytest.fixture
def read(server, pki, tmp_path, monkeypatch):
    monkeypatch.setenv("PLANT_PASSWORD", "hunter2")
    shutil.copytree(pki / "own", tmp_path / "own")

    async def read(admits, path, **keys):
        async with gatekeeper(server, admits) as url:
            settings = OpcUaSettings(url=url + path, user="engineer", password_env="PLANT_PASSWORD", **keys)
            async with Session.open(settings, tmp_path) as session:
                return (await session.read([node_id("T1")]))[0].to_python()

    return lambda admits, path="/plant", **keys: asyncio.run(read(admits, path, **keys))


@pytest.mark.parametrize("path", ["/plant", "/plant/discovery"])
def test_milo_is_reached_by_either_of_its_addresses(server, read, path):
    assert read(milo, path, server_fingerprint=server.fingerprint) == 1.5


def test_a_server_with_no_unsecured_discovery_is_reached_once_its_certificate_is_known(server, read, tmp_path):
    with pytest.raises(PlantError, match=r"does not list its endpoints without security; export .* --file"):
        read(secure_only)
    with pytest.raises(PlantError, match='set security = "SignAndEncrypt"'):
        read(secure_only, security="none")
    certificates.trust(tmp_path, issue("urn:test:another").certificate)
    with pytest.raises(PlantError, match="nor with a certificate that we trust"):
        read(secure_only)
    trust = ("cert", "trust", "--pki-dir", tmp_path, "--file", server.folder / "certificate.pem", "--fingerprint")
    assert "not the fingerprint" in softsensor(*trust, "ab" * 32, code=1).err
    softsensor(*trust, server.fingerprint)
    assert read(secure_only) == 1.5


def test_a_password_works_without_security_if_the_session_comes_with_no_certificate(server, read):
    server.withhold_session_certificate()
    assert read(lambda *_: True, security="none", server_fingerprint=server.fingerprint) == 1.5
    assert read(lambda *_: True, security="none", allow_clear_password=True) == 1.5
