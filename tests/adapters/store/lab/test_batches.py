"""Files as wholes: previews, undoing, and those of another analysis."""

from dataclasses import replace

import pytest

from softsensor.adapters.store.lab.batches import LabFile
from softsensor.errors import ConflictError, UserError
from tests.support.lab import row

TIMES = [f"{hour:02}:00" for hour in range(0, 24, 4)]
PRODUCT = [row(time, 245 + index) for index, time in enumerate(TIMES)]
DENSITY = [row(time, 1.3) for time in TIMES]


@pytest.mark.parametrize(
    ("known_as", "column", "rows", "words"),
    [
        ("Conc", "Density", DENSITY, "headed 'Density', not 'Conc'"),
        ("Conc", "Lin", [row("21:00", 246)], "headed 'Lin', not 'Conc'"),
        ("", "Density", [row("21:00", 1.3)], "near 1.3, and the assays so far are near 247.5"),
        ("", "", DENSITY, "near 1.3"),
        ("", "", [row(time, 220) for time in TIMES], "contradicts 6 of the 6 assays"),
    ],
)
def test_another_analysis_is_refused_by_upload_and_held_from_the_folder(lab, known_as, column, rows, words):
    lab.upload(*PRODUCT, column=known_as)
    before = lab.record.assays()
    with pytest.raises(UserError, match=words):
        lab.upload(*rows, column=column)
    for _ in range(2):
        held = lab.folder(*rows, column=column)
        lab.restart()
    assert (lab.record.files.held(), lab.record.assays()) == ([held.batch], before)
    lab.set_state(held, "taken")
    assert rows[-1].value in [value for _, value in lab.standing()]


@pytest.mark.parametrize(
    ("column", "rows"),
    [("Conc (g/L)", [row("21:00", 2450)]), ("Lout", [row("04:00", 264)]), ("", [row(t, 247) for t in TIMES])],
)
def test_a_typo_or_a_small_correction_needs_no_person(lab, column, rows):
    lab.upload(*PRODUCT, column="Conc")
    assert lab.folder(*rows, column=column).batch.state == "taken"


def test_a_held_file_that_grows_is_held_once_and_stays_dismissed(lab):
    lab.upload(*PRODUCT)
    lab.folder(*DENSITY[:4])
    held = lab.folder(*DENSITY)
    assert lab.record.files.held() == [held.batch]
    lab.set_state(held, "undone")
    lab.folder(*DENSITY)
    assert lab.record.files.held() == []


def test_undoing_a_file_brings_back_what_stood_before_and_keeps_the_ids(lab):
    lab.upload(*PRODUCT[:5])
    before = lab.record.assays()
    wrong = lab.upload(*DENSITY, accept=True)
    undone = lab.set_state(wrong, "undone")
    assert [change.kind for change in undone.changes] == ["corrected"] * 5 + ["withdrawn"]
    assert (lab.record.assays()[:5], len(lab.standing())) == (before, 5)
    assert lab.set_state(wrong, "undone").changes == []
    with pytest.raises(ConflictError, match="has been withdrawn"):
        lab.decide(6, "forced")
    [receipt] = lab.upload(PRODUCT[5]).receipts
    assert (receipt.kind, receipt.assay.id) == ("new", 6)


def test_a_result_that_another_file_also_gives_outlives_an_undo(lab):
    first = lab.upload(*PRODUCT[:2])
    lab.upload(*PRODUCT[1:3])
    lab.set_state(first, "undone")
    assert lab.standing() == [("04:00:00", 246), ("08:00:00", 247)]


def test_an_undone_file_stays_undone_in_the_folder_under_any_name(lab):
    lab.set_state(lab.folder(*PRODUCT[:2]), "undone")
    lab.restart()
    lab.folder(*PRODUCT[:2])
    assert "which was undone" in lab.folder(*PRODUCT[:2], name="renamed.csv").doubt
    lab.folder(*PRODUCT[:3])
    assert lab.standing() == [("08:00:00", 247)]


def test_the_same_upload_twice_is_one_file_to_undo(lab):
    assert lab.upload(*PRODUCT).batch == lab.upload(*PRODUCT, name="again.csv").batch


def test_a_preview_stores_nothing_and_goes_stale(lab):
    lab.node(row("00:00", 244))
    preview = lab.record.files.preview(LabFile("upload", "lab.csv", PRODUCT[:2]), lab.by())
    assert [change.kind for change in preview.changes] == ["corrected", "new"]
    assert (lab.standing(), lab.record.files.latest(10)) == ([("00:00:00", 244)], [])
    lab.node(row("04:00", 250))
    with pytest.raises(ConflictError, match="changed since the preview"):
        lab.upload(*PRODUCT[:2], seen=preview.digest)


def test_rows_that_lose_to_a_later_report_still_count_against_a_file(lab):
    lab.upload(*[replace(result, reported_at=result.drawn_at + 600) for result in PRODUCT])
    delays = [300, 900] * 3
    other_plant = [
        replace(result, value=220, reported_at=result.drawn_at + delay)
        for result, delay in zip(PRODUCT, delays, strict=True)
    ]
    with pytest.raises(UserError, match="contradicts 6 of the 6"):
        lab.upload(*other_plant)
