"""Typed results, decisions and noted samples."""

import pytest

from softsensor.core.records import AssayOutcome
from softsensor.errors import ConflictError, UserError
from tests.support.lab import at, row


def test_a_typo_entered_again_is_one_sample_and_its_own_retyping_corrects_it(lab):
    lab.type(row("10:00:07", 2400))
    lab.record.save_outcomes({1: AssayOutcome("held", "too far")})
    assert lab.type(row("10:01:30", 2400)).entry == "repeat"
    assert lab.standing() == [("10:00:07", 2400)]
    assert lab.type(row("10:02", 240)).entry == "correction"
    with pytest.raises(UserError, match="assay 1, with the value 240"):
        lab.type(row("10:03", 2400))
    assert lab.standing() == [("10:02:00", 240)]


def test_typing_the_value_that_the_lab_has_put_right_adds_nothing(lab):
    lab.type(row("10:00", 241))
    lab.node(row("10:00:20", 241.5))
    assert lab.type(row("10:00", 241.5)).entry == "repeat"
    assert lab.standing() == [("10:00:20", 241.5)]


@pytest.mark.parametrize(("who", "value"), [("bob", 240), ("ann", 281)])
def test_a_colleagues_result_or_a_replicate_does_not_replace_one_that_is_held_back(lab, who, value):
    lab.type(row("10:00", 280))
    lab.record.save_outcomes({1: AssayOutcome("held", "too far")})
    assert lab.type(row("10:02", value), who).entry == "new"


@pytest.mark.parametrize("first", ["node", "type"])
def test_the_lab_repeating_what_a_person_has_corrected_adds_no_assay(lab, first):
    getattr(lab, first)(row("10:02" if first == "type" else "10:00", 245))
    lab.decide(1, "corrected", value=246, drawn_at=at("06:00", day=5))
    lab.upload(row("10:00", 245))
    assert lab.standing() == [("06:00:00", 246)]


def test_a_mistyped_time_that_is_corrected_does_not_capture_the_sample_of_that_time(lab):
    lab.type(row("10:00", 245))
    lab.decide(1, "corrected", drawn_at=at("06:00"))
    lab.upload(row("06:00", 245), row("10:00", 251))
    assert lab.standing() == [("06:00:00", 245), ("10:00:00", 251)]


@pytest.mark.parametrize("decision", ["corrected", "forced", "retracted"])
def test_a_decision_outranks_a_later_report(lab, decision):
    lab.node(row("10:00", 245))
    decided = lab.decide(1, decision).assay
    lab.upload(row("10:00", 2450))
    assert lab.record.assays() == [decided]


def test_correcting_a_retracted_assay_leaves_it_retracted(lab):
    lab.node(row("10:00", 245))
    lab.decide(1, "retracted")
    assert lab.decide(1, "corrected", drawn_at=at("09:20")).assay.decision == "retracted"
    lab.decide(1, "forced")
    assert lab.standing() == [("09:20:00", 245)]


@pytest.mark.parametrize("first", ["node", "type"])
def test_the_right_value_can_be_typed_after_a_retraction(lab, first):
    getattr(lab, first)(row("10:00", 2450))
    lab.decide(1, "retracted")
    with pytest.raises(UserError, match="has been retracted"):
        lab.type(row("10:00", 2450))
    lab.type(row("10:00", 245))
    lab.upload(row("10:00", 245))
    assert lab.standing() == [("10:00:00", 245)]


def test_retracting_a_double_leaves_the_other_standing(lab):
    lab.node(row("10:00", 245))
    lab.type(row("10:10", 254))
    lab.decide(2, "corrected", value=245)
    lab.decide(2, "retracted")
    lab.upload(row("10:00", 245))
    assert lab.standing() == [("10:00:00", 245)]


def test_a_draw_time_cannot_be_moved_onto_another_assay(lab):
    lab.upload(row("06:00", 245), row("10:00", 246))
    with pytest.raises(UserError, match="assay 1 has that draw time"):
        lab.decide(2, "corrected", drawn_at=at("06:00"))


def test_a_decision_on_a_revision_that_is_no_longer_the_last_is_refused(lab):
    lab.node(row("10:00", 245))
    lab.decide(1, "corrected", value=246, seen_revision=1)
    with pytest.raises(ConflictError, match="ann has changed assay 1 since you looked, and it is now 246"):
        lab.decide(1, "corrected", value=247, seen_revision=1)


def test_each_of_two_samples_noted_under_one_id_keeps_its_own_time(lab):
    first, second = lab.note("15:33", "outlet"), lab.note("18:35", "outlet")
    with pytest.raises(UserError, match="2 samples wait"):
        lab.record.noted.by_sample_id("outlet", lab.now)
    lab.record.by_hand.fill_in(first.id, 240, "", lab.by())
    assert (lab.standing(), lab.waiting()) == ([("15:33:00", 240)], [second.id])
    with pytest.raises(ConflictError, match="is this sample already"):
        lab.record.by_hand.fill_in(first.id, 250, "", lab.by("bob"))
    lab.upload(row("11:30", 239, "outlet"), row("15:30", 240.4, "outlet"), row("18:40", 243, "outlet"))
    assert (lab.standing(), lab.waiting()) == ([("11:30:00", 239), ("15:33:00", 240.4), ("18:35:00", 243)], [])
    exported = lab.upload(row("15:33", 240.4, "outlet"), row("18:35", 243, "outlet"))
    assert [receipt.kind for receipt in exported.receipts] == ["unchanged", "unchanged"]


def test_a_typed_time_outranks_a_noted_id(lab):
    lab.note("15:33", "S17")
    lab.type(row("14:00", 240, "S17"))
    assert (lab.standing(), lab.waiting()) == ([("14:00:00", 240)], [])


def test_a_numbered_sample_takes_its_noted_time_and_not_the_time_it_reached_the_lab(lab):
    lab.note("15:33", "S17")
    lab.folder(row("17:10", 240, "S17"))
    assert lab.standing() == [("15:33:00", 240)]


def test_a_noted_sample_waits_until_a_result_comes_by_any_route_or_it_is_dropped(lab):
    lab.node(row("15:20", 239))
    lab.now = at("23:50")
    first, second = lab.note("23:10"), lab.note("23:45")
    assert lab.note("23:45:01").id == second.id
    upload = lab.upload(row("23:05", 240))
    assert lab.waiting() == [second.id]
    lab.set_state(upload, "undone")
    lab.record.noted.drop(second.id, lab.by())
    assert lab.waiting() == [first.id]
    with pytest.raises(ConflictError, match="has been dropped"):
        lab.record.by_hand.fill_in(second.id, 240, "", lab.by())
