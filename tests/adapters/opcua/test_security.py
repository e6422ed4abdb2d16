import asyncio
import logging

import pytest
from asyncua import Server, ua

from softsensor.adapters.opcua import certificates
from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.settings import OpcUaSettings
from softsensor.errors import UserError
from tests.support.node_opcua import APPLICATION_URI, NodeServer, node_id
from tests.support.opcua_certificates import issue, save
from tests.support.servers import free_port

PASSWORD = "pässword 7"
POLICIES = ["Basic256Sha256", "Aes128_Sha256_RsaOaep", "Aes256_Sha256_RsaPss"]
LOGIN = {"user": "engineer", "password_env": "PLANT_PASSWORD"}


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("PLANT_PASSWORD", PASSWORD)


@pytest.fixture(scope="module")
def user():
    return issue("urn:test:user")


@pytest.fixture(scope="module")
def server(tmp_path_factory, pki, user):
    server = NodeServer(
        tmp_path_factory.mktemp("server"),
        {"T1": 1.5},
        modes=["SignAndEncrypt", "Sign", "None"],
        policies=POLICIES,
        users={"engineer": PASSWORD},
        accept_clients=False,
    )
    server.trust_client(certificates.own_identity(pki).certificate)
    server.trust_client(user.certificate, "users")
    with server:
        yield server


def log_in(settings, pki_dir):
    """The name of the policy, once a value has been read with it."""

    async def run():
        async with Session.open(settings, pki_dir) as session:
            assert (await session.read([node_id("T1")]))[0].to_python() == 1.5
            return session.client.security_policy.URI.rpartition("#")[2]

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("choice", "policy"),
    [
        ({}, POLICIES[2]),
        ({"policy": POLICIES[0]}, POLICIES[0]),
        ({"policy": POLICIES[1], "security": "Sign"}, POLICIES[1]),
        ({"security": "none"}, "None"),
    ],
)
def test_each_kind_of_security_logs_in_and_logs_no_password(server, pki, choice, policy, caplog):
    caplog.set_level(logging.DEBUG)
    assert log_in(server.settings(**LOGIN, **choice), pki) == policy
    assert "ssword" not in caplog.text


def test_a_wrong_or_absent_login_is_named(server, pki, monkeypatch):
    monkeypatch.setenv("PLANT_PASSWORD", "hunter2")
    with pytest.raises(PlantError, match="refused the login") as refusal:
        log_in(server.settings(**LOGIN), pki)
    assert refusal.value.login_refused
    assert "hunter2" not in str(refusal.value)
    with pytest.raises(PlantError, match="login"):
        log_in(server.settings(), pki)


def test_login_by_certificate(server, pki, user, tmp_path):
    files = {"user_certificate": tmp_path / "user.pem", "user_key": tmp_path / "key.pem"}
    save(user, *files.values())
    assert log_in(server.settings(**files), pki) == POLICIES[2]
    save(issue("urn:test:stranger"), *files.values())
    with pytest.raises(PlantError, match="refused the login"):
        log_in(server.settings(**files), pki)
    save(user, tmp_path / "unused.pem", files["user_key"])
    with pytest.raises(PlantError, match="not the RSA key of"):
        log_in(server.settings(**files), pki)


@pytest.mark.parametrize("security", ["SignAndEncrypt", "none"])
@pytest.mark.parametrize(("pin", "cause"), [(None, "not trusted; run"), ("ab" * 32, "not the pinned one")])
def test_an_unverified_server_gets_no_session_and_no_password(server, pki, security, pin, cause):
    sessions = server.sessions()[1]
    with pytest.raises(PlantError, match=cause):
        log_in(server.settings(**LOGIN, security=security, server_fingerprint=pin), pki)
    assert server.sessions()[1] == sessions


def test_our_certificate_is_made_on_first_need_and_its_refusal_is_explained(server, tmp_path):
    certificates.trust(tmp_path, server.certificate)
    (tmp_path / "trusted" / "notes.txt").write_text("not a certificate")
    settings = server.settings(**LOGIN, server_fingerprint=None)
    with pytest.raises(PlantError, match=r"does not accept our certificate; trust .*certificate\.der"):
        log_in(settings, tmp_path)
    assert (tmp_path / "own" / "key.pem").stat().st_mode & 0o077 == 0
    server.trust_client(certificates.own_identity(tmp_path).certificate)
    server.restart()
    assert log_in(settings, tmp_path) == POLICIES[2]


def test_our_expired_certificate_is_named(server, tmp_path):
    certificates.create(tmp_path, days=-1)
    with pytest.raises(PlantError, match=r"our certificate expired on .*--replace"):
        log_in(server.settings(**LOGIN), tmp_path)


def test_a_server_certificate_with_another_uri_is_named(tmp_path, pki):
    with NodeServer(tmp_path, {"T1": 1.5}, secure=True, identity=issue("urn:test:old-name")) as server:
        with pytest.raises(PlantError, match=f"URI 'urn:test:old-name' but its application has '{APPLICATION_URI}'"):
            log_in(server.settings(), pki)
        assert log_in(server.settings(strict_certificate=False), pki) == POLICIES[0]


def test_an_expired_server_certificate_is_named(tmp_path, pki):
    expired = issue(APPLICATION_URI, days=-1)
    with (
        NodeServer(tmp_path, {"T1": 1.5}, secure=True, identity=expired) as server,
        pytest.raises(PlantError, match="the server's certificate expired on"),
    ):
        log_in(server.settings(), pki)


def test_an_authority_vouches_only_for_the_host_that_it_named(tmp_path):
    authority, plain = issue("urn:test:authority", authority=True), issue("urn:test:plain")
    for known in (authority, plain):
        certificates.trust(tmp_path, known.certificate)

    def verify(**how):
        settings = OpcUaSettings(url="opc.tcp://127.0.0.1")
        certificates.verify_server(issue("urn:s", **how).certificate, "urn:s", settings, tmp_path)

    verify(issuer=authority)
    namesake = issue("urn:test:authority", authority=True)
    for how in ({"issuer": authority, "address": "127.0.0.2"}, {"issuer": plain}, {"issuer": namesake}):
        with pytest.raises(UserError, match="not trusted"):
            verify(**how)


def test_security_is_never_lowered_and_a_password_is_not_sent_in_clear(tmp_path, pki):
    """On asyncua's server, as node-opcua never offers a login in clear."""
    identity, passwords = issue(APPLICATION_URI), []
    save(identity, tmp_path / "certificate.pem", tmp_path / "key.pem")
    url = f"opc.tcp://127.0.0.1:{free_port()}"
    pinned = {"url": url, "server_fingerprint": certificates.fingerprint(identity.certificate), **LOGIN}

    async def attempt(**choice):
        async with Session.open(OpcUaSettings(**pinned, **choice), pki):
            pass

    async def scenario():
        server = Server()
        await server.init()
        await server.set_application_uri(APPLICATION_URI)
        await server.load_certificate(tmp_path / "certificate.pem")
        server.set_endpoint(url)
        server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
        get_user = server.iserver.user_manager.get_user
        server.iserver.user_manager.get_user = lambda *a, **k: passwords.append(k.get("password")) or get_user(*a, **k)
        async with server:
            with pytest.raises(PlantError, match="offers no 'SignAndEncrypt' security that we can use, only: none"):
                await attempt()
            with pytest.raises(PlantError, match="would take the password unencrypted"):
                await attempt(security="none")
            assert not any(passwords)
            await attempt(security="none", allow_clear_password=True)
            assert PASSWORD in passwords

    asyncio.run(scenario())
