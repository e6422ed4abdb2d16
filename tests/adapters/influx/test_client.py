import ipaddress
import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import ValidationError

from softsensor.adapters.influx.client import InfluxClient, InfluxError
from softsensor.adapters.influx.diagnosis import diagnose
from softsensor.adapters.influx.settings import InfluxSettings
from tests.support.scripted_influx import scripted_influx
from tests.support.servers import InfluxDB, VictoriaMetrics, free_port

LINES = [f"m v={k} {k}" for k in range(100)]


def self_signed(path):
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=plant"),
        datetime.now(UTC),
    )
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem = serialization.Encoding.PEM
    path.write_bytes(
        builder.add_extension(address, False).sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    )
    return path


def test_diagnosis_names_each_fault_and_leaves_no_point(tmp_path, monkeypatch):
    monkeypatch.setenv("RIGHT", "пароль:1")
    monkeypatch.setenv("WRONG", "guess-42")
    certificate = self_signed(tmp_path / "server.pem")
    with InfluxDB(tmp_path, "пароль:1", certificate) as influx:
        influx.query("CREATE USER viewer WITH PASSWORD 'пароль:1'; GRANT READ ON softsensor TO viewer")
        good = {"username": "admin", "password_env": "RIGHT", "ca_file": certificate}
        assert [finding.outcome for finding in diagnose(influx.settings(**good))] == ["ok"]
        for change, detail, remedy in [
            ({"password_env": "WRONG"}, "401", "password"),
            ({"password_env": "UNSET"}, "password_env", "set it"),
            ({"username": "viewer"}, "403", "rights"),
            ({"bucket": "typo"}, "404", "create the database"),
            ({"retention_policy": "typo"}, "500", "retention policy"),
            ({"api": "v2", "username": "", "password_env": ""}, "404", 'api = "v1"'),
            ({"ca_file": None}, "TLS", "ca_file"),
            ({"ca_file": self_signed(tmp_path / "other.pem")}, "TLS", "ca_file"),
            ({"ca_file": tmp_path / "absent.pem"}, "absent.pem", "PEM"),
            ({"url": f"https://localhost:{influx.port}"}, "TLS", "name on that certificate"),
            ({"url": f"http://127.0.0.1:{influx.port}"}, "", "url"),
            ({"url": f"https://127.0.0.1:{free_port()}"}, "refused", "network"),
        ]:
            [finding] = diagnose(influx.settings(**good | change))
            assert (finding.outcome, detail in finding.detail, remedy in finding.remedy) == ("failed", True, True), (
                finding
            )
        assert influx.query("SHOW MEASUREMENTS") == []


def test_the_v2_api_is_diagnosed_too(tmp_path):
    with VictoriaMetrics(tmp_path) as server:
        assert [finding.outcome for finding in diagnose(server.settings())] == ["ok"]
    for reply in ('{"code":"invalid","message":"writing requires points"}', "incoming write was empty"):
        with scripted_influx(lambda _, reply=reply: (400, reply)) as server:
            assert [finding.outcome for finding in diagnose(server.settings)] == ["ok"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"url": "http://historian:8086"}, "unencrypted"),
        ({"url": "http://localhost.example:8086"}, "unencrypted"),
        ({"url": "historian:8086"}, "not a server address"),
        ({"url": "https://me:secret@historian"}, "holds a login"),
        ({"url": "https://historian", "username": "me"}, "for InfluxDB 1.x"),
        ({"url": "https://historian", "api": "v1", "token_env": "T"}, "for the v2 API"),
        ({"url": "https://historian", "api": "v1", "username": "me"}, "incomplete"),
    ],
)
def test_unsafe_or_mixed_settings_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        InfluxSettings(**settings)


@pytest.mark.parametrize(
    ("status", "reply"),
    [
        (401, '{"code":"unauthorized","message":"token s3cret is not valid"}'),
        (403, '{"code":"forbidden","message":"insufficient permissions for write"}'),
        (404, '{"code":"not found","message":"bucket \\"softsensor\\" not found"}'),
        (400, '{"code":"invalid","message":"Please specify either orgID or org"}'),
        (400, "Client sent an HTTP request to an HTTPS server."),
        (429, '{"code":"too many requests"}'),
        (500, '{"error":"engine: cache-max-memory-size exceeded"}'),
        (503, ""),
        (302, ""),
        (200, "<html>Please log in</html>"),
    ],
)
def test_a_fault_that_is_not_in_the_data_keeps_it(status, reply, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    with scripted_influx(lambda _: (status, reply), token_env="TOKEN", org="a&b") as server:
        with InfluxClient(server.settings) as client, pytest.raises(InfluxError, match=str(status)) as caught:
            client.write(LINES)
        assert server.requests == [("/api/v2/write?bucket=softsensor&org=a%26b&precision=ms", "Token s3cret")]
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    ("status", "reply"),
    [
        (400, '{"code":"invalid","message":"unable to parse \'m v=7 7\': bad timestamp"}'),
        (400, '{"error":"parsing failed for write_lp endpoint","data":{"error_message":"invalid column type"}}'),
        (400, '{"error":"line protocol parsing error"}'),
        (422, '{"error":"too many columns"}'),
    ],
)
def test_when_a_batch_is_refused_whole_only_its_bad_lines_are_given_up(status, reply):
    bad = {LINES[7], LINES[60]}
    with scripted_influx(lambda lines: (status, reply) if bad & set(lines) else (204, "")) as server:
        refusals = InfluxClient(server.settings).write(LINES)
    assert {line for refusal in refusals for line in refusal.lines} == bad
    assert sorted(server.stored) == sorted(set(LINES) - bad)


def test_the_search_for_bad_lines_is_bounded_and_accounts_for_all():
    lines = [f"m v={k} {k}" for k in range(5000)]
    with scripted_influx(lambda _: (400, "unable to parse")) as server:
        refusals = InfluxClient(server.settings).write(lines)
    assert len(server.requests) <= 201
    assert sorted(line for refusal in refusals for line in refusal.lines) == sorted(lines)


@pytest.mark.parametrize("status", [422, 500])
def test_a_partial_write_is_not_sent_again(status):
    reply = '{"message":"failure writing points to database: partial write: points beyond retention policy dropped=24"}'
    with scripted_influx(lambda _: (status, reply)) as server:
        [refusal] = InfluxClient(server.settings).write(LINES)
    assert (refusal.count, len(server.requests)) == (24, 1)


def test_a_batch_that_is_too_large_goes_in_parts():
    with scripted_influx(lambda lines: (413, "") if len(lines) > 30 else (204, "")) as server:
        assert InfluxClient(server.settings).write(LINES) == []
    assert sorted(server.stored) == sorted(LINES)


@pytest.mark.parametrize("api", ["v1", "v2"])
def test_a_misspelt_database_is_not_created_in_influxdb_3(api):
    databases = {"_internal", "softsensor"}
    with scripted_influx(databases=databases, api=api, bucket="softsenosr") as server:
        [finding] = diagnose(server.settings)
        with pytest.raises(InfluxError, match="no database 'softsenosr'"):
            InfluxClient(server.settings).write(LINES)
        assert (finding.outcome, finding.remedy) == ("failed", "create the database, or correct bucket")
        assert diagnose(server.settings.model_copy(update={"bucket": "softsensor"}))[0].outcome == "ok"
    assert databases == {"_internal", "softsensor"}


def partial_write(message, line="m v=1"):
    faults = [{"original_line": line, "line_number": 1, "error_message": message}] * 9
    return json.dumps({"error": "partial write of line protocol occurred", "data": faults})


@pytest.mark.parametrize(
    ("status", "reply"),
    [
        (422, '{"error":"Adding a new database would exceed limit of 5 databases","data":null}'),
        (422, partial_write("Update to schema would exceed number of tables limit of 2000 tables", "m" * 900)),
        (400, partial_write("Update to schema would exceed number of columns per table limit of 500 columns")),
    ],
    ids=["databases", "tables", "columns"],
)
def test_points_are_kept_while_influxdb_3_is_at_a_limit(status, reply):
    with scripted_influx(lambda _: (status, reply)) as server, pytest.raises(InfluxError, match=r"exceed .*; delete"):
        InfluxClient(server.settings).write(LINES)


def test_a_note_that_speaks_of_a_limit_is_not_taken_for_one():
    line = 'event text="It would exceed limit of 5 bar" 1'
    with scripted_influx(lambda _: (400, partial_write("invalid column type", line))) as server:
        [refusal] = InfluxClient(server.settings).write([line])
    assert refusal.lines == [line]


@pytest.mark.parametrize("status", [400, 403, 422])
@pytest.mark.parametrize("old", [1, 437, 500])
def test_points_outside_retention_are_set_aside_and_every_newer_one_gets_in(status, old):
    lines = [f"assay value={random.Random(at).random()} {at}" for at in range(500)]

    def answer(sent):
        if set(sent) & set(lines[:old]):
            return status, '{"message":"dml handler error: data in table assay is outside of the retention period"}'
        return (400, "unable to parse") if lines[480] in sent else (204, "")

    with scripted_influx(answer) as server:
        refusals = InfluxClient(server.settings).write(sorted(lines))
    refused = {*lines[:old], lines[480]}
    assert {line for refusal in refusals for line in refusal.lines} == refused
    assert sum(refusal.count for refusal in refusals) == len(refused)
    assert set(server.stored) == set(lines) - refused
    assert len(server.requests) < 30
