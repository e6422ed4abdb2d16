"""What people do to a running daemon, through the commands and the API."""

import json
import os

import pytest

from tests.support.daemon import Simulator, command, evaporator_daemon


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    sensor = {"valid_range": [100, 4000], "tolerance": 30, "retune_every": "100d"}
    with (
        Simulator(folder, "--lockstep", "--speed=120", "--start=2026-01-01") as plant,
        evaporator_daemon(folder, plant, sensor=sensor, timezone="Asia/Shanghai") as running,
    ):
        running.wait_for(lambda view: view["value"])
        yield running


def as_json(daemon, *arguments, code=0):
    return json.loads(daemon.command(*arguments, "--json", code=code).stdout)


def next_sample(daemon):
    now = daemon.get("/status")["now"]
    return daemon.wait_for(lambda view: view["at"] > now)


def test_status_shows_the_value_its_inputs_and_the_model(daemon):
    text = daemon.command("status", code=None).stdout
    assert all(words in text for words in ("simulated", "evaporator: 2", "g/L (", "Model ", "F2 "))
    assert [daemon.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_an_assay_is_entered_in_plant_time_and_entering_it_twice_is_safe(daemon):
    value = round(daemon.get("assays")[-1]["value"], 1)
    first = as_json(daemon, "assay", "add", value, "--drawn-at", "2026-01-01 03:01", "--sample-id", "=S1")
    assert (first["drawn_at"], first["state"], first["source"]) == ("2025-12-31T19:01:00Z", "taken", "hand")
    assert daemon.post("assays", value=value, drawn_at="2025-12-31T19:01:00Z")["id"] == first["id"]
    assert "2026-01-01 03:01:00+08:00" in daemon.command("assay", "list").stdout
    assert "--drawn-at" in daemon.command("assay", "add", value, code=1).stderr


def test_a_typo_is_held_then_corrected_and_the_audit_log_tells_who_and_why(daemon):
    value = daemon.get()["value"]
    typo = as_json(daemon, "assay", "add", 10 * value, "--drawn-at", "now", code=4)
    assert (typo["state"], bool(typo["reason"])) == ("held", True)
    assert next_sample(daemon)["value"] == pytest.approx(value, abs=5)
    fixed = as_json(daemon, "assay", "correct", typo["id"], "--value", value, "--why", "slipped a digit")
    assert (fixed["state"], fixed["value"], fixed["published"]) == ("taken", value, typo["published"])
    entry = next(entry for entry in as_json(daemon, "audit") if entry["action"] == "correct assay")
    assert (entry["who"].startswith("local:"), entry["why"]) == (True, "slipped a digit")
    assert as_json(daemon, "assay", "retract", typo["id"])["state"] == "retracted"
    assert as_json(daemon, "assay", "force", typo["id"])["state"] == "taken"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('{"value": 5, "drawn_at": "now"}', "outside the valid range"),
        ('{"value": 250, "drawn_at": "2030-01-01"}', "in the future"),
        ('{"value": 250, "drawn_at": "01/02/2025"}', "is not a time"),
        ('{"value": 250}', "draw time is missing"),
        ('{"value": NaN, "drawn_at": "now"}', "finite number"),
        ('{"value": true, "drawn_at": "now"}', "valid number"),
        ('{"value": 250, "drawn": "now"}', "drawn is not a field"),
        ('{"value": 250, "drawn_at": "now", "why": "\\ud800"}', "the reason"),
        ("{", "JSON"),
    ],
)
def test_a_bad_assay_is_refused_with_its_reason(daemon, body, words):
    before = daemon.get("assays")
    reply = daemon.http.post(
        "/api/v1/sensors/evaporator/assays", content=body, headers={"Content-Type": "application/json"}
    )
    assert (reply.status_code, words in reply.json()["error"]) == (422, True), reply.text
    assert [a for a in daemon.get("assays") if a["source"] == "hand"] == [a for a in before if a["source"] == "hand"]


def test_a_noted_draw_and_the_labs_file_make_one_assay(daemon, tmp_path):
    next_sample(daemon)
    drawn_at = as_json(daemon, "assay", "draw", "--sample-id", "L-77")["drawn_at"]
    assert [draw["sample_id"] for draw in daemon.get("draws")] == ["L-77"]
    value = round(daemon.get()["value"], 1)
    assert daemon.post("assays", value=value, sample_id="L-77")["drawn_at"] == drawn_at
    export = tmp_path / "lab.csv"
    export.write_text(f"sample_id,sampled_at,value\nL-77,2026-01-01 07:55,{value}\n")
    assert as_json(daemon, "assay", "upload", export)["unchanged"] == 1
    assert [a["drawn_at"] for a in daemon.get("assays") if a["sample_id"] == "L-77"] == [drawn_at]
    assert daemon.get("draws") == []


def test_retrain_gives_a_verdict_and_a_second_one_changes_nothing(daemon):
    daemon.post("events", kind="excluded", start="2025-12-25 00:00", end="2025-12-25 12:00")
    done = daemon.command("retrain", "--json", code=None)
    first = json.loads(done.stdout)
    assert (first["state"], "Retrain: " in done.stderr) == ("done", True)
    assert daemon.get("models")[0]["verdict"] == first["message"]
    # The simulated lab may report an assay between two requests, but not before each of three.
    assert "unchanged" in (as_json(daemon, "retrain", code=None)["outcome"] for _ in range(3))
    assert "steady-state gain" in daemon.command("model", "list").stdout


def test_out_of_service_publishes_no_value(daemon):
    daemon.command("service", "out", "--why", "new sampler")
    view = next_sample(daemon)
    assert (view["status"], view["value"], view["ok_for_control"]) == ("out_of_service", None, False)
    daemon.command("service", "in")
    assert next_sample(daemon)["value"]
    assert None in daemon.get("trend")["value"]


def test_an_input_in_maintenance_is_named_until_the_event_ends(daemon):
    event = as_json(daemon, "event", "add", "maintenance", "--input", "Lin", "--from", "3min ago")
    assert "Lin is in maintenance" in next_sample(daemon)["reason"]
    daemon.command("event", "end", event["id"])
    assert "maintenance" not in next_sample(daemon)["reason"]
    assert "name one of T1" in daemon.command("event", "add", "maintenance", "--input", "L1n", code=1).stderr


def test_the_report_scores_the_time_since_the_first_sample(daemon):
    report = as_json(daemon, "report", code=4)
    assert (report["start"], report["ready_for_control"]) == ("2026-01-01T00:00:00Z", False)
    assert "of the 20 assays that are needed" in report["reasons"][0]


def test_unknown_things_are_named(daemon):
    assert "use one of evaporator" in daemon.command("status", "--sensor", "x y?", code=1).stderr
    assert "has no assay 9999" in as_json(daemon, "assay", "retract", 9999, code=1)["error"]


class TestAccess:
    @staticmethod
    def call(daemon, method, path, token=None, **options):
        request = daemon.http.build_request(method, path, **options)
        del request.headers["Authorization"]
        if token:
            request.headers["Authorization"] = f"Bearer {token}"
        return daemon.http.send(request)

    def test_every_call_that_changes_something_needs_a_token(self, daemon):
        viewer = as_json(daemon, "token", "add", "wall screen", "--role", "viewer")["token"]
        paths = daemon.http.get("/openapi.json").json()["paths"]
        changing = [(m, path) for path, methods in paths.items() for m in methods if m != "get"]
        assert len(changing) > 12
        for method, template in changing:
            path = template.format(sensor="evaporator", assay_id=1, event_id=1, draw_id=1, batch_id=1)
            codes = [self.call(daemon, method, path, token, json={}).status_code for token in (None, "guess", viewer)]
            assert codes == [401, 401, 403], path

    def test_roles_and_removal(self, daemon):
        lab, operator = (daemon.command("token", "add", r, "--role", r).stdout.strip() for r in ("lab", "operator"))
        sensor = "/api/v1/sensors/evaporator"
        assert self.call(daemon, "POST", f"{sensor}/draws", lab).json()["who"] == "lab"
        assert self.call(daemon, "POST", f"{sensor}/retrain", lab).status_code == 403
        assert self.call(daemon, "POST", f"{sensor}/approve", operator, json={"version": 1}).status_code == 403
        remote = os.environ | {"SOFTSENSOR_URL": daemon.url, "SOFTSENSOR_TOKEN": operator}
        assert command("retrain", env=remote, code=None).returncode in (0, 4)
        daemon.command("token", "remove", "operator")
        assert "not known" in command("retrain", env=remote, code=1).stderr
        stored = b"".join(path.read_bytes() for path in daemon.config.state_dir.glob("records.db*"))
        assert [
            token for token in (lab, operator, daemon.token) if token in daemon.log() or token.encode() in stored
        ] == []

    def test_another_site_can_neither_read_nor_frame(self, daemon):
        ours = self.call(daemon, "GET", "/api/v1/status", headers={"Origin": "https://other.example"})
        assert ours.status_code == 200
        assert "access-control-allow-origin" not in ours.headers
        assert "frame-ancestors 'none'" in ours.headers["content-security-policy"]
        assert self.call(daemon, "GET", "/api/v1/status", headers={"Host": "other.example"}).status_code == 401

    def test_a_large_request_is_refused_unread(self, daemon):
        assert daemon.http.post("/api/v1/sensors/evaporator/assays", content=b" " * 16_001).status_code == 413
        assert daemon.http.post("/api/v1/sensors/evaporator/assays", content=iter([b"{}"])).status_code == 411
