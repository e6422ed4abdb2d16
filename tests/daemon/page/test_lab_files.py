"""Uploading a lab file, and undoing it."""

import re

import pytest
from playwright.sync_api import expect

from tests.daemon.page.plant import MARKUP, address
from tests.support.browser import LAPTOP, confirm, open_tab, press, visit


@pytest.fixture
def page(browser, daemon):
    with visit(browser, daemon, address(daemon, "files", "lab"), LAPTOP, chart=False) as page:
        expect(page.get_by_role("banner")).to_contain_text("a lab (lab)")
        yield page


def choose_file(page, name, text):
    press(open_tab(page, "Lab files"), "Upload")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Lab file").set_input_files({"name": name, "mimeType": "text/csv", "buffer": text.encode()})
    return dialog


def save(dialog):
    press(dialog, "Save")
    expect(dialog.last).to_contain_text("can undo it")
    press(dialog, "Close")


def values_of(daemon, day):
    assays = daemon.get("/sensors/files/assays", start=f"{day} 00:00", end=f"{day} 23:59")
    return [assay["value"] for assay in assays if assay["state"] != "retracted"]


def test_an_upload_shows_its_changes_first_and_can_be_undone(page, daemon):
    dialog = choose_file(page, "first.csv", f"time,value,sample id\n2025-12-20 08:00,240.5,{MARKUP}\n")
    expect(dialog).to_contain_text("1 new, 0 corrected")
    expect(dialog.get_by_role("row", name="New")).to_contain_text(MARKUP)
    assert not re.search(r"\b1 (row|result|assay|file)s|`|--\w", dialog.text_content())
    assert values_of(daemon, "2025-12-20") == []
    save(dialog)
    assert values_of(daemon, "2025-12-20") == [240.5]

    dialog = choose_file(page, "second.csv", "time,value\n2025-12-20 08:00,242\n2025-12-20 12:00,244\n")
    expect(dialog.get_by_role("row", name="Corrected")).to_contain_text(re.compile("242 g/L.*240.5 g/L"))
    save(dialog)
    assert values_of(daemon, "2025-12-20") == [242, 244]

    row = page.get_by_role("region", name="Lab files").get_by_role("row", name="second.csv")
    press(row, "Undo")
    expect(dialog).to_contain_text("0 new, 1 corrected, 1 withdrawn")
    confirm(page, "Undo")
    expect(row).to_contain_text("Undone")
    assert values_of(daemon, "2025-12-20") == [240.5]
    press(row, "Accept")
    confirm(page, "Accept")
    assert values_of(daemon, "2025-12-20") == [242, 244]


def test_what_is_ambiguous_is_asked_in_the_dialog(page, daemon):
    dialog = choose_file(page, "wide.csv", "Sample time,Caustic,Density\n10/11/2025 08:00,241,1.31\n")
    for _ in range(2):
        expect(dialog.get_by_role("button", name="Save")).to_be_disabled()
        open_question = dialog.locator("fieldset:not(:has(:checked))")
        open_question.get_by_label(re.compile("Caustic|day first", re.IGNORECASE)).click()
    expect(dialog.get_by_role("row", name="New")).to_contain_text(re.compile("2025-11-10 08:00.*241 g/L"))
    expect(dialog).not_to_contain_text("--")


def test_a_preview_that_a_colleague_has_outdated_is_shown_again_before_saving(page, daemon):
    dialog = choose_file(page, "late.csv", "time,value\n2025-12-22 08:00,243\n")
    expect(dialog).to_contain_text("1 new, 0 corrected")
    theirs = "time,value\n2025-12-22 08:00,239\n"
    daemon.http.post("/api/v1/sensors/files/assay-files", content=theirs).raise_for_status()
    press(dialog, "Save")
    expect(dialog).to_contain_text("0 new, 1 corrected")
    assert values_of(daemon, "2025-12-22") == [239]
    save(dialog)
    assert values_of(daemon, "2025-12-22") == [243]


def test_an_empty_file_and_another_analysis_cannot_be_saved_by_a_slip(browser, daemon):
    recent = daemon.get("/sensors/steady/assays")[-6:]
    densities = "Sample time,Density\n" + "".join(f"{assay['drawn_at']},1.3\n" for assay in recent)
    with visit(browser, daemon, address(daemon, "steady"), LAPTOP, chart=False) as page:
        expect(page.get_by_role("button", name="Enter result")).to_be_enabled()
        dialog = choose_file(page, "empty.csv", "")
        expect(dialog.get_by_role("status")).to_contain_text("empty.csv")
        expect(dialog.get_by_role("button", name="Save")).to_be_disabled()
        press(dialog, "Cancel")

        choose_file(page, "density.csv", densities)
        expect(dialog.get_by_label("I have checked")).to_be_visible()
        expect(dialog.get_by_role("button", name="Save")).to_be_disabled()
        dialog.get_by_label("I have checked").check()
        expect(dialog.get_by_role("button", name="Save")).to_be_enabled()
