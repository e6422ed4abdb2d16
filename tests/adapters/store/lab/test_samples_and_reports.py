"""Which results are one sample, and which of them stands."""

from itertools import permutations

import numpy as np
import pytest

from softsensor.core.records import LabResult
from softsensor.errors import UserError
from tests.support.lab import Lab, at, row


def deliver(lab, number, route, result):
    if route == "file":
        lab.upload(result, name=f"{number}.csv")
    elif route == "node":
        lab.node(result)
    else:
        lab.type(result)


@pytest.mark.parametrize(
    ("deliveries", "expected"),
    [
        pytest.param(
            [("node", row("14:09:20", float(np.float32(245.6)))), ("file", row("14:09", 245.6))],
            [("14:09:20", 245.6)],
            id="by node with seconds and by file without",
        ),
        pytest.param(
            [("file", row("14:09:20", 245.6, "", "15:00")), ("file", row("14:09", 246.0, "", "16:00"))],
            [("14:09:00", 246.0)],
            id="exported again without seconds, and corrected",
        ),
        pytest.param(
            [("hand", row("06:19", 254.7, "Outlet")), ("file", row("10:19", 245.6, "Outlet"))],
            [("06:19:00", 254.7), ("10:19:00", 245.6)],
            id="an id that names the sampling point",
        ),
        pytest.param(
            [("file", row("06:00", 245, "Outlet")), ("file", row("10:00", 245, "Outlet"))],
            [("06:00:00", 245), ("10:00:00", 245)],
            id="equal results from one sampling point",
        ),
        pytest.param(
            [("file", row("06:00", 245, "S17", "12:00")), ("file", row("10:00", 245, "s17", "13:00"))],
            [("10:00:00", 245)],
            id="the lab corrects a numbered sample's time",
        ),
        pytest.param(
            [("hand", row("10:07", 245.6)), ("hand", row("10:09", 245.6)), ("file", row("10:00", 245.6))],
            [("10:00:00", 245.6)],
            id="typed twice and exported",
        ),
        pytest.param(
            [("hand", row("10:10", 245)), ("node", row("10:00", 245)), ("file", row("10:25", 245))],
            [("10:00:00", 245), ("10:25:00", 245)],
            id="a hand entry does not bridge two samples",
        ),
        pytest.param(
            [("file", row("10:00", 245, "A")), ("file", row("10:00", 246, "B")), ("node", row("10:00", 246))],
            [("10:00:00", 245), ("10:00:00", 246)],
            id="replicates with their own ids",
        ),
        pytest.param(
            [("hand", row("10:00", 245)), ("hand", row("10:00:05", 246)), ("hand", row("10:00:10", 245.1))],
            [("10:00:00", 245), ("10:00:05", 246), ("10:00:10", 245.1)],
            id="replicates by hand",
        ),
    ],
)
def test_each_order_of_arrival_gives_the_same_samples(tmp_path, deliveries, expected):
    for index, order in enumerate(permutations(deliveries)):
        lab = Lab(tmp_path / str(index))
        with lab.store:
            for number, (route, result) in enumerate(order * 2):
                deliver(lab, number, route, result)
            assert sorted(lab.standing()) == expected, order


def test_replicates_seconds_apart_in_one_file_stay_apart(lab):
    lab.upload(row("10:00", 245), row("10:00:20", 246), row("10:00:40", 244))
    lab.node(row("10:00:20", 246))
    assert lab.standing() == [("10:00:00", 245), ("10:00:20", 246), ("10:00:40", 244)]


def test_an_old_file_does_not_undo_a_correction_by_any_route(lab):
    old = row("10:00", 254.6)
    lab.folder(old)
    [receipt] = lab.upload(row("10:00", 245.6)).receipts
    assert (receipt.kind, receipt.assay.id) == ("corrected", 1)
    lab.restart()
    lab.folder(old)
    lab.folder(old, row("14:00", 247))
    lab.folder(old, name="copy.csv")
    lab.node(old)
    [receipt] = lab.upload(old).receipts
    assert (receipt.kind, receipt.is_outranked) == ("unchanged", True)
    assert lab.standing() == [("10:00:00", 245.6), ("14:00:00", 247)]
    [entry] = [entry for entry in lab.store.records.audit() if entry.action == "correct assay"]
    assert "245.6, drawn 2027-03-07T10:00:00Z; it was 254.6" in entry.detail


def test_files_with_no_report_times_rank_by_when_they_were_saved(lab):
    lab.folder(row("10:00", 245.6), name="new.csv", saved_at=at("13:00"))
    lab.folder(row("10:00", 254.6), name="old.csv", saved_at=at("12:00"))
    assert lab.standing() == [("10:00:00", 245.6)]


def test_a_result_that_came_while_the_clock_was_ahead_can_be_corrected(lab):
    lab.now += 365 * 86400
    lab.node(row("10:00", 254.6))
    lab.now -= 365 * 86400
    lab.upload(row("10:00", 245.6))
    lab.folder(row("10:00", 254.6))
    assert lab.standing() == [("10:00:00", 245.6)]


@pytest.mark.parametrize("route", ["node", "folder"])
def test_a_source_that_changes_a_value_back_is_believed(lab, route):
    for value in (245, 254, 245):
        getattr(lab, route)(row("10:00", value))
    assert [revision.assay.value for revision in lab.record.revisions(1)] == [245, 254, 245]


def test_a_row_that_moves_within_its_file_is_the_same_assay(lab):
    lab.folder(row("06:00", 245, "S17"))
    lab.folder(row("10:00", 245, "S17"))
    lab.folder(row("10:00", 245, "S17"), row("14:00", 245, "S17"))
    assert [(assay.id, assay.drawn_at) for assay in lab.record.assays()] == [(1, at("10:00")), (2, at("14:00"))]


def test_the_lab_outranks_a_hand_entry_and_a_hand_entry_never_overwrites(lab):
    lab.type(row("10:00", 254.6))
    lab.upload(row("10:00", 245.6))
    with pytest.raises(UserError, match=r"assay 1, with the value 245\.6, is this sample already"):
        lab.type(row("10:00", 250))
    assert lab.standing() == [("10:00:00", 245.6)]


def test_a_refused_row_does_not_keep_out_the_others(lab):
    receipts = lab.upload(row("10:00", 9999), row("14:00", 245)).receipts
    assert [receipt.kind for receipt in receipts] == ["refused", "new"]


def test_another_analysis_has_a_record_of_its_own(lab, tmp_path):
    feed = Lab(tmp_path, analysis="a")
    with feed.store:
        lab.type(row("10:00", 245))
        feed.type(row("10:00", 120))
        feed.upload(row("14:00", 121))
        assert feed.standing() == [("10:00:00", 120), ("14:00:00", 121)]
    assert (lab.standing(), lab.record.files.latest(10)) == ([("10:00:00", 245)], [])
    assert [change.record.value for change in lab.store.outbox.changes().items] == [245]


@pytest.mark.parametrize("sample_id", ["S{}", "TK1"])
def test_the_work_of_taking_a_result_does_not_grow_with_the_record(tmp_path, sample_id):
    def steps_to_take_one(count):
        lab = Lab(tmp_path / str(count))
        with lab.store:
            lab.upload(*(LabResult(at("10:00") - 14400 * k, 245, None, sample_id.format(k)) for k in range(count)))
            steps = []
            with lab.store.records.transaction() as db:
                db.set_progress_handler(lambda: steps.append(1), 10)
                lab.node(row("14:00", 245))
                lab.type(row("18:00", 246))
                lab.upload(row("10:00", 247))
            return len(steps)

    assert steps_to_take_one(1000) < 1.2 * steps_to_take_one(50)
