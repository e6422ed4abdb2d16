"""Ordinary slips, retries and two people at once, against a running daemon."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.daemon import Simulator, evaporator_daemon
from tests.support.servers import wait_until

SENSOR = "/api/v1/sensors/evaporator"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """Its clock starts at 13:17 on 1 January 2026, and runs at the real speed."""
    folder = tmp_path_factory.mktemp("slips")
    (folder / "lab").mkdir()
    sensor = {"sample_period": "1s", "lab_files": {"folder": "lab"}, "retune_every": "100d"}
    with (
        Simulator(folder, "--speed=1", "--start=2026-01-01T13:17:00Z") as plant,
        evaporator_daemon(folder, plant, days=2, sensor=sensor) as running,
    ):
        running.wait_for(lambda view: view["at"])
        running.lab_folder = folder / "lab"
        yield running


def send(daemon, path, key="", **body):
    return daemon.http.post(f"{SENSOR}/{path}", json=body, headers={"Idempotency-Key": key})


def upload(daemon, text, **query):
    return daemon.http.post(f"{SENSOR}/assay-files", content=text, params=query)


def refusal(reply, status):
    assert reply.status_code == status, reply.text
    return reply.json()["error"]


def values(daemon):
    return [(assay["id"], assay["value"]) for assay in daemon.get("assays") if assay["state"] != "retracted"]


def density_file(daemon):
    return "Sample time,Density\n" + "".join(f"{assay['drawn_at']},1.3\n" for assay in daemon.get("assays")[:6])


def test_another_analysis_is_refused_by_upload_and_by_import(daemon, tmp_path):
    before, path = values(daemon), tmp_path / "density.csv"
    path.write_text(density_file(daemon))
    assert "near 1.3" in upload(daemon, path.read_text(), preview=True).json()["doubt"]
    assert "another analysis" in refusal(upload(daemon, path.read_text()), 422)
    assert "--accept" in daemon.command("import", "--assays", path, code=1).stderr
    assert values(daemon) == before


def test_another_analysis_in_the_folder_is_held_until_a_person_dismisses_it(daemon):
    before = values(daemon)
    (daemon.lab_folder / "density.csv").write_text(density_file(daemon))
    daemon.wait_for(lambda view: any("density.csv" in problem for problem in view["problems"]))
    held = json.loads(daemon.command("assay", "files", "--json", code=4).stdout)[0]
    assert "6 corrected" in daemon.command("assay", "accept", held["id"], "--preview").stdout
    daemon.post(f"batches/{held['id']}/undo")
    assert not any("density.csv" in problem for problem in daemon.get()["problems"])
    assert values(daemon) == before


def test_a_correction_by_upload_outlives_a_reload_and_can_be_undone(daemon, tmp_path):
    (daemon.lab_folder / "old.csv").write_text("sampled_at,value\n2026-01-01 05:10,254.6\n")
    wait_until(lambda: 254.6 in dict(values(daemon)).values(), 60)
    path = tmp_path / "new.csv"
    path.write_text("sampled_at,value\n2026-01-01 05:10,245.6\n")
    saved = json.loads(daemon.command("assay", "upload", path, "--json").stdout)
    [change] = saved["changes"]
    daemon.post("/reload")
    (daemon.lab_folder / "later.csv").write_text("sampled_at,value\n2026-01-01 07:10,246.1\n")
    wait_until(lambda: 246.1 in dict(values(daemon)).values(), 60)
    assay = daemon.get(f"assays/{change['assay']}")
    assert [(row["value"], row["cause"]) for row in assay["revisions"]] == [
        (254.6, "file old.csv"),
        (245.6, "file new.csv"),
    ]
    assert assay["revised"]
    assert "old.csv" in daemon.command("assay", "history", assay["id"]).stdout
    daemon.command("assay", "undo", saved["batch"])
    assert dict(values(daemon))[assay["id"]] == 254.6


def test_an_upload_asks_what_is_ambiguous_and_saves_only_what_its_preview_showed(daemon):
    text, before = "Sample time,Lout,Lin\n2026-01-01 09:10,247.5,180\n", values(daemon)
    question = upload(daemon, text, preview=True).json()["question"]
    assert (question["setting"], [choice["value"] for choice in question["choices"]]) == ("column", ["Lout", "Lin"])
    assert "--" not in refusal(upload(daemon, text), 422)
    preview = upload(daemon, text, preview=True, column="Lout").json()
    assert ([(row["kind"], row["assay"]) for row in preview["changes"]], values(daemon)) == ([("new", None)], before)
    daemon.post("assays", value=247, drawn_at="09:10")
    assert "since the preview" in refusal(upload(daemon, text, column="Lout", seen=preview["seen"]), 409)


def test_a_retry_with_its_key_gets_the_first_answer_even_while_that_is_at_work(daemon):
    event = {"kind": "instrument_changed", "input": "T1", "start": "2026-01-01 01:00", "gain": 1.001}
    first = send(daemon, "events", "declare", **event).json()
    with ThreadPoolExecutor(2) as pool:
        replies = list(pool.map(lambda _: send(daemon, f"events/{first['id']}/cancel", "k", revision="open"), "12"))
    assert [reply.json()["cancelled"] for reply in replies] == [True, True]
    assert send(daemon, "events", "declare", **event).json() == first
    assert "another request" in refusal(send(daemon, "events", "declare", kind="cleaning"), 422)


def test_a_retry_with_no_key_adds_nothing_either(daemon):
    entries = [daemon.post("assays", value=2400, drawn_at="10min ago") for _ in range(2)]
    assert [(entry["id"], entry["entry"]) for entry in entries] == [(entries[0]["id"], e) for e in ("new", "repeat")]
    first = daemon.post("events", kind="maintenance", input="F1", start="5min ago")
    assert daemon.post("events", kind="maintenance", input="F1", start="4min ago") == first


def test_an_open_dialog_does_not_overwrite_a_colleague(daemon):
    assay = daemon.post("assays", value=243, drawn_at="2025-12-31 09:02")
    moved = daemon.post(f"assays/{assay['id']}/correct", drawn_at="09:20", revision=assay["revision"])
    assert moved["drawn_at"] == "2025-12-31T09:20:00Z"
    assert "since you looked" in refusal(send(daemon, f"assays/{assay['id']}/retract", revision=assay["revision"]), 409)
    event = daemon.post("events", kind="maintenance", input="T2", start="08:00")
    daemon.post(f"events/{event['id']}/end", end="09:40", revision=event["revision"])
    assert "since you looked" in refusal(send(daemon, f"events/{event['id']}/end", revision=event["revision"]), 409)


def test_a_typed_time_is_shown_as_it_will_be_saved(daemon):
    shown = daemon.get("time", text="16:00", purpose="event_start", kind="cleaning")
    assert shown["words"] == "Thursday 1 January 2026, 16:00 UTC"
    assert daemon.post("events", kind="cleaning", start="16:00", end="18:00")["start"] == shown["at"]
    assert "in the future" in refusal(send(daemon, "assays", value=245, drawn_at="13:50"), 422)
    assert "no time of day" in refusal(daemon.http.get(f"{SENSOR}/time", params={"text": "2025-12-31"}), 422)


def test_a_noted_sample_is_filled_in_or_dropped_by_its_own_id(daemon):
    first, second = (daemon.post("draws", sample_id=sample_id) for sample_id in ("A1", "A2"))
    assay = daemon.post("assays", value=244.4, draw=first["id"])
    assert (assay["drawn_at"], assay["sample_id"]) == (first["drawn_at"], "A1")
    daemon.command("assay", "drop", second["id"])
    assert daemon.get("draws") == []


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"sample_id": "a\tb"}, "the sample id has a line break or another control character; remove it"),
        ({"why": "x" * 501}, "the reason is too long; use at most 500 characters"),
    ],
)
def test_a_field_that_is_wrong_is_refused_in_plain_words(daemon, fields, words):
    assert refusal(send(daemon, "draws", **fields), 422) == words
