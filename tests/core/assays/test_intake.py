from dataclasses import replace

import pytest

from softsensor.core.assays.intake import reconcile
from softsensor.core.records import Assay, LabResult
from tests.support import toy

NOW = toy.START
DRAW = NOW - 7200
HAND = Assay(1, DRAW, NOW - 60, 41.5, "hand")
EXPORT = replace(HAND, source="folder")


def receive(result, source, *known, draws=None):
    return reconcile([result], source, known, draws or {}, toy.settings(valid_range=(0, 100)), 2, NOW)[0]


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (LabResult(DRAW, float("nan")), "not a usable number"),
        (LabResult(DRAW, 415), "outside the valid range 0 to 100"),
        (LabResult(NOW + 3600, 41), "in the future"),
        (LabResult(DRAW, 41, DRAW - 1), "reported before it was drawn"),
    ],
)
def test_a_bad_assay_is_refused_with_its_reason(result, reason):
    receipt = receive(result, "hand")
    assert (receipt.kind, receipt.assay) == ("refused", None)
    assert reason in receipt.reason


def test_an_assay_is_known_by_its_draw_time_and_not_by_its_value():
    assert receive(LabResult(DRAW, 41.5), "opcua", EXPORT).kind == "unchanged"
    assert receive(LabResult(DRAW + 20, 41.5), "opcua", EXPORT).assay == Assay(2, DRAW + 20, NOW, 41.5, "opcua")


def test_a_changed_result_is_a_correction_unless_an_operator_has_decided():
    assert receive(LabResult(DRAW, 42), "folder", EXPORT).assay == replace(EXPORT, value=42)
    for decision in ("corrected", "forced", "retracted"):
        decided = replace(EXPORT, decision=decision)
        receipt = receive(LabResult(DRAW, 42), "import", decided)
        assert (receipt.kind, receipt.assay) == ("unchanged", decided)


def test_a_hand_entry_and_the_labs_export_of_one_sample_are_one_assay():
    assert receive(LabResult(DRAW + 600, 41.5), "folder", HAND).kind == "unchanged"
    assert receive(LabResult(DRAW + 600, 41.5), "hand", EXPORT).kind == "unchanged"
    named = replace(HAND, sample_id="S7")
    assert receive(LabResult(DRAW + 5000, 41.7, sample_id="s7"), "folder", named).assay == replace(named, value=41.7)
    assert receive(LabResult(DRAW + 10, 41.5, sample_id="S8"), "folder", named).kind == "new"


def test_a_hand_entry_never_overwrites():
    assert "correct that assay" in receive(LabResult(DRAW, 50), "hand", EXPORT).reason


def test_a_result_takes_the_time_at_which_its_sample_was_noted():
    assert receive(LabResult(DRAW, 41, sample_id="S7"), "folder", draws={"S7": DRAW + 333}).assay.drawn_at == DRAW + 333


def test_a_file_that_reuses_a_sample_id_loses_no_row():
    results = [LabResult(DRAW - 3600 * hours, 40 + hours, sample_id="outlet") for hours in (2, 1, 0)]
    first = [receipt.assay for receipt in reconcile(results[:2], "folder", [], {}, toy.settings(), 1, NOW)]
    again = reconcile(results, "folder", first, {}, toy.settings(), 3, NOW)
    assert [receipt.kind for receipt in again] == ["unchanged", "unchanged", "new"]


def test_files_of_one_row_that_reuse_a_sample_id_lose_no_assay():
    first = replace(EXPORT, sample_id="outlet")
    assert receive(LabResult(DRAW + 3600, 43, sample_id="outlet"), "folder", first).kind == "new"
    assert receive(LabResult(DRAW + 3600, 41.5, sample_id="outlet"), "folder", first).kind == "corrected"


def test_two_samples_drawn_at_one_time_stay_two():
    results = [LabResult(DRAW, 41, sample_id="A"), LabResult(DRAW, 42, sample_id="B")]
    first = [receipt.assay for receipt in reconcile(results, "import", [], {}, toy.settings(), 1, NOW)]
    again = reconcile(results, "import", first, {}, toy.settings(), 3, NOW)
    assert [(receipt.kind, receipt.assay.id) for receipt in again] == [("unchanged", 1), ("unchanged", 2)]
